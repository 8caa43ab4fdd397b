"""Finite expansions in an orthonormal system."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from eignet.arrays import Array, Function
from eignet.spaces.base import Space
from eignet.spectral.basis import Basis
from eignet.spectral.filter import low_pass
from eignet.spectral.measures import Mixture, SignedMeasure


class Series(ABC):
    """Σ_ℓ coefficients[ℓ] φ_ℓ, with real orthonormal φ_ℓ in order of frequency."""

    space: Space
    coefficients: Array

    @property
    @abstractmethod
    def frequencies(self) -> Array:
        """λ_ℓ for each coefficient."""

    @abstractmethod
    def having(self, coefficients: Array) -> Self:
        """Another series in the same system."""

    @abstractmethod
    def __call__(self, x: Array) -> Array: ...

    @abstractmethod
    def gradient(self) -> Function:
        """The gradient, in the coordinates of the points."""

    @abstractmethod
    def measure(self, *, fine: bool) -> SignedMeasure:
        """The signed measure with this density: `fine` to draw from, coarse for its size."""

    @abstractmethod
    def explicit(self) -> BasisSeries:
        """The same function in the space's explicit basis."""

    @property
    def energy(self) -> float:
        """The square of the L² norm."""
        return float(self.coefficients @ self.coefficients)

    def times(self, factors: Array) -> Self:
        """The series with each coefficient multiplied by its factor."""
        return self.having(self.coefficients * factors)

    def filtered(self, bandwidth: float) -> Self:
        """σ_N of (2.14), for N = `bandwidth`."""
        count = max(1, int(np.searchsorted(self.frequencies, bandwidth)))
        kept = low_pass(self.frequencies[:count] / bandwidth)
        return self.having(self.coefficients[:count] * kept)

    def derivative(self, order: int) -> Function:
        """Δ^k f for the order 2k, and its gradient for 2k + 1."""
        even = self.times((-(self.frequencies**2)) ** (order // 2)) if order > 1 else self
        return even.gradient() if order % 2 else even

    def bessel(self, order: float) -> Function:
        """(I − Δ)^(order/2) f."""
        return self.times((1 + self.frequencies**2) ** (order / 2))


@dataclass(frozen=True, eq=False)
class BasisSeries(Series):
    """A series in an explicit basis."""

    space: Space
    basis: Basis
    coefficients: Array = field(repr=False)

    @cached_property
    def frequencies(self) -> Array:
        return self.basis.frequencies(len(self.coefficients))

    @cached_property
    def _function(self) -> Function:
        return self.basis.synthesis(self.coefficients)

    def having(self, coefficients: Array) -> BasisSeries:
        return BasisSeries(self.space, self.basis, coefficients)

    def __call__(self, x: Array) -> Array:
        return self._function(x)

    def gradient(self) -> Function:
        return self.basis.gradient(self.coefficients)

    def measure(self, *, fine: bool) -> SignedMeasure:
        return self.basis.density_measure(self.coefficients, fine=fine)

    def explicit(self) -> BasisSeries:
        return self

    def mode_measure(self) -> SignedMeasure:
        """The measure (2.37) on pairs (ℓ, y), of which only y is kept."""
        masses = self.coefficients * self.basis.absolute_means(len(self.coefficients))
        return Mixture(masses, self.basis.draw_modes)
