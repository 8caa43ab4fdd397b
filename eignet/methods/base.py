"""The interface of methods."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eignet import theory
from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.kernels.differentiable import DifferentiableKernel
from eignet.kernels.spectral import SpectralKernel
from eignet.kernels.spherical import SphericalKernel
from eignet.kernels.typed import NO_TYPE, TypedKernel, require_type
from eignet.methods.declarations import (
    is_estimated,
    lowered,
    rougher_than_declared,
    smoothness_note,
)
from eignet.network import MOST_HELD, Network
from eignet.operators import IDENTITY, Operator
from eignet.targets.base import Target
from eignet.theory import NAN, Rate

Seed = np.random.Generator | int


@dataclass(frozen=True)
class Approximant:
    """A network, and what its method knows without measuring it."""

    network: Network
    bandwidth: float = NAN
    expected_error: float = NAN
    """The root mean square of the L² error over all seeds, for i.i.d. methods."""
    unresolved: str = ""
    """Why its error says nothing about the rate, if so."""

    @property
    def total_variation(self) -> float:
        """Σ|weights| of the network."""
        return self.network.total_variation


class Method(ABC):
    """Builds networks of one kernel for one target, keeping what seeds and sizes share.

    A subclass needs only `approximants`. It defines `proved_rate` if a theorem covers it.
    """

    nested = False
    """Whether a larger network continues a smaller one with the same seed."""

    max_size = MOST_HELD
    """The most neurons that may be asked for."""

    def __init__(self, kernel: Kernel, target: Target) -> None:
        kernel.check(target)
        self.kernel, self.target = kernel, target
        self.source = target
        """The function whose expansion is worked on: on a box, the target's extension."""
        if isinstance(kernel, SpectralKernel):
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
        return self.approximants([int(size) for size in sizes], np.random.default_rng(seed))

    @abstractmethod
    def approximants(self, sizes: list[int], rng: np.random.Generator) -> Iterator[Approximant]:
        """Yield one network for each of the rising `sizes`, drawing only from `rng`."""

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
        kernel, target, norm = self.kernel, self.target, max(p, 2)
        gamma, note = target.smoothness(norm), smoothness_note(target, norm)
        if not isinstance(kernel, TypedKernel):
            return Rate(smoothness=gamma, caveat=NO_TYPE, note=note)
        beta = kernel.type(self.q)
        if caveat := self._why_no_theorem(beta, gamma, a):
            return Rate(smoothness=gamma, kernel_type=beta, caveat=caveat, note=note)
        if not isinstance(rate := self.proved_rate(beta, gamma, p, max(a, 0)), Rate):
            raise TypeError(f"`proved_rate` must return an eignet.Rate, not {rate!r:.60}")
        if np.isnan(rate.exponent):
            return replace(rate, note=note)
        irregular = kernel.no_guarantee(target)
        if irregular or a < 0:
            rate = replace(rate, limit=NAN, limit_cause="")
        if (estimate := rougher_than_declared(target, norm)) is not None:
            rate = lowered(rate, self.proved_rate(beta, estimate, p, max(a, 0)))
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
        if isinstance(self.kernel, DifferentiableKernel):
            if a >= (order := self.kernel.regularity(self.q).order):
                return f"the theorems need a < {order:g}, though the error exists"
        elif a != 0:
            return "the kernel gives no derivatives, so only the order a = 0 has a rate"
        return "the theorems need γ > a" if gamma <= max(a, 0) else ""

    def proved_rate(self, beta: float, gamma: float, p: float, a: float) -> Rate:
        """The theorem that covers this method, in L^p under an operator of order a ≥ 0.

        `rate` calls it only for a kernel of a finite type `beta` and a target of a known
        smoothness `gamma`. It may return `sampling_rate` or `cubature_rate`. By default there is
        no theorem.
        """
        return Rate(smoothness=gamma, kernel_type=beta, caveat="this method declares no theorem")

    @property
    def zonal(self) -> bool:
        """Whether the kernel is zonal on a sphere, or is made from one that is."""
        return isinstance(self.kernel, SphericalKernel)

    def sampling_rate(self, beta: float, gamma: float, a: float) -> Rate:
        """The rate of Theorem 3.2, under the number of its form for this kernel."""
        growth = a if self.kernel.depends_on_mode else 0
        rate = theory.sampling_rate(self.q, beta, gamma, a, growth)
        return replace(rate, theorem=require_type(self.kernel).theorem)

    def cubature_rate(self, beta: float, gamma: float, a: float) -> Rate:
        """The rate of Theorem 4.1 or 4.2, marked where it goes beyond their hypotheses."""
        rate = theory.cubature_rate(self.q, beta, gamma, a)
        power = self.kernel.power if isinstance(self.kernel, SphericalKernel) else None
        theorem = "4.2" if power is not None and power % 1 else "4.1"
        if power is not None and a % 1 == 0:
            return replace(rate, theorem=theorem)
        scope = "the kernel ReLU^r" if power is None else "whole orders a"
        return replace(
            rate,
            theorem=f"beyond {theorem}",
            beyond_theorem=f"Theorem {theorem} is proved only for {scope}",
        )
