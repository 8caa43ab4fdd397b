"""What the splits for zonal kernels share: one neuron's low degrees, and how far to go."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from eignet.arrays import Array, Function
from eignet.kernels.zonal import ZonalKernel
from eignet.measuring.split.base import Leftover, Multiplier
from eignet.network import Network
from eignet.series.zonal import ZonalSeries
from eignet.spaces.sphere import Sphere, tangent
from eignet.spectral.gegenbauer import root_multiplicities

_FEWEST_DEGREES, _MOST_DEGREES = 128, 2048


@lru_cache(maxsize=64)
def spectrum_of(kernel: ZonalKernel, q: int) -> Array:
    """Ĝ(k), as far as a split may go."""
    count = int(np.clip(kernel.max_bandwidth(q), 3, _MOST_DEGREES))
    return kernel.coefficients(q, np.arange(count))


@lru_cache(maxsize=256)
def degrees_for(kernel: ZonalKernel, q: int, size: int) -> int:
    """How many degrees to follow: well past those that `size` neurons carry without cancelling.

    It is a power of two, so that networks can share it. It decides the cost, and never the mean.
    """
    sizes = np.abs(spectrum_of(kernel, q))
    carried = int(np.flatnonzero(sizes * np.sqrt(size) >= sizes.max())[-1])
    return min(max(4 << carried.bit_length(), _FEWEST_DEGREES), len(sizes))


@lru_cache(maxsize=64)
def leftover_past_degree_two(kernel: ZonalKernel, q: int, operator: Multiplier) -> Leftover:
    """That of a neuron at the pole, since the probes are stratified in the angle from there."""
    sphere, neuron = Sphere(q), Network(kernel, np.eye(q + 1)[:1], [1.0])
    low = ZonalSeries(sphere, spectrum_of(kernel, q)[:3] * root_multiplicities(q, 3))
    return Leftover.of(sphere, operator(neuron), operator(low))


@dataclass(frozen=True, eq=False)
class LowDegrees:
    """x·linear + xᵀ quadratic x on a sphere, where that matrix is symmetric and has no trace."""

    linear: Array
    quadratic: Array

    @property
    def squared_frequencies(self) -> Array:
        """λ² of the degrees 1 and 2."""
        return np.array([len(self.linear) - 1.0, 2.0 * len(self.linear)])

    @property
    def energies(self) -> Array:
        """The squared L² norms of the degrees 1 and 2."""
        d = len(self.linear)
        return np.array([self.linear @ self.linear, 2 * (self.quadratic**2).sum() / (d + 2)]) / d

    def __sub__(self, other: "LowDegrees") -> "LowDegrees":
        return LowDegrees(self.linear - other.linear, self.quadratic - other.quadratic)

    def _times(self, factors: Array) -> "LowDegrees":
        return LowDegrees(factors[0] * self.linear, factors[1] * self.quadratic)

    def __call__(self, x: Array) -> Array:
        return np.asarray(np.einsum("ij,ij->i", self.linear + x @ self.quadratic, x))

    def derivative(self, order: int) -> Function:
        """Δ^k of it for the order 2k, and the gradient of that for 2k + 1."""
        even = self._times((-self.squared_frequencies) ** (order // 2))
        return (lambda x: tangent(even.linear + 2 * x @ even.quadratic, x)) if order % 2 else even

    def bessel(self, order: float) -> Function:
        """(I − Δ)^(order/2) of it."""
        return self._times((1 + self.squared_frequencies) ** (order / 2))
