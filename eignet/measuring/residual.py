"""The error of a network against its target."""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.measuring.norms import Measurement, integral_norm, probes, sizes_of, sup_norm
from eignet.measuring.tail import with_tail
from eignet.network import Network
from eignet.operators import IDENTITY, Bessel, Multiplication, Operator
from eignet.spaces.sphere import Sphere
from eignet.targets.base import Target


class _Truth:
    """U f, and its values at each round's probes."""

    def __init__(self, target: Target, operator: Operator) -> None:
        # No reference back to self, or a finished target would wait for the cycle collector.
        self.function = function = operator(target)
        self.probed = cache(lambda stage: function(probes(target.space, stage).points))


@lru_cache(maxsize=1)  # A target can hold a gigabyte, and a sweep takes them one at a time.
def _truths(target: Target) -> Callable[[Operator], _Truth]:
    return lru_cache(maxsize=16)(lambda operator: _Truth(target, operator))


def check_measurable(kernel: Kernel, target: Target, p: float, operator: Operator) -> None:
    """Raise `InadmissibleError` if the kernel or the target is too rough for this error."""
    if not p >= 1:
        raise InadmissibleError(f"norms need 1 ≤ p ≤ inf, not p = {p:g}")
    space, order = target.space, operator.order
    if order > 0:
        # A smaller p would allow higher orders, but their variance could not be measured.
        exponent = max(p, 2)
        regularity = kernel.regularity(space.dim)
        limit = regularity.order + regularity.codimension / exponent
        if order >= limit:
            raise InadmissibleError(
                f"the kernel is too rough: in L^{p:g} its networks need a < {limit:g}"
            )
        if order >= (smoothness := target.smoothness(exponent)):
            raise InadmissibleError(f"the target is too rough: it needs a < {smoothness:.3g}")
    inner = operator.after if isinstance(operator, Multiplication) else operator
    bessel = isinstance(inner, Bessel)
    if order:
        kernel.check_order(order, bessel=bessel)
        target.check_order(order, bessel=bessel)
    if order and bessel and isinstance(space, Sphere) and space.dim > 6 and p > 2:
        raise InadmissibleError(
            "past q = 6, (I − Δ)^(a/2) is lost to rounding near the poles, so it needs p ≤ 2"
        )


class Residual:
    """U(f − network) for an operator U. Its norms share their evaluations of the network.

    `bandwidth` is that of the construction, if it has one, and tells how finely to search.
    """

    def __init__(
        self,
        target: Target,
        network: Network,
        operator: Operator = IDENTITY,
        bandwidth: float = float("nan"),
    ) -> None:
        self._target, self._network, self._operator = target, network, operator
        self._bandwidth = bandwidth if bandwidth > 0 else len(network) ** (1 / target.space.dim)
        self._sizes: dict[int, Array] = {}

    @cached_property
    def _network_at(self) -> Function:
        return self._operator(self._network)

    @cached_property
    def _truth(self) -> _Truth:
        return _truths(self._target)(self._operator)

    def __call__(self, x: Array) -> Array:
        return self._truth.function(x) - self._network_at(x)

    def _sizes_at(self, stage: int) -> Array:
        if stage not in self._sizes:
            values = self._network_at(probes(self._target.space, stage).points)
            self._sizes[stage] = sizes_of(self._truth.probed(stage) - values)
        return self._sizes[stage]

    def norm(self, p: float = 2) -> Measurement:
        """The L^p norm. For p = ∞ it is a lower bound."""
        network, target, space = self._network, self._target, self._target.space
        check_measurable(network.kernel, target, p, self._operator)
        if p == np.inf:
            suspects = network.kernel.peaks(network.centers, network.weights)
            found = sup_norm(space, self, self._sizes_at(0), suspects, self._bandwidth)
        else:
            patches = 0 if target.probed_evenly else min(self._bandwidth**space.dim, len(network))
            if patches and space.dim == 1 and len(network) <= 2048:
                patches = 1 << 16  # On a line these points are cheap, and give four digits.
            found = integral_norm(space, self._sizes_at, p, patches)
        if not np.isfinite(found.value):
            raise FloatingPointError("the network or the target is not finite at a test point")
        found = found._replace(unresolved=self._doubt(found.value, p) or found.unresolved)
        return with_tail(found, target, self._operator, p, self._bandwidth)

    def _doubt(self, value: float, p: float) -> str:
        """Why even a well-sampled figure would be no evidence of a rate."""
        network, target, order = self._network, self._target, self._operator.order
        exact = sizes_of(self._truth.probed(0))
        scale = exact.max() if p == np.inf else probes(target.space, 0).weights @ exact
        if value < 1e-14 * network.total_variation + 1e-12 * scale:
            return "the error is at the level of rounding"
        regularity = network.kernel.regularity(target.space.dim)
        if order > 0 and (order - regularity.order) * p > 0.75 * regularity.codimension:
            return "the neurons' derivatives are too singular for points to measure their norm"
        return ""


def error(
    target: Target, network: Network, p: float = 2, operator: Operator = IDENTITY
) -> Measurement:
    """‖U(f − network)‖_p, at points that played no part in building the network."""
    return Residual(target, network, operator).norm(p)
