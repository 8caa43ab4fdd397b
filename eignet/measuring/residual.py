"""The error of a network against its target."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.kernels.differentiable import require_bessel, require_derivatives
from eignet.kernels.spherical import SphericalKernel
from eignet.measuring.own_checks import OwnChecks
from eignet.measuring.split.estimate import SplitError, split_error
from eignet.measuring.suspects import latitudes_of, suspects
from eignet.measuring.tail import with_tail
from eignet.network import DrawnNetwork, Network
from eignet.operators import IDENTITY, Bessel, Derivative, Operator, without_factors
from eignet.probing.norms import (
    Measurement,
    check_exponent,
    find_peaks,
    held_out_norm,
    integral_norm,
)
from eignet.probing.probes import ROUNDS, Magnitudes, Tabulated, magnitudes_of, probes
from eignet.probing.search import Peaks
from eignet.spaces.sphere import Sphere
from eignet.targets.base import Target
from eignet.targets.own import OwnTarget

_GUIDED_FROM_DIM, _GUIDED_FROM_SIZE = 3, 1 << 13  # Below either, the network is cheap itself.


class _Truth:
    """U f, with the values that all networks' errors share."""

    def __init__(self, target: Target, operator: Operator) -> None:
        space, features = target.space, target.poles
        self.own: OwnChecks | None = None
        if isinstance(target, OwnTarget) and not space.finite:
            self.own, features = OwnChecks(target, operator), target.scan.features
        self.values = Tabulated(space, operator(target), features)


@lru_cache(maxsize=1)  # A target can hold a gigabyte, and a sweep takes them one at a time.
def _truths(target: Target) -> Callable[[Operator], _Truth]:
    return lru_cache(maxsize=16)(lambda operator: _Truth(target, operator))


def check_measurable(kernel: Kernel, target: Target, p: float, operator: Operator) -> None:
    """Raise `InadmissibleError` if the kernel lacks the operator, or it or the target is too rough.

    An estimate of smoothness refuses nothing: a missing derivative shows when it is measured.
    """
    check_exponent(p)
    space, order = target.space, operator.order
    if order == 0:
        return
    bessel = isinstance(without_factors(operator), Bessel)
    kernel = require_bessel(kernel) if bessel else require_derivatives(kernel)
    if order > 0:
        # A smaller p would allow higher orders, but their variance could not be measured.
        exponent = max(p, 2)
        regularity = kernel.regularity(space.dim)
        limit = regularity.order + regularity.codimension / exponent
        if order >= limit:
            raise InadmissibleError(
                f"the kernel is too rough: in L^{p:g} its networks need a < {limit:g}"
            )
        known = target.declared if isinstance(target, OwnTarget) else target.smoothness(exponent)
        if known is not None and order >= known:
            raise InadmissibleError(f"the target is too rough: it needs a < {known:.3g}")
    kernel.check_order(order, bessel=bessel)
    target.check_order(order, bessel=bessel)
    if bessel and isinstance(space, Sphere) and space.dim > 6 and p > 2:
        raise InadmissibleError(
            "past q = 6, (I − Δ)^(a/2) is lost to rounding near the poles, so it needs p ≤ 2"
        )


class Residual:
    """U(f − network) for an operator U. Its norms share their evaluations of the network.

    `bandwidth` is that of the method, if it has one, and tells how finely to search.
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

    @cached_property
    def _network_at(self) -> Function:
        return self._operator(self._network)

    @cached_property
    def _truth(self) -> _Truth:
        return _truths(self._target)(self._operator)

    def __call__(self, x: Array) -> Array:
        return self._truth.values.function(x) - self._network_at(x)

    @cached_property
    def _magnitudes(self) -> Magnitudes:
        return Magnitudes(self._truth.values, self._network_at)

    @cached_property
    def _magnitudes_in_parts(self) -> Magnitudes:
        """For a measurement that evaluates the network too seldom to need it in memory."""
        if not isinstance(self._network, DrawnNetwork):
            return self._magnitudes
        return Magnitudes(self._truth.values, self._network.in_parts(self._operator))

    @cached_property
    def _split(self) -> SplitError | None:
        if not isinstance(self._operator, Derivative | Bessel):
            return None
        return split_error(self._network, self._target, self._operator, self._truth.values)

    @cached_property
    def _guide(self) -> Magnitudes | None:
        """Nearly the same magnitudes at far less cost, for a large network without spikes."""
        kernel, dim = self._network.kernel, self._target.space.dim
        has_kinks = isinstance(kernel, SphericalKernel) and kernel.power is not None
        is_costly = dim >= _GUIDED_FROM_DIM and len(self._network) >= _GUIDED_FROM_SIZE
        if not (has_kinks and is_costly and self._split):
            return None
        return Magnitudes(self._truth.values, self._split.guide) if self._split.guide else None

    @cached_property
    def _peaks(self) -> Peaks:
        network = self._network
        if isinstance(network, DrawnNetwork) and not network.can_be_held:
            network = next(network.parts())
        places, budget = suspects(network, self._target.space)
        size = len(self._network)
        return find_peaks(self._magnitudes, self._bandwidth, size, budget, places, self._guide)

    def norm(self, p: float = 2) -> Measurement:
        """The L^p norm. For p = ∞ it is a lower bound."""
        target = self._target
        check_measurable(self._network.kernel, target, p, self._operator)
        found = self._split.norm if p == 2 and self._split else self._sampled_norm(p)
        if not np.isfinite(found.value):
            raise FloatingPointError("the network or the target is not finite at a test point")
        found = found._replace(unresolved=self._why_unresolved(found.value, p) or found.unresolved)
        return with_tail(found, target, self._operator, p)

    def _sampled_norm(self, p: float) -> Measurement:
        target, space, size = self._target, self._target.space, len(self._network)
        if space.finite:
            return held_out_norm(self._magnitudes, p)
        if p == np.inf:
            return Measurement(float(self._peaks.heights.max()))
        patches = 0 if target.probed_evenly else min(self._bandwidth**space.dim, size)
        if patches and space.dim == 1 and size <= 2048:
            patches = 1 << 16  # On a line these points are cheap, and give four digits.
        if checks := self._truth.own:
            rounds = 1 if checks.why_unmeasurable(p) else ROUNDS
            return integral_norm(
                self._magnitudes, p, self._peaks, max(patches, checks.patches), rounds
            )
        if p > 2:
            return integral_norm(self._magnitudes, p, self._peaks, patches)
        # A built-in target hides no feature, and up to p = 2 the network's own peaks weigh little.
        may_be_a_rule = space == Sphere(2) and not isinstance(self._network, DrawnNetwork)
        latitudes = latitudes_of(self._network) if p == 2 and may_be_a_rule else None
        return integral_norm(self._magnitudes_in_parts, p, None, patches, latitudes=latitudes)

    def _why_unresolved(self, value: float, p: float) -> str:
        """Why even a well-sampled figure would be no evidence of a rate."""
        network, target, order = self._network, self._target, self._operator.order
        exact = magnitudes_of(self._truth.values.at_probes(0))
        scale = exact.max() if p == np.inf else probes(target.space, 0).weights @ exact
        if value < 1e-14 * network.total_variation + 1e-12 * scale:
            return "the error is at the level of rounding"
        if order > 0:
            regularity = require_derivatives(network.kernel).regularity(target.space.dim)
            if (order - regularity.order) * p > 0.75 * regularity.codimension:
                return "the neurons' derivatives are too singular for points to measure their norm"
        checks = self._truth.own
        return checks.why_unresolved(value, p, self._magnitudes, self._peaks) if checks else ""


def error(
    target: Target, network: Network, p: float = 2, operator: Operator = IDENTITY
) -> Measurement:
    """‖U(f − network)‖_p, at points that played no part in building the network."""
    return Residual(target, network, operator).norm(p)
