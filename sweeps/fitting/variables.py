"""The variables of an `exponents` group, in the order that tables give them."""

import math
from typing import Any

FITTED = {
    "exponent": "s in error ≈ C · size^-s · (log size)^kappa, on the window",
    "low": "lower end of the 95% interval",
    "high": "upper end of the 95% interval",
    "theory": "the theorem's exponent",
    "verdict": "consistent, faster, slower, inconclusive or inadmissible; empty if unrequested",
    "reason": "why that verdict",
    "advice": "what would settle an inconclusive verdict",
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
}

THEORY_NUMBERS = {
    "theory": FITTED["theory"],
    "theory_kappa": "the theorem's power of the logarithm",
    "limit": "the slope that the curve really tends to, where that is known",
    "smoothness": "of the target, in the norm that the theorem uses",
    "kernel_type": "beta",
    "boundary": "the smoothness at which the regime changes",
}

THEORY_TEXTS = {
    "theorem": "the theorem that applies",
    "regime": "its case",
    "caveat": "why a shortfall would not contradict the theorem, or why none applies",
    "note": "anything else to know about the curve",
}

PROVISIONAL = "provisional until the run ends"
"""Ends the `window_reason` of a curve that was fitted without its expected curve."""

VARIABLES = FITTED | THEORY_NUMBERS | THEORY_TEXTS


def plain(value: Any) -> Any:
    """A variable's value in a record: None for NaN."""
    return None if isinstance(value, float) and math.isnan(value) else value
