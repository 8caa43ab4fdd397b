"""Twisted zonal networks (Example 2.8, Theorem 3.4)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Function
from eignet.kernels.derived import DerivedKernel
from eignet.kernels.rotations import as_rotations, check_dimension
from eignet.kernels.zonal import ZonalKernel
from eignet.spaces.base import Space
from eignet.targets.base import Target


class Twisted(DerivedKernel):
    """G(x·R_i y). A centre is y followed by i; the neurons take the rotations in turn."""

    def __init__(self, inner: ZonalKernel, rotations: ArrayLike) -> None:
        super().__init__(inner)
        self.rotations = as_rotations(rotations)

    def check(self, target: Target) -> None:
        super().check(target)
        check_dimension(self.rotations, target.space.dim)

    def input_width(self, centers: Array) -> int:
        return int(self.rotations.shape[1])

    def nodes(self, centers: Array) -> Array:
        points = np.empty((len(centers), centers.shape[1] - 1))
        for i in np.unique(centers[:, -1]):
            here = centers[:, -1] == i
            points[here] = centers[here, :-1] @ self.rotations[int(i)].T
        return points

    def _untwisted(self, points: Array) -> Array:
        count = len(self.rotations)
        centers = np.column_stack([points, np.arange(len(points)) % count])
        for i, rotation in enumerate(self.rotations):
            centers[i::count, :-1] = points[i::count] @ rotation
        return centers

    def plain(self, centers: Array, weights: Array) -> tuple[Array, Array]:
        return self.nodes(centers), weights

    def adopt(self, points: Array, weights: Array) -> tuple[Array, Array]:
        """By (2.46) the density for R is y ↦ D(Ry), so y is R⁻¹ of a point drawn for D."""
        return self._untwisted(points), weights

    def features(self, x: Array) -> Function:
        features = self.inner.features(x)
        return lambda centers: features(self.nodes(centers))

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        return super().arrays(centers, weights) | {
            "rotations": self.rotations,
            "rotation_index": centers[:, -1].astype(np.int64),
            "unrotated_centers": centers[:, :-1],
        }

    def random_centers(
        self, space: Space, count: int, rng: np.random.Generator, *, spread: bool
    ) -> Array:
        return self._untwisted(space.sample(count, rng, spread=spread))

    def nearby_centers(
        self, space: Space, centers: Array, radius: Array, rng: np.random.Generator
    ) -> Array:
        return np.column_stack([space.nearby(centers[:, :-1], radius, rng), centers[:, -1]])
