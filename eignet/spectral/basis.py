"""Explicit orthonormal bases."""

from abc import ABC, abstractmethod
from typing import Any

from numpy.random import Generator

from eignet.arrays import Array, Function, Indices
from eignet.rule import Rule
from eignet.spectral.measures import SignedMeasure


class Basis(ABC):
    """Real functions φ_0, φ_1, …, orthonormal for the space's measure, in order of frequency."""

    @property
    @abstractmethod
    def band(self) -> float:
        """`analyze` finds the coefficients of the frequencies under this."""

    @abstractmethod
    def count(self, bandwidth: float) -> int:
        """How many functions have a frequency under `bandwidth`."""

    @abstractmethod
    def frequencies(self, count: int) -> Array:
        """λ_ℓ for ℓ < count."""

    @abstractmethod
    def matrix(self, x: Array, count: int) -> Array:
        """φ_ℓ(x_i), of shape (n, count)."""

    @abstractmethod
    def synthesis(self, coefficients: Array) -> Function:
        """x ↦ Σ_ℓ coefficients[ℓ] φ_ℓ(x)."""

    @abstractmethod
    def adjoint(self, weights: Array, x: Array, count: int) -> Array:
        """Σ_i weights[i] φ_ℓ(x_i), for ℓ < count."""

    @abstractmethod
    def gradient(self, coefficients: Array) -> Function:
        """The gradient of Σ_ℓ coefficients[ℓ] φ_ℓ."""

    @abstractmethod
    def rule(self) -> Rule:
        """A quadrature rule that is exact for products of functions under the `band`."""

    @abstractmethod
    def density_measure(self, coefficients: Array, *, fine: bool) -> SignedMeasure:
        """The signed measure with this series as density: `fine` to draw from, else coarse."""

    @abstractmethod
    def absolute_means(self, count: int) -> Array:
        """‖φ_ℓ‖₁ for ℓ < count."""

    @abstractmethod
    def draw_modes(self, modes: Indices, rng: Generator) -> tuple[Array, Array]:
        """For each ℓ of the rising `modes`, a point from |φ_ℓ|, and the sign of φ_ℓ there."""

    def arrays(self, count: int) -> dict[str, Any]:
        """What it takes to write the first `count` functions down."""
        return {}

    def analyze(self, function: Function) -> tuple[Array, float]:
        """A function's coefficients under the `band`, and its squared L² norm."""
        points, weights = self.rule()
        values = function(points)
        return self._transform(weights * values, points), float(weights @ values**2)

    def _transform(self, weighted: Array, points: Array) -> Array:
        return self.adjoint(weighted, points, self.count(self.band))
