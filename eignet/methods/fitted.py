"""What the methods that fit their weights to samples share."""

from dataclasses import replace

from eignet.arrays import Array
from eignet.methods.base import Approximant, Method
from eignet.network import Network
from eignet.theory import Rate


class FittedMethod(Method):
    """Needs only the target's values, which it takes from a `Training` that checks its fits.

    The theorems say what some network achieves, not these.
    """

    def _approximant(self, centers: Array, weights: Array, unresolved: str = "") -> Approximant:
        if len(centers) > self.kernel.rank / 2:
            unresolved = f"M passes half the kernel's rank, {self.kernel.rank:g}"
        return Approximant(Network(self.kernel, centers, weights), unresolved=unresolved)

    def _rate(self, beta: float, gamma: float, p: float, a: float) -> Rate:
        rate = (self._cubature_rate if self.zonal else self._sampling_rate)(beta, gamma, a)
        reason = "the theorem says that such networks exist, not that this method finds them"
        return replace(rate, no_guarantee=reason)
