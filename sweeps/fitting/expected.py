"""What the exact expected curve says of a window: its slope there, and when its limit sets in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array
from sweeps.fitting.curves import slope_weights
from sweeps.fitting.predicted import SPAN, running_slopes, settled_from, tolerance


@dataclass(frozen=True)
class ExpectedCurves:
    """c curves at the sizes 2^0, 2^1, …, with NaN where they are not known."""

    sizes: Array
    errors: Array
    limit: Array
    """(c,): the slope that each tends to."""

    @property
    def known(self) -> NDArray[np.bool_]:
        """(c,): whether a curve is known at any size."""
        return np.asarray(np.isfinite(self.errors).any(axis=1))

    @cached_property
    def onset(self) -> Array:
        """The least size from which every slope is near the limit; NaN if the curve ends first."""
        slopes = running_slopes(self.errors, SPAN)
        strays = np.abs(slopes - self.limit[:, None]) > tolerance(self.limit)[:, None]
        return settled_from(self.sizes, slopes - self.limit[:, None], strays)

    def at(self, sizes: Array) -> Array:
        """(c, k): the errors at other sizes, interpolated in logarithms."""
        place = np.interp(np.log(sizes), np.log(self.sizes), np.arange(len(self.sizes)))
        below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
        ratio = self.errors[:, above] / self.errors[:, below]
        errors: Array = self.errors[:, below] * ratio ** (place - below)
        return errors

    def slope(self, sizes: Array, inside: Array) -> Array:
        """The exponent over those of the sizes (k,) that are `inside` (c, k)."""
        with np.errstate(invalid="ignore"):
            weights = slope_weights(np.log(sizes), inside)
        slope: Array = -(weights * np.where(inside, np.log(self.at(sizes)), 0)).sum(axis=1)
        return slope
