"""Series of zonal harmonics: one coefficient a degree, in any dimension."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from eignet.arrays import Array, Function, Indices
from eignet.series.bands import points_in_bands
from eignet.series.base import BasisSeries, Series
from eignet.series.cosines import CosineSeries
from eignet.spaces.sphere import Sphere, polar_angle, polar_density, tangent
from eignet.spectral import gegenbauer
from eignet.spectral.cosines import chebyshev_angles, cosine_transform
from eignet.spectral.measures import Mixture, SignedMeasure

# A cosine series is accurate only relative to its largest value, which in higher dimensions
# sits at a pole and dwarfs the rest.
_COSINES_UP_TO_DIM = 4


def _depth(theta: Array) -> Array:
    """1 − cos θ."""
    return np.asarray(2 * np.sin(theta / 2) ** 2)


@lru_cache(maxsize=8)
def _middles_of_bands(q: int, bands: int) -> tuple[Array, Array]:
    """Their polar angles, and the density of that angle there."""
    theta = chebyshev_angles(bands)
    return theta, polar_density(q, theta)


@dataclass(frozen=True, eq=False)
class ZonalSeries(Series):
    """Σ_j coefficients[j] √d_j P_j(x[0])."""

    space: Sphere
    coefficients: Array = field(repr=False)

    @cached_property
    def frequencies(self) -> Array:
        return gegenbauer.degree_frequencies(self.space.dim, np.arange(len(self.coefficients)))

    @cached_property
    def _amplitudes(self) -> Array:
        roots = gegenbauer.root_multiplicities(self.space.dim, len(self.coefficients))
        return self.coefficients * roots

    @cached_property
    def _cosines(self) -> CosineSeries:
        if self.space.dim == 1:
            return CosineSeries(1, self._amplitudes)
        values = self._summed(chebyshev_angles(len(self.coefficients)))
        return CosineSeries(self.space.dim, cosine_transform(values))

    def _summed(self, theta: Array) -> Array:
        return gegenbauer.gegenbauer_sum(self.space.dim, self._amplitudes, _depth(theta))

    def having(self, coefficients: Array) -> ZonalSeries:
        return ZonalSeries(self.space, coefficients)

    def at_angles(self, theta: Array) -> Array:
        q, count = self.space.dim, len(self.coefficients)
        # The table costs about count × (count + 2,000) steps of the recurrence to make, and a
        # point then costs what a few dozen do.
        worthwhile = count > 32 and len(theta) > count + 2000
        if (worthwhile and q <= _COSINES_UP_TO_DIM) or (q == 1 and count > 2048):
            return self._cosines.at_angles(theta)
        return self._summed(theta)

    def __call__(self, x: Array) -> Array:
        return self.at_angles(polar_angle(x))

    def slope(self, theta: Array) -> Array:
        """The derivative in x[0], at these polar angles."""
        amplitudes = gegenbauer.differentiate(self.space.dim, self._amplitudes)
        return gegenbauer.gegenbauer_sum(self.space.dim + 2, amplitudes, _depth(theta))

    def gradient(self) -> Function:
        pole = np.eye(self.space.dim + 1)[0]
        return lambda x: tangent(np.outer(self.slope(polar_angle(x)), pole), x)

    def measure(self, *, fine: bool) -> SignedMeasure:
        # Bands of width h damp degree j by (jh)²/24: at most 1e-4 on the fine grid.
        count = len(self.coefficients)
        bands = max(8192, 64 * count) if fine else max(512, 8 * count)
        theta, density = _middles_of_bands(self.space.dim, bands)
        masses = self.at_angles(theta) * density * (np.pi / bands)

        def draw(chosen: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
            return points_in_bands(self.space.dim, bands, chosen, rng), np.ones(len(chosen))

        return Mixture(masses, draw)

    def explicit(self) -> BasisSeries:
        """By the addition formula, d_j P_j(x·p) = Σ_k Y_jk(x) Y_jk(p)."""
        basis, q = self.space.basis, self.space.dim
        roots = gegenbauer.root_multiplicities(q, len(self.coefficients))
        per_mode = np.repeat(self.coefficients / roots, np.rint(roots**2).astype(int))
        at_pole = basis.matrix(np.eye(q + 1)[:1], len(per_mode))[0]
        return BasisSeries(self.space, basis, per_mode * at_pole)
