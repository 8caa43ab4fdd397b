"""A box in R^q, with the uniform probability measure."""

from dataclasses import dataclass

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.spaces.base import Rule, Space, strata, unit_cube


@dataclass(frozen=True)
class Box(Space):
    """[low, high]^dim."""

    dim: int
    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        if self.dim < 1 or not -np.inf < self.low < self.high < np.inf:
            raise InadmissibleError("a box needs a dimension of at least 1, and low < high")

    def __str__(self) -> str:
        return f"[{self.low:g}, {self.high:g}]^{self.dim}"

    @property
    def width(self) -> float:
        return self.high - self.low

    def sample(self, count: int, rng: np.random.Generator, *, spread: bool = False) -> Array:
        return self.low + self.width * unit_cube(count, self.dim, rng, spread=spread)

    def probes(self, count: int, rng: np.random.Generator) -> Rule:
        points = self.sample(count, rng)
        points[:, 0] = self.low + self.width * strata(count, rng)
        return Rule.even(points)

    def nearby(self, points: Array, radius: Array | float, rng: np.random.Generator) -> Array:
        scale = radius * self.width / (np.pi * np.sqrt(self.dim))
        return self.settle(points + scale * rng.standard_normal(points.shape))

    def landmarks(self, count: int) -> Array:
        """The main diagonal, and up to 256 corners."""
        diagonal = np.outer(np.linspace(0, 1, count), np.ones(self.dim))
        corners = np.unique(np.random.default_rng(0).integers(2, size=(256, self.dim)), axis=0)
        return np.asarray(self.low + self.width * np.vstack([diagonal, corners]))

    def training(self, count: int, rng: np.random.Generator) -> Rule:
        if self.dim > 1:
            return super().training(count, rng)
        # On an interval a composite Gauss rule is far more accurate than any random one.
        nodes, weights = np.polynomial.legendre.leggauss(4)
        panels = -(-count // 4)
        x = (np.arange(panels)[:, None] + (nodes + 1) / 2).ravel() / panels
        order = rng.permutation(len(x))
        return Rule(
            self.low + self.width * x[order, None], np.tile(weights / 2, panels)[order] / panels
        )

    def settle(self, points: Array) -> Array:
        return np.clip(points, self.low, self.high)

    def gradient(self, function: Function) -> Function:
        # Differences are taken on the unit box, and kept clear of its faces.
        unit = Box(self.dim)
        slope = Space.gradient(unit, lambda u: function(self.low + self.width * u))
        return lambda x: slope(np.clip((x - self.low) / self.width, 1e-5, 1 - 1e-5)) / self.width
