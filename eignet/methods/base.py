"""The interface of constructions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.kernels.derived import DerivedKernel
from eignet.kernels.zonal import ZonalKernel
from eignet.methods.declarations import (
    is_estimated,
    lowered,
    rougher_than_declared,
    smoothness_note,
)
from eignet.methods.prediction import biases
from eignet.network import Network
from eignet.operators import IDENTITY, Operator, without_factors
from eignet.series.base import Series
from eignet.targets.base import Target
from eignet.theory import NAN, Rate, cubature_rate, sampling_rate

Seed = np.random.Generator | int


@dataclass(frozen=True)
class Approximant:
    """A network, and what its construction knows without measuring it."""

    network: Network
    bandwidth: float = NAN
    expected_error: float = NAN
    """The root mean square of the L² error over all seeds, for i.i.d. methods."""
    unresolved: str = ""
    """Why its error says nothing about the rate, if so."""

    @property
    def total_variation(self) -> float:
        return self.network.total_variation


class Method(ABC):
    """Builds networks of one kernel for one target, keeping what seeds and sizes share."""

    nested = False
    """Whether a larger network continues a smaller one with the same seed."""

    max_size = 1 << 26

    def __init__(self, kernel: Kernel, target: Target) -> None:
        kernel.check(target)
        self.kernel, self.target = kernel, target
        self.source = kernel.spectral_target(target)
        self.q = target.space.dim

    def check_size(self, size: int) -> None:
        """Raise `InadmissibleError` if there is no such network with at most `size` neurons."""
        if not 1 <= size <= self.max_size:
            raise InadmissibleError(f"this method needs 1 ≤ M ≤ {self.max_size:,}")

    def largest_size(self) -> int:
        """The largest power of two for which a network is known to be built and resolved."""
        return self.max_size

    def build(self, size: int, seed: Seed = 0) -> Approximant:
        """A network of at most `size` neurons."""
        return next(self.build_each([size], seed))

    def build_each(self, sizes: Sequence[int], seed: Seed = 0) -> Iterator[Approximant]:
        """One network for each of the rising `sizes`."""
        for size in sizes:
            self.check_size(size)
        return self._build_each([int(size) for size in sizes], np.random.default_rng(seed))

    @abstractmethod
    def _build_each(self, sizes: list[int], rng: np.random.Generator) -> Iterator[Approximant]: ...

    def expected_curve(self, sizes: Array) -> Array | None:
        """The root-mean-square L² errors at any sizes, where they are known exactly."""
        return None

    def predicted_curves(
        self, sizes: Array, p: float = 2, operator: Operator = IDENTITY, *, largest: int = 1
    ) -> Array:
        """Shapes (shapes, sizes) that mathematics allows the error to take, each up to a factor.

        The least of their slopes on a window is the slope predicted there. They look at no
        measured error, and are NaN where they are not known. Up to the size `largest` they are
        followed whatever it costs. By default the one shape is the theorem's bound.
        """
        rate = self.rate(p, operator.order)
        return np.asarray([sizes**-rate.exponent * np.log(np.maximum(sizes, 2)) ** rate.kappa])

    def rate(self, p: float = 2, a: float = 0) -> Rate:
        """What is proved about the L^p error of an operator of order a."""
        target, norm = self.target, max(p, 2)
        gamma, beta = target.smoothness(norm), self.kernel.type(self.q)
        note = smoothness_note(target, norm)
        if reason := self._why_no_theorem(beta, gamma, a):
            return Rate(smoothness=gamma, kernel_type=beta, caveat=reason, note=note)
        rate = self._rate(beta, gamma, p, max(a, 0))
        irregular = self.kernel.doubt(target)
        if irregular or a < 0:
            rate = replace(rate, limit=NAN, limit_cause="")
        if (estimate := rougher_than_declared(target, norm)) is not None:
            rate = lowered(rate, self._rate(beta, estimate, p, max(a, 0)))
        finite = "a data-defined space is finite, so it has no asymptotic regime"
        return replace(
            rate,
            no_guarantee=irregular or (finite if target.space.finite else rate.no_guarantee),
            from_estimate=is_estimated(target, norm),
            note=note,
        )

    def _why_no_theorem(self, beta: float, gamma: float, a: float) -> str:
        if np.isnan(gamma):
            return "the target's smoothness is not declared, and no estimate of it has settled"
        if np.isnan(beta):
            return "the kernel's spectrum has not settled on a type β"
        if beta == np.inf:
            return "the kernel's spectrum falls too fast for a finite type β"
        if a >= (order := self.kernel.regularity(self.q).order):
            return f"the theorems need a < {order:g}, though the error exists"
        return "the theorems need γ > a" if gamma <= max(a, 0) else ""

    @abstractmethod
    def _rate(self, beta: float, gamma: float, p: float, a: float) -> Rate: ...

    @property
    def zonal(self) -> bool:
        return isinstance(self.kernel, ZonalKernel | DerivedKernel)

    def _sampling_rate(self, beta: float, gamma: float, a: float) -> Rate:
        rate = sampling_rate(self.q, beta, gamma, a, a * self.kernel.depends_on_mode)
        return replace(rate, theorem=self.kernel.theorem)

    def _cubature_rate(self, beta: float, gamma: float, a: float) -> Rate:
        rate, power = cubature_rate(self.q, beta, gamma, a), self.kernel.power
        theorem = "4.2" if power is not None and power % 1 else "4.1"
        if power is not None and a % 1 == 0:
            return replace(rate, theorem=theorem)
        scope = "the kernel ReLU^r" if power is None else "whole orders a"
        return replace(
            rate,
            theorem=f"beyond {theorem}",
            beyond_theorem=f"Theorem {theorem} is proved only for {scope}",
        )


class SpectralMethod(Method):
    """Discretises P = σ_N f = ∫ G(·, y) dν(y), choosing N without looking at any error."""

    def __init__(self, kernel: Kernel, target: Target) -> None:
        super().__init__(kernel, target)
        if not self.source.expandable:
            raise InadmissibleError(
                f"this method needs the target's expansion, and no transform is practical on "
                f"{target.space}; least-squares and greedy work in any dimension"
            )
        self.max_bandwidth = min(self.source.max_bandwidth, kernel.max_bandwidth(self.q))

    def _build_each(self, sizes: list[int], rng: np.random.Generator) -> Iterator[Approximant]:
        for size in sizes:
            bandwidth = self.bandwidth(size)
            polynomial = self.source.series.filtered(min(bandwidth, 2 * self.max_bandwidth))
            network = Network(
                self.kernel, *self.kernel.adopt(*self._discretise(polynomial, size, rng))
            )
            reason = ""
            if bandwidth > self.max_bandwidth:
                reason = f"the series resolve bandwidths only up to {self.max_bandwidth:.4g}"
            elif self._is_constant(polynomial):
                reason = "the best network of this size approximates only the target's mean"
            yield Approximant(network, bandwidth, self._expected_error(size), reason)

    def _is_constant(self, polynomial: Series) -> bool:
        """Or all but: the filter lets a trace of the first frequency through as soon as it can."""
        varying = np.sqrt(self.source.energy_from(self.source.series.frequencies[1]))
        return bool(np.linalg.norm(polynomial.coefficients[1:]) <= 0.01 * varying)

    def rate(self, p: float = 2, a: float = 0) -> Rate:
        rate = super().rate(p, a)
        if self.source is self.target:
            return rate
        reason = "on a box, the theorem bounds the error of the target's extension to a sphere"
        return replace(rate, no_guarantee=reason) if rate.theorem else rate

    def _biases(
        self, bandwidths: Array, p: float, operator: Operator, *, end: float, needed: float
    ) -> Array:
        """See `prediction.biases`. A factor on a box does not reach the extension."""
        operator = operator if self.source is self.target else without_factors(operator)
        return biases(self.source, bandwidths, p, operator, end=end, needed=needed)

    @abstractmethod
    def bandwidth(self, size: int) -> float:
        """N, for networks of at most `size` neurons."""

    @abstractmethod
    def _discretise(
        self, polynomial: Series, size: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Points y_j and weights that stand for the measure ν of this polynomial."""

    def _expected_error(self, size: int) -> float:
        return NAN
