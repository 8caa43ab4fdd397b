"""Kernels whose neurons span finitely many dimensions."""

from abc import abstractmethod

from eignet.kernels.base import Kernel, Vectors
from eignet.targets.base import Target


class FiniteRankKernel(Kernel):
    """A kernel of finite rank. A fit of more neurons than half that rank is unresolved."""

    @property
    @abstractmethod
    def rank(self) -> float:
        """The dimension of the span of its neurons."""

    def exact_vectors(self, target: Target) -> Vectors | None:
        """The target and the neurons in an orthonormal basis, if known, to fit without points."""
        return None
