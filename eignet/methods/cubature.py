"""What the methods of Theorems 4.1 and 4.2 share: a grid with k steps to a side."""

import contextlib
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.kernels.spherical import SphericalKernel
from eignet.methods.prediction import blends, ratios_to_l2, sums_under
from eignet.methods.spectral import SpectralMethod
from eignet.operators import IDENTITY, Operator
from eignet.series.base import Series
from eignet.spectral.gegenbauer import degree_frequencies
from eignet.targets.base import Target
from eignet.theory import Rate

_NOISE_MARGIN = 100
"""The theorem gives no constant for the noise term; it lies within this factor of ours."""

_SCALE_BANDWIDTH = 32
"""The constant c of a kernel's spectrum, c·λ^−β, is read near this frequency."""


class Cubature(SpectralMethod):
    """A method on a grid, which comes only in certain sizes. It takes the largest that fits."""

    kernel: SphericalKernel

    degrees_a_step: float
    """The bandwidth is the frequency of the degree `degrees_a_step`·k."""

    def __init__(self, kernel: Kernel, target: Target) -> None:
        super().__init__(kernel, target)
        if not self.zonal:
            raise InadmissibleError("this method needs a zonal kernel on a sphere")
        # The error lives at the nodes' own frequency, which the kernel must reach as well.
        self.max_bandwidth = min(self.max_bandwidth, 0.6 * self.kernel.max_bandwidth(self.q))

    @abstractmethod
    def neurons(self, steps: int) -> int:
        """The size of the network with k = `steps`."""

    def steps(self, size: int) -> int:
        """The largest k that fits, found bit by bit, since `bisect` stops at 2^63."""
        steps = 0
        for bit in reversed(range(int(size).bit_length())):
            if self.neurons(steps + (1 << bit)) <= size:
                steps += 1 << bit
        return steps

    def check_size(self, size: int) -> None:
        super().check_size(size)
        if self.steps(size) < 2:
            raise InadmissibleError(
                f"too small for the dimension: q = {self.q} needs M ≥ {self.neurons(2):,}"
            )

    def bandwidth(self, size: int) -> float:
        return float(degree_frequencies(self.q, self.degrees_a_step * self.steps(size)))

    def largest_size(self) -> int:
        for size in (self.max_size >> n for n in range(self.max_size.bit_length())):
            with contextlib.suppress(InadmissibleError):
                self.check_size(size)
                if self.bandwidth(size) <= self.max_bandwidth:
                    return size
        return 1

    def proved_rate(self, beta: float, gamma: float, p: float, a: float) -> Rate:
        rate = self.cubature_rate(beta, gamma, a)
        sharp = self.source.homogeneous or gamma > beta
        return replace(rate, limit=rate.exponent) if sharp else rate

    def predicted_curves(
        self, sizes: Array, p: float = 2, operator: Operator = IDENTITY, *, largest: int = 1
    ) -> Array:
        """The bias, and the noise ‖D‖₂ N^(a−β); past p = 2, the noise times √log M.

        Unless the target is equally rough everywhere, D may peak, and its L^p norm takes over.
        """
        source, bandwidths = self.source, self._ruled_bandwidths(sizes)
        noise = self._noise_constant * bandwidths ** (max(operator.order, 0) - self._beta)
        peaked = p > 2 and not source.homogeneous
        noise *= self._norms(self.kernel.density, self._beta, sizes, p if peaked else 2, largest)
        if p > 2:
            noise *= np.log(np.maximum(sizes, 2)) ** (0.5 - 1 / p)
        end, needed = self.max_bandwidth, self._needed_bandwidth(largest)
        bias = self.biases(bandwidths, p, operator, end=end, needed=needed)
        return np.array(blends(bias, noise, _NOISE_MARGIN))

    def _ruled_bandwidths(self, sizes: Array) -> Array:
        """The bandwidth at each size, by the documented rule.

        It does not call `bandwidth`, so that a method which strays from the rule shows.
        NaN where there is no network, and past the series of a target that is no power law.
        """
        steps = np.array([self.steps(int(size)) for size in sizes], dtype=np.float64)
        bandwidths = degree_frequencies(self.q, self.degrees_a_step * steps)
        followed = self.source.homogeneous | (bandwidths <= self.max_bandwidth)
        return np.where(followed & (steps >= 2), bandwidths, np.nan)

    def _needed_bandwidth(self, largest: int) -> float:
        return float(degree_frequencies(self.q, self.degrees_a_step * self.steps(largest)))

    def _norms(
        self,
        sharpen: Callable[[Series], Series],
        order: float,
        sizes: Array,
        p: float,
        largest: int,
    ) -> Array:
        """At each size, the L^p norm of σ_N f under an operator `sharpen` of this order."""
        source, bandwidths, end = self.source, self._ruled_bandwidths(sizes), self.max_bandwidth

        def sharpened(bandwidth: float) -> Series:
            return sharpen(source.series.filtered(bandwidth))

        growth = 2 * (order - source.smoothness())
        in_l2 = np.sqrt(sums_under(lambda n: sharpened(n).energy, bandwidths, end, growth))
        if p == 2:
            return in_l2
        needed = self._needed_bandwidth(largest)
        return in_l2 * ratios_to_l2(sharpened, source, bandwidths, p, end=end, needed=needed)

    @property
    def _beta(self) -> float:
        return self.kernel.type(self.q)

    @property
    def _noise_constant(self) -> float:
        """The c of the kernel's spectrum, c·λ^−β."""
        low = self.source.series.filtered(min(_SCALE_BANDWIDTH, self.max_bandwidth))
        inverse = np.abs(
            self.kernel.density(low.having(np.ones_like(low.coefficients))).coefficients
        )
        return float(low.frequencies[inverse.argmax()] ** self._beta / inverse.max())
