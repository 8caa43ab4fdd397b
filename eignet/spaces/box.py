"""A box in R^q, with the uniform probability measure."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.rule import Rule
from eignet.spaces.base import Continuum, strata, unit_cube

_CORNER_DIM = 12  # Up to this dimension, every corner is a landmark.
_NEAR_FACE = 1 / 32


@dataclass(frozen=True)
class Box(Continuum):
    """[low, high]^dim.

    Its balls are cubes. A centre may have NaN for some coordinates, which its balls leave free:
    such a centre stands for a face or an edge.
    """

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

    @property
    def radian(self) -> float:
        return self.width / np.pi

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
        """The main diagonal, the corners, and random points of edges and faces."""
        rng, dim = np.random.default_rng(0), self.dim
        diagonal = np.outer(np.linspace(0, 1, count), np.ones(dim))
        if dim <= _CORNER_DIM:
            corners = (np.arange(2**dim)[:, None] >> np.arange(dim)) & 1
        else:
            corners = rng.integers(2, size=(count, dim))
        inner = rng.random((4 * count if dim > 1 else 0, dim))
        # Each point has from 1 to dim − 1 of its coordinates moved to the nearer face.
        ranks = rng.random(inner.shape).argsort(axis=1)
        moved = ranks <= np.arange(len(inner))[:, None] % max(dim - 1, 1)
        boundary = np.where(moved, inner.round(), inner)
        return self.settle(self.low + self.width * np.vstack([diagonal, corners, boundary]))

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

    def gradient(self, function: Function, step: float) -> Function:
        """The step is a share of the width. Beside a face, the differences are one-sided."""
        h = step * self.width

        def partial(x: Array, axis: int) -> Array:
            def moved_to(places: Array, rows: Array) -> Array:
                moved = rows.copy()
                moved[:, axis] = self.settle(places)
                return function(moved)

            middle = np.clip(x[:, axis], self.low + h, self.high - h)
            before, after = moved_to(middle - h, x), moved_to(middle + h, x)
            slopes = (after - before) / (2 * h)
            if (beside := middle != x[:, axis]).any():
                # Correct the slope by the second derivative, from the middle back to x. That is
                # taken twice, and the lesser is used: one across a kink would overshoot.
                rows, start = x[beside], middle[beside]
                inwards = np.sign(start - rows[:, axis]) * h
                values = [moved_to(start + k * inwards, rows) for k in range(-1, 4)]
                near, _, far = np.diff(values, 2, axis=0) / h**2
                bends = np.median([near, far, np.zeros(len(rows))], axis=0)
                slopes[beside] += (rows[:, axis] - start) * bends
            return slopes

        return lambda x: np.stack([partial(x, axis) for axis in range(self.dim)], axis=1)

    def distances(self, points: Array, center: Array) -> Array:
        gaps = (
            np.abs(points[:, axis] - center[axis]) for axis in np.flatnonzero(~np.isnan(center))
        )
        return np.asarray(reduce(np.maximum, gaps) / self.width)

    def _ball_limits(self, center: Array, radii: Array) -> tuple[Array, Array]:
        reach = self.width * radii[:, None]
        return np.fmax(center - reach, self.low), np.fmin(center + reach, self.high)

    def ball_measures(self, center: Array, radii: Array) -> Array:
        lower, upper = self._ball_limits(center, radii)
        return np.asarray(((upper - lower) / self.width).prod(axis=1))

    def sample_balls(self, center: Array, radii: Array, rng: np.random.Generator) -> Array:
        return rng.uniform(*self._ball_limits(center, radii))

    def faces_near(self, points: Array) -> Array:
        """For each point: each face near it, where those meet, and where all but one meet."""
        sides = np.where(points - self.low < self.high - points, self.low, self.high)
        found: dict[bytes, Array] = {}
        for side, near in zip(sides, np.abs(points - sides) < _NEAR_FACE * self.width, strict=True):
            single = np.eye(self.dim, dtype=bool)[near]
            for fixed in (*single, near, *(near & ~single)):
                if 0 < fixed.sum() < self.dim:
                    face = np.where(fixed, side, np.nan)
                    found[face.tobytes()] = face
        return np.reshape(list(found.values()), (-1, self.dim))
