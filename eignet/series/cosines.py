"""Zonal functions given as cosine series in the polar angle."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from eignet.arrays import Array, Function
from eignet.spaces.sphere import lengths, polar_angle
from eignet.spectral.cosines import trigonometric


@dataclass(frozen=True, eq=False)
class CosineSeries:
    """Σ_m cosines[m] cos(mθ) on S^q, where θ = arccos x[0]."""

    q: int
    cosines: Array = field(repr=False)

    @cached_property
    def at_angles(self) -> Callable[[Array], Array]:
        """The series as a function of θ."""
        return trigonometric(self.cosines)

    def __call__(self, x: Array) -> Array:
        return self.at_angles(polar_angle(x))

    def laplacian(self) -> CosineSeries:
        """f″ + (q − 1) cot θ f′, using cot θ sin mθ = cos mθ + 2 cos (m−2)θ + …"""
        m = np.arange(len(self.cosines))
        slopes = m * self.cosines
        tails = np.empty_like(slopes)
        for parity in (0, 1):
            tails[parity::2] = slopes[parity::2][::-1].cumsum()[::-1]
        drift = 2 * tails - slopes
        drift[0] /= 2
        return CosineSeries(self.q, -m * slopes - (self.q - 1) * drift)

    def derivative(self, order: int) -> Function:
        """Δ^k f for the order 2k, and its gradient for 2k + 1."""
        if order != 1:
            return self.laplacian().derivative(order - 2) if order else self
        slope = trigonometric(1j * np.arange(len(self.cosines)) * self.cosines)

        def gradient(x: Array) -> Array:
            sine = lengths(x[:, 1:])[:, None]
            southward = np.hstack([-sine, x[:, :1] * x[:, 1:] / np.maximum(sine, 1e-300)])
            return slope(polar_angle(x))[:, None] * southward

        return gradient
