"""Kernels between two spaces, given by a singular value decomposition (Example 2.7)."""

from functools import cached_property
from typing import Any

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.base import Vectors
from eignet.kernels.differentiable import BesselKernel, Regularity
from eignet.kernels.expansions import moments
from eignet.kernels.finite_rank import FiniteRankKernel
from eignet.kernels.matern import matern_spectrum
from eignet.kernels.spectral import SpectralKernel, typical_centers
from eignet.series.base import BasisSeries, Series
from eignet.spaces.base import Space
from eignet.spaces.finite import rows
from eignet.spectral.measures import SignedMeasure
from eignet.targets.base import Target

_TRUNCATIONS = {1: 8192, 2: 256, 3: 48}
MAX_TERMS = 1 << 21
_LEADING = 128  # Later terms add nearly the same to ‖G(·, y)‖² for every y.


class SVD(SpectralKernel, BesselKernel, FiniteRankKernel):
    """G(x, y) = Σ_ℓ φ_ℓ(x) ψ_ℓ(y) / Λ_ℓ, with Λ_ℓ = (1 + λ_ℓ²/β)^(β/2) and β > dim X.

    φ and ψ are the bases of the spaces `inputs` (X) and `centers` (Y), paired in order of
    frequency. Read with y random, it is the Karhunen–Loève expansion of a random process on X.
    The sum has `terms` terms; bandwidths up to an eighth of the last frequency are resolved.
    On a data-defined X, frequencies are scaled so that λ_1 = √q, as on the unit sphere.
    """

    def __init__(
        self, inputs: Space, centers: Space, beta: float, terms: int | None = None
    ) -> None:
        self.inputs, self.centers, self.beta = inputs, centers, beta
        self._phi, self._psi = inputs.basis, centers.basis
        if max(0 if space.finite else space.dim for space in (inputs, centers)) > 3:
            raise InadmissibleError("svd kernels need S^1, S^2 or a torus up to T^3 on each side")
        self._terms = terms

    @cached_property
    def terms(self) -> int:
        if self.inputs.finite:
            return min(self._terms or MAX_TERMS, self._phi.count(self._phi.band))
        return self._terms or self._phi.count(_TRUNCATIONS[self.inputs.dim])

    @cached_property
    def singular_values(self) -> Array:
        """1/Λ_ℓ."""
        frequencies = self._phi.frequencies(self.terms)
        unit = frequencies[1] / np.sqrt(self.inputs.dim) if self.inputs.finite else 1
        return matern_spectrum(frequencies / unit, self.beta)

    @property
    def theorem(self) -> str:
        return "3.3"

    @property
    def rank(self) -> float:
        return self.terms

    def type(self, q: int) -> float:
        return self.beta

    def regularity(self, q: int) -> Regularity:
        return Regularity(self.beta - q, q)

    def max_bandwidth(self, q: int) -> float:
        return self._last_frequency / (1 if self.inputs.finite else 8)

    @cached_property
    def _last_frequency(self) -> float:
        return float(self._phi.frequencies(self.terms)[-1])

    def check(self, target: Target) -> None:
        if target.space != self.inputs:
            raise InadmissibleError(f"this kernel is for {self.inputs}, not {target.space}")
        if self.regularity(self.inputs.dim).order <= 0:
            raise InadmissibleError("the kernel is not continuous: it needs β > q")

    def check_order(self, order: float, *, bessel: bool) -> None:
        if self.inputs.finite and not bessel and order % 2:
            raise InadmissibleError('a data-defined space has no gradient; use operator = "bessel"')

    def input_width(self, centers: Array) -> int:
        return int(self.inputs.landmarks(2).shape[1])

    def expansion(self, centers: Array, weights: Array) -> BasisSeries:
        """The network as a series on X."""
        if centers.shape[1] != (width := self.centers.landmarks(2).shape[1]):
            raise ValueError(f"a centre has {width} coordinates here, not {centers.shape[1]}")
        sums = moments(self._psi, centers, weights, self.terms)
        return BasisSeries(self.inputs, self._phi, sums * self.singular_values)

    def synthesis(self, centers: Array, weights: Array) -> Function:
        return self.expansion(centers, weights)

    def derivative(self, centers: Array, weights: Array, order: int) -> Function:
        return self.expansion(centers, weights).derivative(order)

    def bessel(self, centers: Array, weights: Array, order: float) -> Function:
        return self.expansion(centers, weights).bessel(order)

    def exact_vectors(self, target: Target) -> Vectors | None:
        if self.inputs.finite:
            return None
        kept = target.series.filtered(2 * self._last_frequency + 2).explicit().coefficients
        return Vectors(
            np.pad(kept, (0, self.terms))[: self.terms],
            lambda centers: self._psi.matrix(centers, self.terms) * self.singular_values,
        )

    def features(self, x: Array) -> Function:
        if len(x) * self.terms > 1 << 28:
            raise InadmissibleError("fitting needs an svd kernel of fewer terms, such as 2048")
        left = self._phi.matrix(x, self.terms) * self.singular_values
        return lambda centers: self._psi.matrix(centers, self.terms) @ left.T

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        network = self.expansion(centers, weights)
        arrays = {"singular_values": self.singular_values, "coefficients": network.coefficients}
        if self.centers.finite:
            return (
                arrays
                | {"centers": self.centers.coordinates(centers), "rows": rows(centers)}
                | self._phi.arrays(self.terms)
            )
        return arrays | {"centers": centers} | self._phi.arrays(self.terms)

    def density(self, polynomial: Series) -> Series:
        coefficients = polynomial.explicit().coefficients[: self.terms]
        scaled = coefficients / self.singular_values[: len(coefficients)]
        return BasisSeries(self.centers, self._psi, scaled)

    def mean_square(self, q: int, measure: SignedMeasure) -> float:
        squares = self.singular_values**2
        leading = self._psi.matrix(typical_centers(measure)[::4], min(_LEADING, self.terms))
        return float((leading**2).mean(axis=0) @ squares[:_LEADING] + squares[_LEADING:].sum())

    def random_centers(
        self, space: Space, count: int, rng: np.random.Generator, *, spread: bool
    ) -> Array:
        return self.centers.sample(count, rng, spread=spread)

    def nearby_centers(
        self, space: Space, centers: Array, radius: Array, rng: np.random.Generator
    ) -> Array:
        return self.centers.nearby(centers, radius, rng)
