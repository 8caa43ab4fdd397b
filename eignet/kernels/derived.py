"""Kernels whose neurons are made from those of a zonal kernel."""

from abc import abstractmethod
from typing import Any

from eignet.arrays import Array, Function
from eignet.kernels.differentiable import Regularity
from eignet.kernels.spherical import SphericalKernel
from eignet.kernels.zonal import ZonalKernel
from eignet.series.base import Series
from eignet.spectral.measures import SignedMeasure
from eignet.targets.base import Parity, Target


class DerivedKernel(SphericalKernel):
    """Has the spectrum of `inner`, and networks that can be rewritten as networks of `inner`."""

    def __init__(self, inner: ZonalKernel) -> None:
        self.inner = inner

    @abstractmethod
    def plain(self, centers: Array, weights: Array) -> tuple[Array, Array]:
        """The centres and weights of the same network of `inner`."""

    @property
    def theorem(self) -> str:
        return self.inner.theorem

    @property
    def parity(self) -> Parity:
        return self.inner.parity

    @property
    def power(self) -> float | None:
        return self.inner.power

    def type(self, q: int) -> float:
        return self.inner.type(q)

    def regularity(self, q: int) -> Regularity:
        return self.inner.regularity(q)

    def max_bandwidth(self, q: int) -> float:
        return self.inner.max_bandwidth(q)

    def check(self, target: Target) -> None:
        self.inner.check(target)

    def check_order(self, order: float, *, bessel: bool) -> None:
        self.inner.check_order(order, bessel=bessel)

    def no_guarantee(self, target: Target) -> str:
        return self.inner.no_guarantee(target)

    def synthesis(self, centers: Array, weights: Array) -> Function:
        return self.inner.synthesis(*self.plain(centers, weights))

    def derivative(self, centers: Array, weights: Array, order: int) -> Function:
        return self.inner.derivative(*self.plain(centers, weights), order)

    def bessel(self, centers: Array, weights: Array, order: float) -> Function:
        return self.inner.bessel(*self.plain(centers, weights), order)

    def spikes(self, centers: Array, weights: Array) -> Array | None:
        return self.inner.spikes(*self.plain(centers, weights))

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        """The arrays of the network of `inner`, so that one formula serves every zonal export."""
        centers, weights = self.plain(centers, weights)
        return {"weights": weights, **self.inner.arrays(centers, weights)}

    def density(self, polynomial: Series) -> Series:
        return self.inner.density(polynomial)

    def mean_square(self, q: int, measure: SignedMeasure) -> float:
        return self.inner.mean_square(q, measure)
