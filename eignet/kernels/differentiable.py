"""Kernels whose networks can be put under operators."""

from abc import abstractmethod
from typing import NamedTuple

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel


class Regularity(NamedTuple):
    """G(·, y) is like distance^order near a set of this codimension, and smooth elsewhere.

    So derivatives of order a are in L^p for a < order + codimension/p. A kernel that is smooth
    everywhere has an infinite order.
    """

    order: float
    codimension: float


class DifferentiableKernel(Kernel):
    """A kernel whose networks have errors under `Derivative`."""

    @abstractmethod
    def derivative(self, centers: Array, weights: Array, order: int) -> Function:
        """Δ^k of the network for the order 2k, and the gradient of that for 2k + 1."""

    @abstractmethod
    def regularity(self, q: int) -> Regularity:
        """How rough a neuron is, on a space of dimension q."""

    def check_order(self, order: float, *, bessel: bool) -> None:
        """Raise `InadmissibleError` for an operator that exists, but that cannot be computed."""


class BesselKernel(DifferentiableKernel):
    """A kernel whose networks have errors under `Bessel` too, whose order is any real number."""

    @abstractmethod
    def bessel(self, centers: Array, weights: Array, order: float) -> Function:
        """(I − Δ)^(order/2) of the network."""


def require_derivatives(kernel: Kernel) -> DifferentiableKernel:
    """The same kernel. Raises `InadmissibleError` unless it is a `DifferentiableKernel`."""
    if not isinstance(kernel, DifferentiableKernel):
        raise InadmissibleError(
            f"the kernel {type(kernel).__name__} gives no derivatives, so its errors have only "
            "the order a = 0; an eignet.DifferentiableKernel gives them"
        )
    return kernel


def require_bessel(kernel: Kernel) -> BesselKernel:
    """The same kernel. Raises `InadmissibleError` unless it is a `BesselKernel`."""
    if not isinstance(kernel, BesselKernel):
        raise InadmissibleError(
            f"the kernel {type(kernel).__name__} does not give (I − Δ)^(a/2) of its networks; "
            "an eignet.BesselKernel does"
        )
    return kernel
