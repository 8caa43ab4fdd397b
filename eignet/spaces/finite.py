"""Spaces of finitely many points, whose basis comes from data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eignet.arrays import Array, Function, Indices
from eignet.errors import InadmissibleError
from eignet.rule import Rule
from eignet.spaces.base import Space
from eignet.spectral.basis import Basis
from eignet.spectral.measures import Mixture, SignedMeasure

_NO_GRADIENT = "a data-defined space has no gradient"


def rows(points: Array) -> Indices:
    """The row numbers that the points (n, 1) of a finite space stand for."""
    return points[:, 0].astype(np.int64)


def as_points(numbers: Indices) -> Array:
    """The points (n, 1) of a finite space that stand for these row numbers."""
    return numbers[:, None].astype(np.float64)


def hold_out(count: int) -> tuple[Indices, Indices]:
    """Split row numbers, always alike, into four fifths to use and a fifth to measure at."""
    order = np.random.default_rng(0).permutation(count)
    return order[count // 5 :], np.sort(order[: count // 5])


@dataclass(frozen=True, eq=False)
class FiniteSpace(Space):
    """Rows of a data set. A point is its row number, in a column of one.

    The measure is uniform on the `used` rows, on which the columns of `values` are
    orthonormal. Errors are measured on the `held_out` rows alone.
    """

    dim: int
    data: Array = field(repr=False)
    used: Indices = field(repr=False)
    held_out: Indices = field(repr=False)
    values: Array = field(repr=False)
    frequencies: Array = field(repr=False)

    finite = True

    def __str__(self) -> str:
        return f"a space of {len(self.data)} points"

    @property
    def basis(self) -> FiniteBasis:
        return FiniteBasis(self)

    def sample(self, count: int, rng: np.random.Generator, *, spread: bool = False) -> Array:
        return as_points(rng.choice(self.used, count, replace=not spread or count > len(self.used)))

    def probes(self, count: int, rng: np.random.Generator) -> Rule:
        return Rule.even(as_points(self.held_out))

    def nearby(self, points: Array, radius: Array | float, rng: np.random.Generator) -> Array:
        return self.sample(len(points), rng)

    def landmarks(self, count: int) -> Array:
        return np.empty((0, 1))

    def training(self, count: int, rng: np.random.Generator) -> Rule:
        return Rule.even(as_points(rng.permutation(self.used)))

    def coordinates(self, points: Array) -> Array:
        return self.data[rows(points)]

    def gradient(self, function: Function, step: float) -> Function:
        raise InadmissibleError(_NO_GRADIENT)


@dataclass(frozen=True)
class FiniteBasis(Basis):
    """The tabulated eigenvectors of a `FiniteSpace`."""

    space: FiniteSpace

    @property
    def band(self) -> float:
        return float(np.nextafter(self.space.frequencies[-1], np.inf))

    def count(self, bandwidth: float) -> int:
        return int(np.searchsorted(self.space.frequencies, bandwidth))

    def frequencies(self, count: int) -> Array:
        return self.space.frequencies[:count]

    def matrix(self, x: Array, count: int) -> Array:
        return self.space.values[rows(x), :count]

    def synthesis(self, coefficients: Array) -> Function:
        values = self.space.values[:, : len(coefficients)] @ coefficients
        return lambda x: values[rows(x)]

    def adjoint(self, weights: Array, x: Array, count: int) -> Array:
        return np.bincount(rows(x), weights, len(self.space.values)) @ self.space.values[:, :count]

    def gradient(self, coefficients: Array) -> Function:
        raise InadmissibleError(_NO_GRADIENT)

    def arrays(self, count: int) -> dict[str, Any]:
        return {"eigenvectors": self.space.values[:, :count], "held_out": self.space.held_out}

    def rule(self) -> Rule:
        return Rule.even(as_points(self.space.used))

    def density_measure(self, coefficients: Array, *, fine: bool) -> SignedMeasure:
        points, weights = self.rule()
        masses = weights * self.synthesis(coefficients)(points)
        return Mixture(masses, lambda chosen, rng: (points[chosen], np.ones(len(chosen))))

    def absolute_means(self, count: int) -> Array:
        return np.asarray(np.abs(self.space.values[self.space.used, :count]).mean(axis=0))

    def draw_modes(self, modes: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
        chosen = np.empty(len(modes), dtype=np.int64)
        for mode in np.unique(modes):
            sizes = np.abs(self.space.values[self.space.used, mode])
            here = modes == mode
            chosen[here] = rng.choice(self.space.used, here.sum(), p=sizes / sizes.sum())
        return as_points(chosen), np.sign(self.space.values[chosen, modes])
