"""What can spoil an error against a user's function: its noise, and its gradient by differences."""

from dataclasses import dataclass

import numpy as np

from eignet.arrays import Function
from eignet.operators import Derivative, Operator, without_factors
from eignet.probing.norms import TOLERANCE, relative_change
from eignet.probing.probes import FIRST_ROUND, ROUNDS, Magnitudes, Tabulated, magnitudes_of, probes
from eignet.probing.search import Peaks
from eignet.spaces.box import Box
from eignet.targets.own import OwnTarget

_KINK_MARGIN = 0.2  # A kink's exponent, 1, is estimated to better than this.
_PATCHES_A_LAYER = 8  # At four points a patch, 32 fall in the layer.


@dataclass(frozen=True)
class _StandIn:
    """An operand whose derivatives are all this function, so only an operator's factors act."""

    function: Function

    def derivative(self, order: int) -> Function:
        return self.function

    def bessel(self, order: float) -> Function:
        return self.function


class OwnChecks:
    """The checks on the errors U(f − network) of one own target f and one operator U."""

    def __init__(self, target: OwnTarget, operator: Operator) -> None:
        space, noise = target.space, target.value_noise
        self._dim, self._scan, self._noise = space.dim, target.scan, noise.level
        self._finer: Tabulated | None = None
        self.patches = 0.0
        """The `patches` of `integral_norm`: so many that no layer of the gradient is missed."""
        if without_factors(operator) == Derivative(1):
            finer = space.gradient(target, noise.step / 4)
            self._finer = Tabulated(space, operator(_StandIn(finer)))
            step = noise.step * (space.width if isinstance(space, Box) else 1)
            self._noise *= np.sqrt(space.dim / 2) / step
            if space.dim > 1:  # On a line a layer is a peak, and gets points of its own.
                self.patches = _PATCHES_A_LAYER / self._scan.thinnest_layer
        points, weights = probes(space, 0)
        factors = operator(_StandIn(lambda x: np.ones(len(x))))(points)
        self._noise *= float(weights @ magnitudes_of(factors))

    def why_unmeasurable(self, p: float) -> str:
        """Why no number of points would measure an error in L^p, if so."""
        if self._finer is None:
            return ""
        # About a set of codimension c, distance^α has a gradient in L^p for (1 − α) p < c. Near
        # that limit, much of its norm is closer to the set than any step.
        exponents = {self._dim: self._scan.point_exponent, 1: self._scan.surface_exponent}
        if any(1 - alpha > max(0.75 * c / p, _KINK_MARGIN) for c, alpha in exponents.items()):
            return f"the target has a jump or a cusp, so its gradient in L^{p:g} cannot be measured"
        if 4 * self.patches > FIRST_ROUND << (ROUNDS - 1):
            return "the target has a layer that is too thin for points to measure its gradient"
        return ""

    def why_unresolved(self, value: float, p: float, magnitudes: Magnitudes, peaks: Peaks) -> str:
        """Why `value`, the L^p norm of `magnitudes`, is not to be trusted, if so."""
        if reason := self.why_unmeasurable(p):
            return reason
        # Noise adds to a mean in quadrature, but to a maximum directly, and at its largest.
        if value < (32 if p == np.inf else 5) * self._noise:
            noisy = "values" if self._finer is None else "differences"
            return f"the error is at the level of the noise in the target's {noisy}"
        if self._finer is None or not value:
            return ""
        change = relative_change(magnitudes, magnitudes.against(self._finer), p, peaks)
        if change > (TOLERANCE if p == np.inf else TOLERANCE / 2):
            return "the error changes with the step of the differences for the target's gradient"
        return ""
