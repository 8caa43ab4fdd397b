"""What the predicted curves say of a window: their least slope, and what lies beyond it."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from eignet.arrays import Array
from sweeps.fitting.curves import slope_weights

DOUBLINGS = tuple(2.0**n for n in range(65))
"""The sizes 1, 2, 4, …, 2^64, at which expected and predicted curves are computed."""

SPAN = 10
"""Doublings over which a limit is judged. Over fewer, the slope never stops oscillating."""

FALLING_SPAN = 3
"""Doublings over which an error must fall for a fit to see it."""


def tolerance(slope: Array) -> Array:
    """How close to this slope another must be to have reached it."""
    return np.asarray(np.maximum(0.1 * slope, 0.01))


def running_slopes(errors: Array, span: int) -> Array:
    """Of errors at doubling sizes along the last axis, the slope over each `span` doublings."""
    weights = slope_weights(np.log(2) * np.arange(span + 1.0), np.ones(span + 1))
    return np.asarray(-sliding_window_view(np.log(errors), span + 1, axis=-1) @ weights)


def settled_from(sizes: Array, slopes: Array, strays: NDArray[np.bool_]) -> Array:
    """(c,): the least size from which no known slope (c, n) `strays`; NaN if the last one does."""
    settled = np.isfinite(slopes) & (np.cumsum(strays[:, ::-1], axis=1)[:, ::-1] == 0)
    return np.where(settled.any(axis=1), sizes[settled.argmax(axis=1)], np.nan)


@dataclass(frozen=True)
class PredictedCurves:
    """For c curves, the shapes that their errors may take. NaN where they are not known."""

    at_labels: Array
    """(c, shapes, k): at the sizes of the results."""
    doublings: Array
    """(n,): the sizes 1, 2, 4, …"""
    at_doublings: Array
    """(c, shapes, n): at those sizes."""
    largest_size: Array
    """(c,): the largest size that is worth requesting."""

    def slope(self, sizes: Array, inside: NDArray[np.bool_]) -> Array:
        """(c,): the least exponent of any shape against those `sizes` (c, k) that are `inside`."""
        with np.errstate(invalid="ignore", divide="ignore"):
            weights = slope_weights(np.log(sizes), inside.astype(float))
        logs = np.where(inside[:, None], np.log(self.at_labels), 0)
        return np.asarray(np.fmin.reduce(-(weights[:, None] * logs).sum(axis=2), axis=1))

    def _least_slopes(self, span: int) -> Array:
        return np.asarray(np.fmin.reduce(running_slopes(self.at_doublings, span), axis=1))

    def reaches_from(self, theory: Array) -> Array:
        """(c,): the least size from which the prediction keeps up with the theory, or NaN."""
        slopes = self._least_slopes(SPAN)
        return settled_from(self.doublings, slopes, slopes < (theory - tolerance(theory))[:, None])

    def falls_by(self, slope: Array, after: Array) -> Array:
        """(c,): the least size past `after` that ends a stretch with this slope, or NaN."""
        ends = self.doublings[FALLING_SPAN:]
        found = (self._least_slopes(FALLING_SPAN) >= slope[:, None]) & (ends > after[:, None])
        return np.where(found.any(axis=1), ends[found.argmax(axis=1)], np.nan)
