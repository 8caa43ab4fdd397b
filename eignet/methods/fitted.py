"""What the methods that fit their weights to samples share."""

from dataclasses import replace

from eignet.arrays import Array
from eignet.kernels.finite_rank import FiniteRankKernel
from eignet.methods.base import Approximant, Method
from eignet.network import Network
from eignet.theory import Rate


class FittedMethod(Method):
    """Needs only the target's values, which it takes from a `Training` that checks its fits.

    It works with any `Kernel`. A subclass defines `approximants`, and yields `make_approximant`.
    The theorems say what some network achieves, not these.
    """

    def make_approximant(self, centers: Array, weights: Array, unresolved: str = "") -> Approximant:
        """The fitted network, with why its error is no evidence of a rate, if so."""
        if isinstance(self.kernel, FiniteRankKernel) and len(centers) > self.kernel.rank / 2:
            unresolved = f"M passes half the kernel's rank, {self.kernel.rank:g}"
        return Approximant(Network(self.kernel, centers, weights), unresolved=unresolved)

    def proved_rate(self, beta: float, gamma: float, p: float, a: float) -> Rate:
        rate = (self.cubature_rate if self.zonal else self.sampling_rate)(beta, gamma, a)
        reason = "the theorem says that such networks exist, not that this method finds them"
        return replace(rate, no_guarantee=reason)
