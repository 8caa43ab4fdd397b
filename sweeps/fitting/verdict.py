"""Set an interval beside a theory line, and beside what is predicted for its window."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array
from sweeps.fitting.advice import SizeAxis, more_sizes, narrowing
from sweeps.fitting.claim import Claim

MARGIN = 0.02
"""Differences in the exponent up to this count as none."""

SHORTFALL = 0.2
"""`consistent` rules out a shortfall of this part of the bar, plus the margin."""

_HEAD_DOUBLINGS = 4
"""So many more are advised for a curve whose slope is still rising."""

VERDICTS = ("consistent", "faster", "slower", "inconclusive", "inadmissible")
NO_THEORY = "no theory to compare with"
UNEXPLAINED = "unexplained"

Slope = TypeVar("Slope", float, Array)


class Verdict(NamedTuple):
    """A verdict and its reason; if it is slower, the cause; if inconclusive, what would help."""

    verdict: str
    reason: str
    cause: str = ""
    advice: str = ""


def judge_each(columns: Mapping[str, NDArray[Any]], axis: SizeAxis) -> list[Verdict]:
    """Judge the curves whose `Claim` fields are these columns. One with a default may be absent."""
    names = [name for name in Claim._fields if name in columns]
    rows = zip(*(np.asarray(columns[name]).tolist() for name in names), strict=True)
    return [judge(Claim(**dict(zip(names, row, strict=True))), axis) for row in rows]


def as_columns(verdicts: list[Verdict]) -> dict[str, NDArray[Any]]:
    """One array for each field."""
    return {
        name: np.array([getattr(verdict, name) for verdict in verdicts], dtype=object)
        for name in Verdict._fields
    }


def judge(claim: Claim, axis: SizeAxis) -> Verdict:
    """Decide on one curve. The first rule that applies decides."""
    if math.isnan(claim.theory):
        return Verdict("inconclusive", ": ".join(filter(None, [NO_THEORY, claim.caveat])))
    if claim.model == "exponential":
        return Verdict("faster", "the error falls faster than any power")
    if math.isnan(claim.exponent):
        return Verdict("inconclusive", claim.window_reason, advice="three usable sizes")
    if claim.predicted < MARGIN and claim.low < max(least_consistent(claim.theory), MARGIN):
        return _not_falling(claim, axis)
    if slower := _slower(claim, axis):
        return slower
    if claim.low > claim.theory + MARGIN and not claim.limit <= claim.theory + MARGIN:
        return Verdict("faster", f"the interval lies above the {claim.source}, which is a bound")
    if claim.low >= least_consistent(claim.bar):
        return _consistent(claim, axis)
    return _too_wide(claim, axis)


def least_consistent(bar: Slope) -> Slope:
    """The least slope that is no large shortfall from this bar."""
    return (1 - SHORTFALL) * bar - MARGIN


def _not_falling(claim: Claim, axis: SizeAxis) -> Verdict:
    reason = f"the predicted slope is {claim.predicted:.3f}: the error has not begun to fall"
    if claim.low > MARGIN:
        reason += " for good"
    if advice := _size_that_falls(claim, axis):
        return Verdict("inconclusive", reason, advice=advice)
    return Verdict("inconclusive", f"{reason}, and it is not seen to at any size within reach")


def _size_that_falls(claim: Claim, axis: SizeAxis) -> str:
    within_reach = claim.falls_by <= claim.largest_size and not claim.is_unresolved_later
    return axis.up_to(claim.falls_by) if within_reach else ""


def _shortfall(claim: Claim, high: float) -> Verdict | None:
    """The verdict `slower` with its cause, if an interval that ends at `high` earns it."""
    if claim.no_guarantee:
        otherwise = f"no guarantee: {claim.no_guarantee}"
    else:
        fault = "in eignet or in the theorem" if claim.theorem else "in the code or in the claim"
        otherwise = f"{UNEXPLAINED}: a fault {fault}"
    if claim.stalls:
        reason = f"the error levels off at {claim.floor:.3g}, and its prediction does not"
        return Verdict("slower", reason, otherwise)
    has_low_limit = bool(claim.limit_cause) and claim.limit < claim.theory - MARGIN
    least = min(claim.bar, claim.limit_on_window) if has_low_limit else claim.bar
    if high < least - MARGIN:
        name = f"the {claim.source}" if least == claim.theory else f"the predicted {least:.3f}"
        return Verdict("slower", f"the interval lies over {MARGIN} under {name}", otherwise)
    if has_low_limit and high < claim.theory - MARGIN:
        reason = f"the interval lies over {MARGIN} under the theorem, and so does the limit"
        return Verdict("slower", reason, claim.limit_cause)
    return None


def _slower(claim: Claim, axis: SizeAxis) -> Verdict | None:
    """`slower`, or `inconclusive` where a shortfall is not evidence enough; else None."""
    if not _shortfall(claim, claim.high):
        return None
    short = f"short of the {claim.source}"
    if claim.awaits_prediction:
        reason = f"{short}, but the store does not hold its prediction yet"
        return Verdict("inconclusive", reason, advice="finishing the run")
    if claim.from_estimate == 1:
        reason = f"{short}, which rests on an estimate of the target's smoothness"
        return Verdict("inconclusive", reason, advice="declaring the smoothness")
    # A claim has no prediction, and a head that dies like size^(-1/2) has twice its rise to come.
    if not claim.theorem and not _shortfall(claim, claim.high + 2 * claim.steepening):
        reason = f"{short}, but its slope is still rising"
        return Verdict("inconclusive", reason, advice=more_sizes(claim, axis, _HEAD_DOUBLINGS))
    # Correlated noise, which one seed cannot show, about doubles the interval.
    high = 2 * claim.high - claim.exponent if claim.seeds < 2 else claim.high
    if slower := _shortfall(claim, high):
        return slower
    advice = narrowing(claim, axis, 0.5)[1]
    return Verdict("inconclusive", f"{short}, but by too little to tell from one seed", "", advice)


def _consistent(claim: Claim, axis: SizeAxis) -> Verdict:
    theory = claim.theory
    if claim.low > theory + MARGIN:
        reason = f"steeper than the theorem on this window only: the limit is {claim.limit:.3f}"
        return Verdict("consistent", reason)
    if claim.high >= theory - MARGIN and claim.low >= least_consistent(theory):
        later = f", though the limit is {claim.limit:.3f}" if claim.limit < theory - MARGIN else ""
        return Verdict("consistent", f"the interval meets the {claim.source} itself{later}")
    meets = f"the interval meets the predicted {claim.predicted:.3f}"
    if not math.isnan(claim.reaches_from):
        start = f"{axis.name} = 2^{math.log2(claim.reaches_from):.0f}"
        return Verdict(
            "consistent", f"{meets}, which keeps within a tenth of the theorem from {start}"
        )
    if claim.high >= theory - claim.logarithm_worth - MARGIN:
        return Verdict("consistent", f"{meets}, and the theorem with its logarithm")
    reason = f"{meets}, but that is not seen to tend to the theorem"
    advice = _size_that_falls(claim, axis) or "checking the target's smoothness in this norm"
    return Verdict("inconclusive", reason, advice=advice)


def _too_wide(claim: Claim, axis: SizeAxis) -> Verdict:
    """The interval must shrink until it is consistent or slower, whichever comes first."""
    below, above = claim.exponent - claim.low, claim.high - claim.exponent
    to_be_consistent = (claim.exponent - least_consistent(claim.bar)) / max(below, 1e-300)
    to_be_slower = (claim.bar - MARGIN - claim.exponent) / max(above, 1e-300)
    reason, advice = narrowing(claim, axis, max(to_be_consistent, to_be_slower))
    return Verdict("inconclusive", reason, advice=advice)
