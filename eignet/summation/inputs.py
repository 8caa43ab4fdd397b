"""Check the arguments of a sum, and give them the one layout for which the loops compile."""

import math

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.threads import map_all, piece_count, slices

_SECONDS_A_FLOAT = 2e-10


def matrix(
    values: ArrayLike, name: str, rows: int | None = None, columns: int | None = None
) -> Array:
    """Return a finite, contiguous, read-only float64 matrix: a view where possible."""
    if np.iscomplexobj(values):
        raise ValueError(f"{name} must be real")
    array = np.require(values, np.float64, ("C", "A", "E")).view()
    fits = array.ndim == 2 and rows in (None, len(array)) and columns in (None, array.shape[1])
    if not fits or array.shape[1] == 0:
        wanted = ", ".join("any" if size is None else str(size) for size in (rows, columns))
        raise ValueError(f"{name} must have the shape ({wanted}), not {array.shape}")
    # Unlike isfinite on the whole, a sum needs no copy.
    parts = slices(len(array), piece_count(array.size * _SECONDS_A_FLOAT))
    if not math.isfinite(sum(map_all(lambda part: float(np.einsum("ij->", array[part])), parts))):
        raise ValueError(f"{name} must be finite, without NaN or infinity")
    array.flags.writeable = False
    return array


def weight_columns(weights: ArrayLike, count: int) -> Array:
    """Return weights (count,) or (count, k) as a matrix (count, k)."""
    array = np.asarray(weights)
    if array.ndim not in (1, 2) or len(array) != count:
        raise ValueError(f"{count} centers need {count} weights, not the shape {array.shape}")
    return matrix(array[:, None] if array.ndim == 1 else array, "weights")
