"""Networks from a randomly rotated product Gauss rule."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy import special

from eignet.arrays import Array
from eignet.methods.cubature import Cubature
from eignet.spaces.base import Rule
from eignet.spaces.sphere import random_rotation
from eignet.spectral.series import Series
from eignet.theory import Rate

_CHUNK = 1 << 19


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

    def _rate(self, beta: float, gamma: float, p: float, a: float) -> Rate:
        rate, r = super()._rate(beta, gamma, p, a), self.kernel.power
        if r is None or p <= 2 or self.q == 1 or gamma <= r + 1:
            return rate
        # For x at a pole of the rule, the kink runs along a latitude, so that the nodes' errors
        # add up to k^(−r−1) where elsewhere they cancel.
        rate = replace(rate, limit=(r + 1 - a) / self.q) if p == np.inf else rate
        return rate.remarking(
            "at its poles a product rule gives only (r + 1 − a)/q; stratified attains the theorem"
        )

    def _discretise(
        self, polynomial: Series, size: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        points, weights = product_rule(self.q, self.steps(size))
        rotation, density = random_rotation(self.q + 1, rng), self.kernel.density(polynomial)
        for start in range(0, len(points), _CHUNK):
            part = slice(start, start + _CHUNK)
            points[part] = points[part] @ rotation
            weights[part] *= density(points[part])
        return points, weights
