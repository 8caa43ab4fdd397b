"""Set an interval beside a theorem, which bounds the error from above for large sizes."""

import math
from typing import NamedTuple

MARGIN = 0.02
"""Differences in the exponent up to this count as none."""

SHORTFALL = 0.2
"""`consistent` rules out a shortfall of this part of the theorem's exponent, plus the margin."""

VERDICTS = ("consistent", "faster", "slower", "inconclusive", "inadmissible")
NO_THEORY = "no theory to compare with"


class Verdict(NamedTuple):
    """A verdict, its reason and, if it is inconclusive, what would help."""

    verdict: str
    reason: str
    advice: str = ""


class Claim(NamedTuple):
    """One curve's fit, and what is claimed and known of it."""

    exponent: float
    low: float
    high: float
    high_with_log: float
    seeds: int
    misfit_share: float
    window_reason: str
    theory: float
    limit: float
    caveat: str
    l2_slope: float
    """Of the expected L² curve on the same window."""
    early: str
    """How the expected curve shows that the window is pre-asymptotic, if it does."""


def judge(claim: Claim, size: str) -> Verdict:
    """Decide on one curve; `size` names the axis that it was fitted against."""
    larger = f"larger {size}"
    if math.isnan(claim.exponent):
        return Verdict("inconclusive", claim.window_reason, "more sizes")
    if math.isnan(claim.theory):
        return Verdict("inconclusive", ": ".join(filter(None, [NO_THEORY, claim.caveat])))
    if claim.low > claim.theory + MARGIN:
        return Verdict("faster", "the interval lies above the theorem, which is only a bound")
    bar = claim.theory - MARGIN
    # Where the exact curve falls short too, an interval that reaches the theorem proves nothing.
    short = claim.high < bar or (claim.exponent < bar and claim.l2_slope < bar)
    if short and (excuse := claim.caveat or claim.early):
        # No size helps a method that is known to tend to less than the theorem gives.
        advice = "another method" if claim.limit < bar else larger
        return Verdict("inconclusive", f"short of the theorem, but {excuse}", advice)
    if claim.high < bar:
        if claim.high_with_log >= bar:
            reason = "short of the theorem, but by no more than its logarithm allows"
            return Verdict("inconclusive", reason, larger)
        # Correlated noise, which one seed cannot show, about doubles the interval.
        if claim.seeds < 2 and 2 * claim.high - claim.exponent >= bar:
            reason = "short of the theorem, but by too little to tell from one seed"
            return Verdict("inconclusive", reason, "more seeds")
        return Verdict("slower", f"the whole interval lies over {MARGIN} under the theorem")
    if claim.low >= (1 - SHORTFALL) * claim.theory - MARGIN:
        return Verdict("consistent", "the interval meets the theorem and leaves no large shortfall")
    if claim.misfit_share < 0.5:
        return Verdict("inconclusive", "the seeds scatter too widely", "more seeds")
    return Verdict("inconclusive", "the curve is too far from a straight line", larger)
