"""The rounding and the kinks of a periodic function."""

import numpy as np

from eignet.arrays import Array
from eignet.spectral.decay import parity_decay_rates

_DIFFERENCES = 8
_GAIN = 113  # Differences of that order multiply independent errors by √C(16, 8).


def rounding_error(values: Array) -> float:
    """The size of the rounding errors in a function's values on a fine grid, as from float32.

    High differences leave nothing of a smooth function, and a kink spoils only a few of them.
    Harmonics under this size tell nothing: the errors need not average out, since a library's
    tanh, say, errs in the same way over a whole interval.
    """
    return float(np.quantile(np.abs(np.diff(values, _DIFFERENCES)), 0.99) / _GAIN)


def kink_order(harmonics: Array, floor: float) -> float:
    """The s of a function's worst kink |t − t₀|^s, whose harmonics fall like n^(−s−1).

    Infinite if there is no kink, and NaN if the harmonics above the `floor` have not settled.
    """
    order = float(np.min(parity_decay_rates(np.abs(harmonics), floor))) - 1
    # A kink off centre makes the harmonics beat, which leaves the fit uncertain by some 0.05.
    return float(np.rint(order)) if order < np.inf and abs(order - np.rint(order)) < 0.08 else order
