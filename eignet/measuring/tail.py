"""Adds to a measured error the tail of the target's series, which its values lack.

The tail is orthogonal to the rest of the target and owes nothing to the network, so it enters the
residual as independent noise of a known variance. It sums many modes, so it is nearly Gaussian.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from eignet.operators import Derivative, Multiplication, Operator, without_factors
from eignet.probing.norms import Measurement, norm
from eignet.spaces.base import Space
from eignet.targets.base import Target

_MODEL_ERROR = 0.15
"""For p ≠ 2, the share of the correction by which it may differ from that of a long series."""

_ALLOWED, _ALLOWED_IN_SUP_NORM = 0.05, 0.1
"""An error is unresolved if the correction leaves it uncertain by more than this share."""


def with_tail(found: Measurement, target: Target, operator: Operator, p: float) -> Measurement:
    """The L^p norm of U(f − network) for the whole series f, given that for its computed part."""
    tail = target.omitted_tail
    if tail is None:
        return found
    factors = Measurement(1.0, 0.0)
    if isinstance(operator, Multiplication):
        factors = _norm_of_factors(target.space, operator, p)
    components = tail.dim if _is_gradient(operator) else 1
    deviation = factors.value * np.sqrt(tail.energy(operator.order) / components)
    if deviation == 0:
        return found

    rise, scatter = _rise_of_maximum(tail.smoothness - operator.order, tail.dim)
    maximum = found.value + rise * deviation
    if p == np.inf:
        value = maximum
        model_error = np.hypot(_MODEL_ERROR * rise, 2 * scatter) * deviation / value
        sampling = found.uncertainty * found.value / value
    else:
        # Variances add, and a Gaussian's L^p norm is a fixed multiple of its deviation.
        value = np.hypot(found.value, _gaussian_norm(p, components) * deviation)
        if p > 2:  # Unlike a Gaussian the tail is bounded, which tells for very large p.
            value = min(value, maximum)
        model_error = 0.0 if p == 2 else _MODEL_ERROR * (1 - found.value / value)
        measured_share = (found.value / value) ** 2
        sampling = measured_share * found.uncertainty + (1 - measured_share) * factors.uncertainty

    reason = found.unresolved
    if not reason and model_error > (_ALLOWED_IN_SUP_NORM if p == np.inf else _ALLOWED):
        reason = (
            "γ − a is so small that much of the error lies past the end of the target's series, "
            "where only its L² norm is known exactly"
        )
    return found._replace(
        value=float(value), uncertainty=float(np.hypot(sampling, model_error)), unresolved=reason
    )


def _is_gradient(operator: Operator) -> bool:
    return isinstance(without_factors(operator), Derivative) and operator.order % 2 == 1


@lru_cache(maxsize=16)
def _norm_of_factors(space: Space, operator: Multiplication, p: float) -> Measurement:
    """The L^p norm of the product of all the functions that the operator multiplies by."""
    factors = [operator.factor]
    while isinstance(operator.after, Multiplication):
        operator = operator.after
        factors.append(operator.factor)
    return norm(space, lambda x: np.prod([factor(x) for factor in factors], axis=0), p)


def _gaussian_norm(p: float, components: int) -> float:
    """(E |Z|^p)^(1/p), for a vector Z of independent standard normal components."""
    logarithm = special.gammaln((components + p) / 2) - special.gammaln(components / 2)
    return float(np.sqrt(2) * np.exp(logarithm / p))


def _rise_of_maximum(smoothness: float, dim: int) -> tuple[float, float]:
    """The mean and the standard deviation of what a tail of variance 1 adds to a maximum.

    Each octave of the tail splits the patch round the maximum into 2^dim, and the best of them
    wins: a branching random walk whose steps shrink by 2^−smoothness. To first order its maximum
    is 2√(dim/smoothness). The next term for such walks is a relative loss of
    |a₁|/2 · (smoothness/dim)^(2/3), where a₁ is the first zero of Airy's function; dividing by
    one plus that keeps the rise positive. The scatter is that of the tail's first octave, at a
    maximum of a few values.
    """
    loss = 2.338 / 2 * (smoothness / dim) ** (2 / 3)
    return 2 * np.sqrt(dim / smoothness) / (1 + loss), 0.8 * np.sqrt(1 - 4**-smoothness)
