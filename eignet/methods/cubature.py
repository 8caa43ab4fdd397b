"""What the constructions of Theorems 4.1 and 4.2 share: a grid with k steps to a side."""

import bisect
from abc import abstractmethod
from dataclasses import replace

from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.methods.base import SpectralMethod
from eignet.spectral.gegenbauer import degree_frequencies
from eignet.targets.base import Target
from eignet.theory import Rate


class Cubature(SpectralMethod):
    """Comes only in certain sizes, and takes the largest that fits."""

    degrees_a_step: float
    """The bandwidth is the frequency of the degree `degrees_a_step`·k."""

    def __init__(self, kernel: Kernel, target: Target) -> None:
        super().__init__(kernel, target)
        if not self.zonal:
            raise InadmissibleError("this method needs a zonal kernel on a sphere")
        # The error lives at the nodes' own frequency, which the kernel must reach as well.
        self.max_bandwidth = min(self.max_bandwidth, 0.6 * kernel.max_bandwidth(self.q))

    @abstractmethod
    def neurons(self, steps: int) -> int:
        """The size of the network with k = `steps`."""

    def steps(self, size: int) -> int:
        return bisect.bisect_right(range(1, size + 1), size, key=self.neurons)

    def check_size(self, size: int) -> None:
        super().check_size(size)
        if self.steps(size) < 2:
            raise InadmissibleError(
                f"too small for the dimension: q = {self.q} needs M ≥ {self.neurons(2):,}"
            )

    def bandwidth(self, size: int) -> float:
        return float(degree_frequencies(self.q, self.degrees_a_step * self.steps(size)))

    def _rate(self, beta: float, gamma: float, p: float, a: float) -> Rate:
        rate = self._cubature_rate(beta, gamma, a)
        sharp = p <= 2 and (self.source.homogeneous or gamma > beta)
        return replace(rate, limit=rate.exponent) if sharp else rate
