"""Zonal kernels from a table that is finest where they are roughest, at zero distance."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.compiling import inlined
from eignet.summation.inputs import matrix, weight_columns
from eignet.summation.lanes import Lanes, from_bits, to_bits, where
from eignet.summation.pieces import Profile, evaluate, interpolate
from eignet.summation.tiles import Activation, product, squared_difference, sum_pairs

# The kernels work with the squared chord, 2u, which runs up to 4.
_OCTAVES = 45
_SMALLEST = 4 * 2.0**-_OCTAVES
_LARGEST = float(np.nextafter(4, 0))


class ZonalTable:
    """A vectorised `profile` of u = 1 − x·y = |x − y|²/2 in [0, 2], as piecewise polynomials.

    Each octave from u = 2⁻⁴⁴ up has `resolution` equal pieces, a power of two, and one more piece
    reaches 0. The profile is called once, at six interior nodes a piece. At the default
    resolution, a profile that is as smooth as a power of u is matched to 1e-14.
    """

    def __init__(self, profile: Profile, resolution: int = 64) -> None:
        bits = int(resolution).bit_length() - 1
        if resolution < 1 or resolution != 2**bits:
            raise ValueError(f"the resolution must be a power of two, not {resolution}")
        starts = np.outer(np.exp2(np.arange(_OCTAVES)), 1 + np.arange(resolution) / resolution)
        knots = np.r_[0, _SMALLEST * starts.ravel(), 4]
        self._pieces = interpolate(profile, knots / 2, np.diff(knots))
        self._activation = _look_up(52 - bits)

    def __call__(self, u: ArrayLike) -> Array:
        """Evaluate the table, taking values outside [0, 2] to the nearer end."""
        u = np.asarray(u)
        column = matrix(matrix(u.reshape(-1, 1), "u").clip(0, 2), "u")
        two, one = matrix([[2.0]], "centers"), matrix([[1.0]], "weights")
        return sum_pairs(product, self._activation, self._pieces, two, one, column).reshape(u.shape)

    def sum(self, centers: ArrayLike, weights: ArrayLike, x: ArrayLike) -> Array:
        """Return Σ_j w_j table(1 − x·y_j) for unit centres (M, d) and unit points (n, d).

        Weights (M,) give (n,), and weights (M, k) give (n, k).
        """
        y = matrix(centers, "centers")
        w, points = weight_columns(weights, len(y)), matrix(x, "x", columns=y.shape[1])
        sums = sum_pairs(squared_difference, self._activation, self._pieces, y, w, points)
        return sums if np.ndim(weights) == 2 else sums[:, 0]


@cache
def _look_up(shift: int) -> Activation:
    """A float's leading bits number its piece, and clearing the last `shift` gives its knot."""
    leading = -(1 << shift)
    below = float((np.float64(_SMALLEST).view(np.int64) + leading).view(np.float64))
    first = int(np.float64(below).view(np.int64)) >> shift

    @inlined
    def look_up(square: Lanes, pieces: Array) -> Lanes:
        square = where(square < _LARGEST, square, _LARGEST)
        index = (to_bits(where(square > below, square, below)) >> shift) - first
        knot = where(square < _SMALLEST, 0.0, from_bits(to_bits(square) & leading))
        return evaluate(pieces, index, square - knot)

    return look_up
