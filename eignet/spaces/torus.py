"""The torus T^Q = R^Q / (2πZ)^Q."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.rule import Rule
from eignet.spaces.base import Continuum
from eignet.spaces.box import Box
from eignet.spaces.sphere import MAX_DIM

if TYPE_CHECKING:
    from eignet.spectral.fourier import FourierBasis


@dataclass(frozen=True)
class Torus(Continuum):
    """T^Q, with points in [0, 2π)^Q. The mode k has the frequency |k|."""

    dim: int

    def __post_init__(self) -> None:
        if not 1 <= self.dim <= MAX_DIM:
            raise InadmissibleError(f"tori need 1 to {MAX_DIM} dimensions, not {self.dim}")

    def __str__(self) -> str:
        return f"T^{self.dim}"

    @property
    def basis(self) -> FourierBasis:
        from eignet.spectral.fourier import FourierBasis  # Loads numba, so not before it is needed.

        return FourierBasis(self.dim)

    @property
    def _period(self) -> Box:
        return Box(self.dim, 0.0, 2 * np.pi)

    def sample(self, count: int, rng: np.random.Generator, *, spread: bool = False) -> Array:
        return self._period.sample(count, rng, spread=spread)

    def probes(self, count: int, rng: np.random.Generator) -> Rule:
        return self._period.probes(count, rng)

    def nearby(self, points: Array, radius: Array | float, rng: np.random.Generator) -> Array:
        return self.settle(points + radius / np.sqrt(self.dim) * rng.standard_normal(points.shape))

    def landmarks(self, count: int) -> Array:
        """The diagonal through the origin."""
        return np.outer(np.arange(count) * (2 * np.pi / count), np.ones(self.dim))

    def settle(self, points: Array) -> Array:
        return points % (2 * np.pi)

    def displacement(self, start: Array, end: Array) -> Array:
        gaps = end - start
        return np.asarray(gaps - 2 * np.pi * np.round(gaps / (2 * np.pi)))

    def distances(self, points: Array, center: Array) -> Array:
        """The largest difference in any angle, over π: balls are cubes."""
        return np.asarray(np.abs(self.displacement(center, points)).max(axis=1) / np.pi)

    def ball_measures(self, center: Array, radii: Array) -> Array:
        return radii**self.dim

    def sample_balls(self, center: Array, radii: Array, rng: np.random.Generator) -> Array:
        offsets = rng.uniform(-np.pi, np.pi, (len(radii), self.dim))
        return self.settle(center + radii[:, None] * offsets)
