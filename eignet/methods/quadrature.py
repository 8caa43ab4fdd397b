"""Networks from a randomly rotated product Gauss rule."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy import special

from eignet.arrays import Array
from eignet.methods.cubature import Cubature
from eignet.operators import IDENTITY, Operator
from eignet.rule import Rule
from eignet.series.base import Series
from eignet.spaces.sphere import random_rotation
from eignet.theory import Rate

_CHUNK = 1 << 16


@lru_cache(maxsize=64)
def _latitudes(q: int, steps: int) -> tuple[Array, Array]:
    heights, weights = special.roots_gegenbauer(steps, (q - 1) / 2)
    return heights, weights / weights.sum()


def product_rule(q: int, steps: int) -> Rule:
    """2k longitudes times k latitudes in each further angle: exact up to degree 2k − 1."""
    angles = np.arange(2 * steps) * (np.pi / steps)
    points, weights = Rule.even(np.stack([np.cos(angles), np.sin(angles)], axis=1))
    for dim in range(2, q + 1):
        heights, shares = _latitudes(dim, steps)
        rings = np.empty((steps, len(points), dim + 1))
        rings[:, :, 0] = heights[:, None]
        np.multiply(np.sqrt(1 - heights**2)[:, None, None], points, out=rings[:, :, 1:])
        points, weights = rings.reshape(-1, dim + 1), np.outer(shares, weights).ravel()
    return Rule(points, weights)


class Quadrature(Cubature):
    """The nodes y_j of a rule as centres, with the weights w_j D(y_j). The seed turns the rule."""

    degrees_a_step = 1.2

    def neurons(self, steps: int) -> int:
        return int(2 * steps**self.q)

    def _aligned_exponent(self, p: float, a: float) -> float:
        """The rate at the places where a neuron's kink runs along the rule's grid.

        There the nodes' errors add up to k^(−r−1), where elsewhere they cancel. Those places
        are the rule's poles and a band about one great circle, of measure k^(1−q).
        """
        r, codimension = self.kernel.regularity(self.q)
        if p <= 2 or self.q == 1 or codimension > 1:
            return np.inf
        return (r + 1 + (self.q - 1) / p - max(a, 0)) / self.q

    def proved_rate(self, beta: float, gamma: float, p: float, a: float) -> Rate:
        rate, aligned = super().proved_rate(beta, gamma, p, a), self._aligned_exponent(p, a)
        if aligned >= rate.exponent:
            return rate
        cause = f"method: at its poles and its equator, a product rule allows only {aligned:.3f}"
        return replace(rate, limit=aligned, limit_cause=cause)

    def predicted_curves(
        self, sizes: Array, p: float = 2, operator: Operator = IDENTITY, *, largest: int = 1
    ) -> Array:
        """The shapes of any cubature, and one for the places where kinks run along the grid.

        There the error is k^(−r−1) times an integral of D along the kink, which is about
        (I − Δ)^((r+1)/2) σ_N f.
        """
        curves = super().predicted_curves(sizes, p, operator, largest=largest)
        if (aligned := self._aligned_exponent(p, operator.order)) == np.inf:
            return curves
        order = self.kernel.regularity(self.q).order + 1

        def along_kink(series: Series) -> Series:
            return series.times((1 + series.frequencies**2) ** (order / 2))

        neurons = np.array([float(max(self.neurons(self.steps(int(n))), 1)) for n in sizes])
        return np.vstack(
            [curves, neurons**-aligned * self._norms(along_kink, order, sizes, p, largest)]
        )

    def discretise(
        self, polynomial: Series, size: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        points, weights = product_rule(self.q, self.steps(size))
        rotation, density = random_rotation(self.q + 1, rng), self.kernel.density(polynomial)
        for start in range(0, len(points), _CHUNK):
            part = slice(start, start + _CHUNK)
            points[part] = points[part] @ rotation
            weights[part] *= density(points[part])
        return points, weights
