"""What the methods that discretise the target's expansion share."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.kernels.spectral import SpectralKernel, require_spectrum
from eignet.methods.base import Approximant, Method
from eignet.methods.prediction import biases
from eignet.network import Network
from eignet.operators import Operator, without_factors
from eignet.series.base import Series
from eignet.targets.base import Target
from eignet.theory import NAN, Rate


class SpectralMethod(Method):
    """Discretises P = σ_N f = ∫ G(·, y) dν(y), choosing N without looking at any error.

    A subclass defines `bandwidth` and `discretise`. It needs a `SpectralKernel`, and a target
    that has an expansion.
    """

    kernel: SpectralKernel

    def __init__(self, kernel: Kernel, target: Target) -> None:
        super().__init__(require_spectrum(kernel), target)
        if not self.source.expandable:
            raise InadmissibleError(
                f"this method needs the target's expansion, and no transform is practical on "
                f"{target.space}; least-squares and greedy work in any dimension"
            )
        self.max_bandwidth = min(self.source.max_bandwidth, self.kernel.max_bandwidth(self.q))

    def approximants(self, sizes: list[int], rng: np.random.Generator) -> Iterator[Approximant]:
        for size in sizes:
            bandwidth = self.bandwidth(size)
            polynomial = self.source.series.filtered(min(bandwidth, 2 * self.max_bandwidth))
            network = self._network(polynomial, size, rng)
            reason = ""
            if bandwidth > self.max_bandwidth:
                reason = f"the series resolve bandwidths only up to {self.max_bandwidth:.4g}"
            elif self._is_constant(polynomial):
                reason = "the best network of this size approximates only the target's mean"
            yield Approximant(network, bandwidth, self.expected_error(size), reason)

    def _network(self, polynomial: Series, size: int, rng: np.random.Generator) -> Network:
        return Network(self.kernel, *self.kernel.adopt(*self.discretise(polynomial, size, rng)))

    def _is_constant(self, polynomial: Series) -> bool:
        """Whether it is nearly constant: the filter lets a trace of the first frequency through."""
        varying = np.sqrt(self.source.energy_from(self.source.series.frequencies[1]))
        return bool(np.linalg.norm(polynomial.coefficients[1:]) <= 0.01 * varying)

    def rate(self, p: float = 2, a: float = 0) -> Rate:
        rate = super().rate(p, a)
        if self.source is self.target:
            return rate
        reason = "on a box, the theorem bounds the error of the target's extension to a sphere"
        return replace(rate, no_guarantee=reason) if rate.theorem else rate

    def biases(
        self, bandwidths: Array, p: float, operator: Operator, *, end: float, needed: float
    ) -> Array:
        """‖U(f − σ_N f)‖_p for each N. See `prediction.biases` for `end` and `needed`."""
        # A factor is defined on the box only, and not on the target's extension.
        operator = operator if self.source is self.target else without_factors(operator)
        return biases(self.source, bandwidths, p, operator, end=end, needed=needed)

    @abstractmethod
    def bandwidth(self, size: int) -> float:
        """N, for networks of at most `size` neurons."""

    @abstractmethod
    def discretise(
        self, polynomial: Series, size: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Points y_j and weights that stand for the measure ν of this polynomial."""

    def expected_error(self, size: int) -> float:
        """The root-mean-square L² error over all seeds at this size; NaN if it is not known."""
        return NAN
