"""Kernels whose neurons sit at points of a sphere."""

from eignet.arrays import Array
from eignet.kernels.differentiable import BesselKernel
from eignet.kernels.spectral import SpectralKernel


class SphericalKernel(SpectralKernel, BesselKernel):
    """A zonal kernel G(x·y), or one made from it. The cubatures of Section 4 need one."""

    @property
    def power(self) -> float | None:
        """The r of a kernel that is G_r(x·y), and None for any other."""
        return None

    def nodes(self, centers: Array) -> Array:
        """The points y of the sphere at which the neurons with these centres sit."""
        return centers

    def spikes(self, centers: Array, weights: Array) -> Array | None:
        """Points x at which the network has sharp spikes, if its neurons have any."""
        return None
