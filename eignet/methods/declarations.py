"""What an own target's declared and estimated smoothness mean for its theory line."""

import math
from dataclasses import replace

from eignet.targets.base import Target
from eignet.targets.own import OwnTarget
from eignet.theory import Rate

_ACCURACY_IN_L2, _ACCURACY_PAST_L2 = 0.1, 0.15
"""How far under the truth a settled estimate of smoothness may lie."""


def is_estimated(target: Target, p: float) -> bool:
    """Whether the smoothness that theory uses is a finite estimate."""
    undeclared = isinstance(target, OwnTarget) and target.declared is None
    return undeclared and math.isfinite(target.smoothness(p))


def smoothness_note(target: Target, p: float) -> str:
    """Where an own target's smoothness comes from."""
    if not isinstance(target, OwnTarget):
        return ""
    estimate = target.estimate(p)
    if target.declared is None:
        return "" if math.isnan(estimate) else f"smoothness estimated as {estimate:.2f}"
    if math.isnan(estimate):
        return f"smoothness declared as {target.declared:g}; no estimate of it has settled"
    return f"smoothness declared as {target.declared:g}, estimated as {estimate:.2f}"


def rougher_than_declared(target: Target, p: float) -> float | None:
    """The estimated smoothness in L^p, p ≥ 2, if it is clearly under the declared one."""
    if not isinstance(target, OwnTarget) or target.declared is None:
        return None
    # No function is smoother in a stronger norm, so the estimate in L² is a bound for every p.
    estimates = [(target.estimate(2), _ACCURACY_IN_L2)]
    if p > 2:
        estimates.append((target.estimate(p), _ACCURACY_PAST_L2))
    return min((s for s, accuracy in estimates if s + accuracy < target.declared), default=None)


def lowered(declared: Rate, estimated: Rate) -> Rate:
    """The rate for the declared smoothness, with the limit that the estimated one allows."""
    limit = max(estimated.exponent if math.isnan(estimated.limit) else estimated.limit, 0)
    if limit >= declared.exponent or limit >= declared.limit:
        return declared
    cause = (
        f"smoothness: declared as {declared.smoothness:g}, but estimated as "
        f"{estimated.smoothness:.2f}, which allows only {limit:.3f}"
    )
    return replace(declared, limit=limit, limit_cause=cause)
