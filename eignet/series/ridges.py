"""Sums of ridge functions on a sphere: Σ_i g_i(x[i]), with one profile g_i for each coordinate."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebder

from eignet.arrays import Array, Function, Indices
from eignet.errors import InadmissibleError
from eignet.series.base import BasisSeries, Series
from eignet.series.cosines import CosineSeries
from eignet.series.zonal import ZonalSeries
from eignet.spaces.sphere import Sphere, tangent
from eignet.spectral import gegenbauer
from eignet.spectral.cosines import trigonometric
from eignet.spectral.measures import Mixture, SignedMeasure


def _angles(x: Array) -> Array:
    """Row i holds the angles of the points from the i-th axis."""
    return np.asarray(np.arccos(np.clip(x.T, -1, 1)))


@dataclass(frozen=True, eq=False)
class RidgeSeries(Series):
    """Σ_j coefficients[j] φ_j, where φ_j = Σ_i shares[i, j] √d_j P_j(x[i]) has norm 1."""

    space: Sphere
    coefficients: Array = field(repr=False)
    shares: Array = field(repr=False)

    @classmethod
    def from_ridges(cls, space: Sphere, ridges: Array) -> RidgeSeries:
        """Row i of `ridges` holds the coefficients of the zonal series in x[i]."""
        # Zonal harmonics about perpendicular axes have the inner product P_j(0).
        j, overlaps = np.arange(2.0, ridges.shape[1], 2), np.zeros(ridges.shape[1])
        overlaps[::2] = np.append(1, np.cumprod((1 - j) / (j + space.dim - 2)))
        squares = (1 - overlaps) * (ridges**2).sum(axis=0) + overlaps * ridges.sum(axis=0) ** 2
        norms = np.sqrt(squares)
        return cls(space, norms, np.divide(ridges, norms, where=norms > 0, out=0 * ridges))

    @cached_property
    def frequencies(self) -> Array:
        return gegenbauer.degree_frequencies(self.space.dim, np.arange(len(self.coefficients)))

    @cached_property
    def ridges(self) -> list[ZonalSeries]:
        """The profile g_i of each coordinate, as a function of x[0]."""
        rows = self.shares[:, : len(self.coefficients)] * self.coefficients
        return [ZonalSeries(self.space, row) for row in rows]

    def having(self, coefficients: Array) -> RidgeSeries:
        return RidgeSeries(self.space, coefficients, self.shares)

    def __call__(self, x: Array) -> Array:
        pairs = zip(self.ridges, _angles(x), strict=True)
        return np.asarray(sum(ridge.at_angles(theta) for ridge, theta in pairs))

    def gradient(self) -> Function:
        def at(x: Array) -> Array:
            pairs = zip(self.ridges, _angles(x), strict=True)
            return tangent(np.stack([ridge.slope(theta) for ridge, theta in pairs], axis=1), x)

        return at

    def measure(self, *, fine: bool) -> SignedMeasure:
        """The ridges' measures side by side. They do not cancel, so the variations add."""
        measures = [ridge.measure(fine=fine) for ridge in self.ridges]

        def draw(axes: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
            points, signs = [], []
            for axis, count in zip(*np.unique(axes, return_counts=True), strict=True):
                about_first_axis, drawn_signs = measures[axis].draw(int(count), rng)
                points.append(np.roll(about_first_axis, axis, axis=1))
                signs.append(drawn_signs)
            return np.vstack(points), np.concatenate(signs)

        return Mixture(np.array([measure.variation for measure in measures]), draw)

    def explicit(self) -> BasisSeries:
        raise InadmissibleError("a sum of ridge functions is not kept in an explicit basis")


@dataclass(frozen=True, eq=False)
class RidgeCosines:
    """Σ_i Σ_m cosines[i, m] cos(mθ_i) on S^q, where θ_i = arccos x[i]."""

    q: int
    cosines: Array = field(repr=False)

    def derivative(self, order: int) -> Function:
        """Δ^k f for the order 2k, and its gradient for 2k + 1."""
        if order >= 2:
            rows = [CosineSeries(self.q, row).laplacian().cosines for row in self.cosines]
            return RidgeCosines(self.q, np.array(rows)).derivative(order - 2)
        # cos(mθ_i) is the Chebyshev polynomial of degree m in x[i].
        cosines = chebder(self.cosines, axis=1) if order else self.cosines
        profiles = [trigonometric(row) for row in cosines]

        def at(x: Array) -> Array:
            terms = (g(theta) for g, theta in zip(profiles, _angles(x), strict=True))
            return tangent(np.stack(list(terms), axis=1), x) if order else np.asarray(sum(terms))

        return at
