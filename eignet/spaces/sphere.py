"""The sphere S^q, as unit vectors in R^(q+1)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.rule import Rule
from eignet.spaces.base import Continuum, strata, unit_cube
from eignet.spectral.basis import Basis

MAX_DIM = 128


def lengths(vectors: Array) -> Array:
    """The Euclidean length of each row."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


def polar_angle(x: Array) -> Array:
    """The angle θ from the pole (1, 0, …, 0); unlike arccos, accurate near both poles."""
    return np.asarray(np.arctan2(lengths(x[:, 1:]), x[:, 0]))


def polar_density(q: int, theta: Array) -> Array:
    """The density of θ under the uniform measure."""
    return np.asarray(np.sin(theta) ** (q - 1) / special.beta(0.5, q / 2))


def tangent(vectors: Array, x: Array) -> Array:
    """The part of each vector that is tangent to the sphere at x."""
    return np.asarray(vectors - x * np.einsum("ij,ij->i", vectors, x)[:, None])


@dataclass(frozen=True)
class Sphere(Continuum):
    """S^q for 1 ≤ q ≤ 128. Degree j has the frequency λ_j = √(j (j + q − 1))."""

    dim: int

    def __post_init__(self) -> None:
        if not 1 <= self.dim <= MAX_DIM:
            raise InadmissibleError(f"spheres need 1 ≤ q ≤ {MAX_DIM}, not q = {self.dim}")

    def __str__(self) -> str:
        return f"S^{self.dim}"

    @property
    def basis(self) -> Basis:
        # These load numba, which code that only needs points should not wait for.
        from eignet.spectral.circle import CircleBasis
        from eignet.spectral.harmonics import SphericalHarmonics

        if self.dim > 2:
            return super().basis
        return CircleBasis() if self.dim == 1 else SphericalHarmonics()

    def at_angles(self, theta: Array, rng: np.random.Generator) -> Array:
        """Points at the given polar angles, in uniformly random directions."""
        points = np.empty((len(theta), self.dim + 1))
        directions = rng.standard_normal((len(theta), self.dim))
        points[:, 0] = np.cos(theta)
        np.multiply(directions, (np.sin(theta) / lengths(directions))[:, None], out=points[:, 1:])
        return points

    def sample(self, count: int, rng: np.random.Generator, *, spread: bool = False) -> Array:
        if not spread:
            return self.settle(rng.standard_normal((count, self.dim + 1)))
        cube = unit_cube(count, self.dim, rng, spread=True)
        points = np.stack([np.cos(2 * np.pi * cube[:, 0]), np.sin(2 * np.pi * cube[:, 0])], axis=1)
        for q in range(2, self.dim + 1):
            height = 2 * special.betaincinv(q / 2, q / 2, cube[:, q - 1 : q]) - 1
            points = np.hstack([height, np.sqrt(1 - height**2) * points])
        return points

    def probes(self, count: int, rng: np.random.Generator) -> Rule:
        # Residuals of zonal targets grow towards the poles, where the measure has little
        # mass. So mix it with the uniform law of θ and with a log-uniform one at each pole.
        half = np.union1d(np.geomspace(1e-6, 1, 256), np.linspace(0, np.pi / 2, 1025))
        edges = np.concatenate([half, np.pi - half[-2::-1]])
        middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
        laws = widths * np.stack(
            [polar_density(self.dim, middles), np.ones_like(middles), 1 / np.sin(middles)]
        )
        masses = np.array([0.7, 0.24, 0.06]) @ (laws / laws.sum(axis=1, keepdims=True))
        theta = np.interp(strata(count, rng), np.append(0, masses.cumsum()), edges)
        drawn = (masses / widths)[np.searchsorted(edges[1:-1], theta)]
        weights = polar_density(self.dim, theta) / drawn
        return Rule(self.at_angles(theta, rng), weights / weights.sum())

    def nearby(self, points: Array, radius: Array | float, rng: np.random.Generator) -> Array:
        return self.settle(points + radius / np.sqrt(self.dim) * rng.standard_normal(points.shape))

    def landmarks(self, count: int) -> Array:
        """Two opposite meridians, from pole to pole, with points crowding at the poles."""
        close = np.geomspace(1e-6, 0.1, 48)
        theta = np.sort(np.concatenate([np.linspace(0, np.pi, count // 2), close, np.pi - close]))
        direction = np.sqrt(np.arange(1.0, self.dim + 1))  # Along no axis, as rules may be.
        meridian = np.column_stack(
            [np.cos(theta), np.outer(np.sin(theta), direction / np.linalg.norm(direction))]
        )
        return np.vstack([meridian, -meridian])

    def settle(self, points: Array) -> Array:
        return points / lengths(points)[:, None]

    def distances(self, points: Array, center: Array) -> Array:
        """Half the chord. Its square has the law Beta(q/2, q/2)."""
        return lengths(points - center) / 2

    def ball_measures(self, center: Array, radii: Array) -> Array:
        return np.asarray(special.betainc(self.dim / 2, self.dim / 2, radii**2))

    def sample_balls(self, center: Array, radii: Array, rng: np.random.Generator) -> Array:
        shares = self.ball_measures(center, radii) * rng.random(len(radii))
        theta = 2 * np.arcsin(np.sqrt(special.betaincinv(self.dim / 2, self.dim / 2, shares)))
        normals = rng.standard_normal((len(radii), self.dim + 1))
        directions = self.settle(tangent(normals, np.broadcast_to(center, normals.shape)))
        return self.settle(np.outer(np.cos(theta), center) + np.sin(theta)[:, None] * directions)


def random_rotation(size: int, rng: np.random.Generator) -> Array:
    """A uniformly random matrix of SO(size)."""
    orthogonal, triangle = np.linalg.qr(rng.standard_normal((size, size)))
    rotation: Array = orthogonal * np.sign(np.diag(triangle))
    rotation[0] *= np.sign(np.linalg.det(rotation))
    return rotation
