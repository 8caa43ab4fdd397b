"""Check the arguments of a sum, and give them the one layout for which the loops compile."""

import math

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.threads import map_all, share_count, slices

_SECONDS_A_FLOAT = 2e-10


def matrix(
    values: ArrayLike, name: str, rows: int | None = None, columns: int | None = None
) -> Array:
    """Return a finite, contiguous, read-only float64 matrix: a view where possible."""
    given = np.asarray(values)
    if given.dtype.kind == "c":
        raise ValueError(f"{name} must be real")
    array = np.asarray(given, np.float64, order="C")
    array = array.view() if array.flags.aligned else array.copy()
    fits = array.ndim == 2 and rows in (None, len(array)) and columns in (None, array.shape[1])
    if not fits or array.shape[1] == 0:
        wanted = ", ".join("any" if size is None else str(size) for size in (rows, columns))
        raise ValueError(f"{name} must have the shape ({wanted}), not {array.shape}")
    if not _is_finite(array):
        raise ValueError(f"{name} must be finite, without NaN or infinity")
    array.flags.writeable = False
    return array


def _is_finite(array: Array) -> bool:
    if (count := share_count(array.size * _SECONDS_A_FLOAT)) > 1:
        return all(map_all(_sum_is_finite, [array[part] for part in slices(len(array), count)]))
    return _sum_is_finite(array)


def _sum_is_finite(array: Array) -> bool:
    """Unlike isfinite on the whole, a sum needs no copy."""
    return math.isfinite(np.einsum("ij->", array))


def weight_columns(weights: ArrayLike, count: int) -> Array:
    """Return weights (count,) or (count, k) as a matrix (count, k)."""
    array = np.asarray(weights)
    if array.ndim not in (1, 2) or len(array) != count:
        raise ValueError(f"{count} centers need {count} weights, not the shape {array.shape}")
    return matrix(array[:, None] if array.ndim == 1 else array, "weights")
