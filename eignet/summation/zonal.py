"""Zonal kernels from a table that is finest where they are roughest, at zero distance."""

from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.compiling import inlined
from eignet.summation.inputs import matrix, weight_columns
from eignet.summation.lanes import Lanes, from_bits, to_bits, where
from eignet.summation.pieces import Profile, elementwise, evaluate, interpolate
from eignet.summation.threads import map_all, slices
from eignet.summation.tiles import Activation, squared_difference, sum_pairs
from eignet.summation.trees.proxy_tree import ProxyTree, node_counts

# By dimension, the number of points from which a tree was measured to win.
_TREE_POINTS = {2: 96, 3: 224}
_PART = 2**18
# In its trial, a tree's error must be within one of these pairs of shares of the sums and of Σ|w|.
# The second admits weights that cancel heavily, if the error is no more than their own rounding.
_ALLOWED = (1e-9, 1e-11), (1e-7, 1e-16)
# The hot loops work with the squared chord, 2u, which runs up to 4.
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
        self.pieces = interpolate(profile, knots / 2, np.diff(knots))
        self.activation = _look_up(52 - bits)

    def __call__(self, u: ArrayLike) -> Array:
        """Evaluate the table, taking values outside [0, 2] to the nearer end."""
        return elementwise(_of_u(self.activation), self.pieces, u, "u")


class ZonalSum:
    """The function x ↦ Σ_j w_j table(1 − x·y_j) of unit centres y (M, d) and w (M,) or (M, k).

    On S¹ and S², many centres are summed by a tree, if a trial shows it to be accurate for these
    weights. Large arrays are not copied, so leave them unchanged.
    """

    def __init__(self, table: ZonalTable, centers: ArrayLike, weights: ArrayLike) -> None:
        self._table = table
        self._centers = matrix(centers, "centers")
        self._weights = weight_columns(weights, len(self._centers))
        self._scalar = np.ndim(weights) == 1

    def __call__(self, x: ArrayLike) -> Array:
        """Return the sums (n,) or (n, k) at the unit points (n, d)."""
        points = matrix(x, "x", columns=self._centers.shape[1])
        pays = len(points) >= _TREE_POINTS.get(points.shape[1], np.inf)
        tree = self._tree if pays else None
        sums = tree(points) if tree else self._by_pairs(points)
        return sums[:, 0] if self._scalar else sums

    def _by_pairs(self, x: Array) -> Array:
        table, y, w = self._table, self._centers, self._weights
        return sum_pairs(squared_difference, table.activation, table.pieces, y, w, x)

    @cached_property
    def _tree(self) -> ProxyTree | None:
        table, y, w = self._table, self._centers, self._weights
        if not (counts := node_counts(table, len(y), y.shape[1])):
            return None
        tree = ProxyTree(y, w, counts, table.activation, table.pieces)
        # Weights can cancel so heavily that even a small share of Σ|w| would swamp the sum.
        trials = np.random.default_rng(0).normal(size=(8, y.shape[1]))
        x = matrix(trials / np.linalg.norm(trials, axis=1, keepdims=True), "x")
        exact = self._by_pairs(x)
        sizes = map_all(lambda part: np.abs(w[part]).sum(), slices(len(w), w.size // _PART + 1))
        scales = np.abs(exact).max(), sum(sizes) / w.shape[1]
        allowed = np.multiply(_ALLOWED, scales).min(axis=1).max()
        return tree if np.abs(tree(x) - exact).max() <= allowed else None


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


@cache
def _of_u(look_up: Activation) -> Activation:
    @inlined
    def of_u(u: Lanes, pieces: Array) -> Lanes:
        return look_up(where(u > 0.0, u + u, 0.0), pieces)

    return of_u
