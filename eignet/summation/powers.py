"""Sums of powers of inner products: ReLU^r networks and their derivatives."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.activations import Sides, power_of
from eignet.summation.inputs import matrix, weight_columns
from eignet.summation.tiles import product, sum_pairs
from eignet.summation.trees.moment_tree import MomentTree, tree_pays


class PowerSum:
    """The function x ↦ Σ_j w_j φ(x·y_j), of centres y (M, d) and weights w (M,) or (M, k).

    φ(t) is t₊^power for the `sides` "positive", |t|^power for "even" and sign(t)|t|^power for
    "odd", with φ(0) = 0 and −1 < power ≤ 128. Vectors need not have unit length.

    Whether a call sums by pairs or by a tree depends only on the sizes, and the two agree to
    rounding error. The tree is built once. Large arrays are not copied, so leave them unchanged.
    """

    def __init__(self, centers: ArrayLike, weights: ArrayLike, power: float, sides: Sides) -> None:
        self._centers = matrix(centers, "centers")
        self._weights = weight_columns(weights, len(self._centers))
        self._scalar = np.ndim(weights) == 1
        self._power = power_of(float(power), sides)

    def __call__(self, x: ArrayLike) -> Array:
        """Return the sums (n,) or (n, k) at the points (n, d)."""
        y, w, power = self._centers, self._weights, self._power
        points = matrix(x, "x", columns=y.shape[1])
        if tree_pays(power, len(y), y.shape[1], len(points)):
            sums = self._tree(points)
        else:
            sums = sum_pairs(product, power.activation, power.table, y, w, points)
        return sums[:, 0] if self._scalar else sums

    @cached_property
    def _tree(self) -> MomentTree:
        return MomentTree(self._centers, self._weights, self._power)
