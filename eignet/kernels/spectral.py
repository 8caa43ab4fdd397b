"""Kernels that can be inverted on polynomials."""

from abc import abstractmethod

import numpy as np

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.kernels.typed import TypedKernel
from eignet.series.base import Series
from eignet.spectral.measures import SignedMeasure
from eignet.targets.base import Target

_MOMENT_SAMPLES = 1 << 14


class SpectralKernel(TypedKernel):
    """A kernel that gives each polynomial P a measure ν with P = ∫ G(·, y) dν(y).

    The spectral methods discretise that measure. The argument `q` is the dimension of the space
    of x.
    """

    @abstractmethod
    def density(self, polynomial: Series) -> Series:
        """D_G P of (2.34), with which P = ∫ G(·, y) D_G P(y) dy."""

    @abstractmethod
    def mean_square(self, q: int, measure: SignedMeasure) -> float:
        """The mean of ‖G(·, y)‖₂² for y from |measure|."""

    def summed_measure(self, polynomial: Series, *, fine: bool) -> SignedMeasure:
        """The measure with the density D_G P: `fine` to draw from, coarse for its variation."""
        return self.density(polynomial).measure(fine=fine)

    def mode_measure(self, polynomial: Series) -> SignedMeasure:
        """The measure ν_G(P) of (2.37), which keeps the modes of P apart."""
        return self.density(polynomial).explicit().mode_measure()

    def max_bandwidth(self, q: int) -> float:
        """Past this the kernel's spectrum is cut off, or lost to rounding."""
        return np.inf

    def spectral_target(self, target: Target) -> Target:
        """The function whose expansion the spectral methods work on. By default, the target."""
        return target

    def adopt(self, points: Array, weights: Array) -> tuple[Array, Array]:
        """The centres and weights of the network, from the points and weights that stand for ν."""
        return points, weights


def require_spectrum(kernel: Kernel) -> SpectralKernel:
    """The same kernel. Raises `InadmissibleError` unless it is a `SpectralKernel`."""
    if not isinstance(kernel, SpectralKernel):
        raise InadmissibleError(
            f"this method needs the kernel's spectrum, which {type(kernel).__name__} does not "
            "give; least-squares and greedy work with any kernel"
        )
    return kernel


def typical_centers(measure: SignedMeasure) -> Array:
    """A fixed sample from |measure|, which gives the mean of ‖G(·, y)‖₂² to under 1%."""
    return measure.draw(_MOMENT_SAMPLES, np.random.default_rng(0))[0]
