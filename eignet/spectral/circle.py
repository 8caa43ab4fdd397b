"""The basis of S¹: that of T¹, at the angle of each point."""

from dataclasses import dataclass

import numpy as np

from eignet.arrays import Array, Function, Indices
from eignet.rule import Rule
from eignet.spectral.cosines import cos_and_sin
from eignet.spectral.fourier import FourierBasis
from eignet.spectral.measures import Carried, SignedMeasure


def _angles(x: Array) -> Array:
    return np.asarray(np.arctan2(x[:, 1:], x[:, :1]))


def _points(angles: Array) -> Array:
    return np.hstack(cos_and_sin(angles))


@dataclass(frozen=True)
class CircleBasis(FourierBasis):
    """1, √2 cos θ, √2 sin θ, √2 cos 2θ, … at the points (cos θ, sin θ)."""

    dim: int = 1

    def matrix(self, x: Array, count: int) -> Array:
        return super().matrix(_angles(x), count)

    def synthesis(self, coefficients: Array) -> Function:
        function = super().synthesis(coefficients)
        return lambda x: function(_angles(x))

    def adjoint(self, weights: Array, x: Array, count: int) -> Array:
        return super().adjoint(weights, _angles(x), count)

    def gradient(self, coefficients: Array) -> Function:
        slope = super().gradient(coefficients)
        return lambda x: slope(_angles(x)) * x[:, ::-1] * [-1, 1]

    def rule(self) -> Rule:
        return Rule.even(_points(super().rule().points))

    def density_measure(self, coefficients: Array, *, fine: bool) -> SignedMeasure:
        return Carried(super().density_measure(coefficients, fine=fine), _points)

    def draw_modes(self, modes: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
        angles, signs = super().draw_modes(modes, rng)
        return _points(angles), signs
