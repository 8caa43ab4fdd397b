"""The variables of an `exponents` group, in the order that tables give them."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

FITTED = {
    "exponent": "s in error ≈ C · size^-s · (log size)^kappa, on the window",
    "low": "lower end of the 95% interval",
    "high": "upper end of the 95% interval",
    "theory": "the theorem's exponent, or the one that the spec claims",
    "predicted": "the least slope that known mathematics allows on this window",
    "verdict": "consistent, faster, slower, inconclusive or inadmissible; empty if unrequested",
    "reason": "why that verdict",
    "cause": "of a slower verdict; starts with unexplained, method, smoothness or no guarantee",
    "advice": "what would settle an inconclusive verdict",
    "model": "the law that was fitted: power, power+floor or exponential",
    "floor": "E in error ≈ E + C · size^-s",
    "floor_power": "p where the floor joins as (E^p + rest^p)^(1/p): 1, 2, or inf if it is sharp",
    "exponential_rate": "c in error ≈ C · exp(-c · size)",
    "window_from": "least size fitted",
    "window_to": "greatest size fitted",
    "window_reason": "why that window, or why there is no fit",
    "fitted_sizes": "distinct sizes in the window",
    "seeds": "seeds that at least half of those sizes have",
    "assumption": "what the interval takes on trust",
    "left_out": "entries that could not enter the fit",
    "prefactor": "C",
    "misfit_share": "part of the interval's width that more seeds would not remove",
    "exponent_with_log": "the exponent on the same window, with the theorem's kappa",
    "low_with_log": "lower end of its interval",
    "high_with_log": "upper end of its interval",
    "expected_exponent": "slope of the exact expected curve on the same window",
    "onset": "size from which the expected L2 curve keeps to its limit",
    "awaits_prediction": "whether the verdict is provisional until a run computes the prediction",
}

THEORY_NUMBERS = {
    "theory": FITTED["theory"],
    "theory_kappa": "the theorem's power of the logarithm",
    "limit": "the slope that the curve really tends to, where that is known",
    "smoothness": "of the target, in the norm that the theorem uses",
    "kernel_type": "beta",
    "boundary": "the smoothness at which the regime changes",
    "from_estimate": "1 if the theorem's exponent rests on an estimate of the smoothness",
}

THEORY_TEXTS = {
    "theorem": "the theorem that applies",
    "regime": "its case",
    "beyond_theorem": "how the exponent extends the theorem past its hypotheses, if it does",
    "limit_cause": "why the limit is under the theorem's exponent, if it is",
    "no_guarantee": "why no theorem promises this method that exponent, if none does",
    "caveat": "why no theorem applies, if none does",
    "note": "anything else to know about the curve",
}

NEEDS = {
    "needed_share": "of its width, to which the interval must shrink for the verdict to be firm",
    "needed_size": "the size to reach, if only larger ones can settle the verdict, or confirm it",
    "size_limit": "the largest size that is worth requesting",
}
"""The advice in numbers, which nights go by. The store has them, and the tables do not."""

HISTORY = {
    "verdict_before": "the curve's verdict when the night began",
    "to_settle": "of an inconclusive curve: what should settle it, or why nights cannot",
    "seconds_to_settle": "the computing that this would take, summed over the workers",
    "time": "when the night began",
    "night_budget": "its budget, in seconds",
    "night_cells": "the cells that it computed for this experiment",
    "night_seconds": "the time that those took, summed over the workers",
    "night_ending": "why it ended",
    "night_remarks": "its alarms and the sizes that it gave up, a line each",
}
"""What a group of `history` adds to the fit: three variables of curves, and the rest of nights."""

PROVISIONAL = "provisional until a run has computed its prediction"
"""What a reader is told of a curve that `awaits_prediction`."""

POWER, POWER_AND_FLOOR, EXPONENTIAL = "power", "power+floor", "exponential"
"""The values of `model`."""

VARIABLES = FITTED | THEORY_NUMBERS | THEORY_TEXTS

EVERYDAY_NAMES = {"predicted", "cause", "model", "floor"}
"""Variables whose name a user's axis may have too. No axis may have the name of any other."""


def stored_name(variable: str, axes: Iterable[Hashable]) -> str:
    """The variable's name beside these axes: `fit_model` where an axis is called `model`."""
    if variable not in EVERYDAY_NAMES:
        return variable
    taken = {str(axis).lower() for axis in axes}
    while variable in taken:
        variable = f"fit_{variable}"
    return variable


def none_if_nan(value: Any) -> Any:
    """A variable's value as a record holds it: JSON has no NaN."""
    return None if isinstance(value, float) and math.isnan(value) else value
