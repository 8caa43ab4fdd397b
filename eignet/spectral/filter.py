"""The low-pass filter H."""

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array


def low_pass(t: ArrayLike) -> Array:
    """H(t): 1 up to 1/2, 0 from 1, and 1/(1 + exp(1/(1−u) − 1/u)), u = 2t − 1, between."""
    u = np.clip(2 * np.abs(np.asarray(t, dtype=np.float64)) - 1, 0, 1)
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(1 / (1 + np.exp(1 / (1 - u) - 1 / u)))
