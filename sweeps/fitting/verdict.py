"""Set an interval beside a theory line, and beside what is predicted for its window."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array
from sweeps.fitting.advice import SizeAxis, more_sizes, narrowing
from sweeps.fitting.evidence import Evidence
from sweeps.fitting.variables import EXPONENTIAL

MARGIN = 0.02
"""Differences in the exponent up to this count as none."""

SHORTFALL = 0.2
"""`consistent` rules out a shortfall of this part of the bar, plus the margin."""

_HEAD_DOUBLINGS = 4
"""Doublings of the size that are advised for a curve whose slope is still rising."""

CONVINCING_SPAN = 2**9
"""A window whose ends differ by a smaller factor may hide a head or a floor."""

VERDICTS = ("consistent", "faster", "slower", "inconclusive", "inadmissible")
NO_THEORY = "no theory to compare with"

Slope = TypeVar("Slope", float, Array)


class Cause(StrEnum):
    """Why a curve is slower. A stored `cause` starts with one of these, and goes on in prose."""

    UNEXPLAINED = "unexplained"
    METHOD = "method"
    SMOOTHNESS = "smoothness"
    NO_GUARANTEE = "no guarantee"


def kind_of_cause(cause: str) -> Cause | None:
    """What a stored `cause` starts with. None for the empty one of a curve that is not slower."""
    return next((kind for kind in Cause if cause.startswith(kind)), None)


def is_unexplained(cause: str) -> bool:
    """Whether a stored `cause` says that the curve is slower for no known reason."""
    return kind_of_cause(cause) is Cause.UNEXPLAINED


class Verdict(NamedTuple):
    """A verdict and its reason; if it is slower, the cause; if inconclusive, what would help."""

    verdict: str
    reason: str
    cause: str = ""
    advice: str = ""
    needed_share: float = math.nan
    """Of its width, to which the interval must shrink to settle the verdict, or to confirm it."""
    needed_size: float = math.nan
    """The size to reach, if only larger ones can settle the verdict, or confirm it."""


def judge_each(columns: Mapping[str, NDArray[Any]], axis: SizeAxis) -> list[Verdict]:
    """Judge many curves. `columns` hold the fields of `Evidence`; optional ones may be absent."""
    names = [name for name in Evidence._fields if name in columns]
    rows = zip(*(np.asarray(columns[name]).tolist() for name in names), strict=True)
    return [judge(Evidence(**dict(zip(names, row, strict=True))), axis) for row in rows]


def as_columns(verdicts: list[Verdict]) -> dict[str, NDArray[Any]]:
    """The verdicts as one array for each field of `Verdict`."""
    return {
        name: np.array([getattr(one, name) for one in verdicts], object if kind is str else float)
        for name, kind in Verdict.__annotations__.items()
    }


def judge(evidence: Evidence, axis: SizeAxis) -> Verdict:
    """Decide on one curve. The first rule that applies decides."""
    if math.isnan(evidence.theory):
        return Verdict("inconclusive", ": ".join(filter(None, [NO_THEORY, evidence.caveat])))
    if evidence.model == EXPONENTIAL:
        return Verdict("faster", "the error falls faster than any power")
    if math.isnan(evidence.exponent):
        return Verdict("inconclusive", evidence.window_reason, advice="three usable sizes")
    may_fall_short = evidence.low < max(least_consistent(evidence.theory), MARGIN)
    if evidence.predicted < MARGIN and may_fall_short:
        return _not_falling(evidence, axis)
    if slower := _slower(evidence, axis):
        return slower
    limit_may_be_faster = math.isnan(evidence.limit) or evidence.limit > evidence.theory + MARGIN
    if evidence.low > evidence.theory + MARGIN and limit_may_be_faster:
        return Verdict("faster", f"the interval lies above the {evidence.source}, which is a bound")
    if evidence.low >= least_consistent(evidence.bar):
        return _consistent(evidence, axis)
    return _too_wide(evidence, axis)


def least_consistent(bar: Slope) -> Slope:
    """The least lower end of an interval that is `consistent` with the slope `bar`."""
    return (1 - SHORTFALL) * bar - MARGIN


def _not_falling(evidence: Evidence, axis: SizeAxis) -> Verdict:
    """The verdict on a window over which the error is not yet predicted to fall."""
    reason = f"the predicted slope is {evidence.predicted:.3f}: the error has not begun to fall"
    if evidence.low > MARGIN:
        reason += " for good"
    if advice := _size_that_falls(evidence, axis):
        return Verdict("inconclusive", reason, advice=advice, needed_size=evidence.falls_by)
    return Verdict("inconclusive", f"{reason}, and it is not seen to at any size within reach")


def _size_that_falls(evidence: Evidence, axis: SizeAxis) -> str:
    """The advice to go on to where the error is predicted to fall, if that is within reach."""
    within_reach = evidence.falls_by <= evidence.largest_size and not evidence.is_unresolved_later
    return axis.up_to(evidence.falls_by) if within_reach else ""


def _shortfall(evidence: Evidence, high: float) -> Verdict | None:
    """The verdict `slower` with its cause, if an interval that ends at `high` earns it."""
    if evidence.no_guarantee:
        cause = f"{Cause.NO_GUARANTEE}: {evidence.no_guarantee}"
    else:
        fault = "in eignet or in the theorem" if evidence.theorem else "in the code or in the claim"
        cause = f"{Cause.UNEXPLAINED}: a fault {fault}"
    if evidence.stalls:
        reason = f"the error levels off at {evidence.floor:.3g}, and its prediction does not"
        return Verdict("slower", reason, cause)
    has_low_limit = bool(evidence.limit_cause) and evidence.limit < evidence.theory - MARGIN
    least = min(evidence.bar, evidence.limit_on_window) if has_low_limit else evidence.bar
    if high < least - MARGIN:
        name = evidence.source if least == evidence.theory else f"predicted {least:.3f}"
        return Verdict("slower", f"the interval lies over {MARGIN} under the {name}", cause)
    if has_low_limit and high < evidence.theory - MARGIN:
        reason = f"the interval lies over {MARGIN} under the theorem, and so does the limit"
        return Verdict("slower", reason, evidence.limit_cause)
    return None


def _slower(evidence: Evidence, axis: SizeAxis) -> Verdict | None:
    """`slower`, or `inconclusive` where a shortfall is not evidence enough; else None."""
    if not _shortfall(evidence, evidence.high):
        return None
    short = f"short of the {evidence.source}"
    if evidence.awaits_prediction:
        reason = f"{short}, but the store does not hold its prediction yet"
        return Verdict("inconclusive", reason, advice="finishing the run")
    if evidence.from_estimate == 1:
        reason = f"{short}, which rests on an estimate of the target's smoothness"
        return Verdict("inconclusive", reason, advice="declaring the smoothness")
    # A user's claim has no prediction to allow for pre-asymptotic sizes. Under a factor such as
    # 1 + c/√size, the slope has yet to rise by twice what it now gains over a factor e in size.
    next_size = evidence.window_from / 2 if axis.is_width else evidence.window_to * 2
    if not evidence.theorem and not _shortfall(evidence, evidence.high + 2 * evidence.steepening):
        reason = f"{short}, but its slope is still rising"
        advice = more_sizes(evidence, axis, _HEAD_DOUBLINGS)
        return Verdict("inconclusive", reason, advice=advice, needed_size=next_size)
    # Correlated noise, which one seed cannot show, about doubles the interval.
    high = 2 * evidence.high - evidence.exponent if evidence.seeds < 2 else evidence.high
    if slower := _shortfall(evidence, high):
        if not is_unexplained(slower.cause):
            return slower
        # A fault is a grave claim, so nights go on to check it.
        if evidence.window_to < CONVINCING_SPAN * evidence.window_from:
            slower = slower._replace(needed_size=next_size)
        reach = evidence.high - evidence.exponent
        if reach > MARGIN and not _shortfall(evidence, evidence.high + reach):
            slower = slower._replace(needed_share=0.7)
        return slower
    reason = f"{short}, but by too little to tell from one seed"
    advice = narrowing(evidence, axis, 0.5)[1]
    return Verdict("inconclusive", reason, advice=advice, needed_share=0.5)


def _consistent(evidence: Evidence, axis: SizeAxis) -> Verdict:
    """The verdict on an interval that reaches the bar, which may lie under the theorem."""
    theory = evidence.theory
    if evidence.low > theory + MARGIN:
        reason = f"steeper than the theorem on this window only: the limit is {evidence.limit:.3f}"
        return Verdict("consistent", reason)
    if evidence.high >= theory - MARGIN and evidence.low >= least_consistent(theory):
        reason = f"the interval meets the {evidence.source} itself"
        if evidence.limit < theory - MARGIN:
            reason += f", though the limit is {evidence.limit:.3f}"
        return Verdict("consistent", reason)
    meets = f"the interval meets the predicted {evidence.predicted:.3f}"
    if not math.isnan(evidence.reaches_from):
        start = f"{axis.name} = 2^{math.log2(evidence.reaches_from):.0f}"
        return Verdict(
            "consistent", f"{meets}, which keeps within a tenth of the theorem from {start}"
        )
    if evidence.high >= theory - evidence.logarithm_worth - MARGIN:
        return Verdict("consistent", f"{meets}, and the theorem with its logarithm")
    reason = f"{meets}, but that is not seen to tend to the theorem"
    if advice := _size_that_falls(evidence, axis):
        return Verdict("inconclusive", reason, advice=advice, needed_size=evidence.falls_by)
    return Verdict("inconclusive", reason, advice="checking the target's smoothness in this norm")


def _too_wide(evidence: Evidence, axis: SizeAxis) -> Verdict:
    """The interval must shrink until it is consistent or slower, whichever comes first."""
    below, above = evidence.exponent - evidence.low, evidence.high - evidence.exponent
    to_be_consistent = (evidence.exponent - least_consistent(evidence.bar)) / max(below, 1e-300)
    to_be_slower = (evidence.bar - MARGIN - evidence.exponent) / max(above, 1e-300)
    share = max(to_be_consistent, to_be_slower)
    reason, advice = narrowing(evidence, axis, share)
    return Verdict("inconclusive", reason, advice=advice, needed_share=share)
