"""Kernels that the theorems can speak of."""

from abc import abstractmethod

from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.targets.base import Target

NO_TYPE = "the kernel declares no type β, which the theorems need"


class TypedKernel(Kernel):
    """An eignet kernel of a type β (Definition 2.5), for which `Method.rate` has an exponent."""

    @abstractmethod
    def type(self, q: int) -> float:
        """The exponent β of (2.32), on a space of dimension q. NaN if it is not known."""

    @property
    def theorem(self) -> str:
        """The form of Theorem 3.2 that covers its i.i.d. networks."""
        return "3.2"

    def no_guarantee(self, target: Target) -> str:
        """Why its `type` may not describe what it does to this target, if so."""
        return ""


def require_type(kernel: Kernel) -> TypedKernel:
    """The same kernel. Raises `InadmissibleError` unless it is a `TypedKernel`."""
    if not isinstance(kernel, TypedKernel):
        raise InadmissibleError(NO_TYPE)
    return kernel
