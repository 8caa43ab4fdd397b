"""All that a verdict rests on."""

import math
from typing import NamedTuple


class Evidence(NamedTuple):
    """One curve's fit, and what is claimed and known of it. NaN means unknown.

    Fields without a description are the variables of the same name in an `exponents` group.
    """

    exponent: float
    low: float
    high: float
    model: str
    floor: float
    seeds: int
    misfit_share: float
    steepening: float
    """By how much the local slope rises for each factor e in size."""
    fitted_sizes: int
    window_from: float
    window_to: float
    window_reason: str
    theory: float
    predicted: float
    theorem: str = ""
    limit: float = math.nan
    limit_cause: str = ""
    no_guarantee: str = ""
    from_estimate: float = 0
    caveat: str = ""
    logarithm_worth: float = 0
    """By how much the theorem's power of log M lowers its slope on this window."""
    stalls: bool = False
    """Whether a network's error levels off at a floor that its prediction lacks."""
    awaits_prediction: bool = False
    reaches_from: float = math.nan
    """The size from which the prediction keeps up with the theory."""
    falls_by: float = math.nan
    """A size past the window by which the error is predicted to fall nearly as in theory."""
    is_unresolved_later: bool = False
    """Whether sizes past the window have been tried, and are unresolved."""
    largest_size: float = math.inf
    """The largest size that is worth requesting."""

    @property
    def bar(self) -> float:
        """The slope that the curve must reach: the lesser of `theory` and `predicted`."""
        return min(self.theory, self.predicted)

    @property
    def limit_on_window(self) -> float:
        """The limit, less what the theorem's logarithm is worth, where no curve predicts it."""
        return self.limit - self.logarithm_worth if self.no_guarantee else self.limit

    @property
    def source(self) -> str:
        """The word for where `theory` comes from: a theorem, or the user's own claim."""
        return "theorem" if self.theorem else "claim"
