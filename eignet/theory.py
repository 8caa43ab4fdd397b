"""The rates that the paper proves, with its misprints corrected."""

import math
from dataclasses import dataclass

NAN = float("nan")


@dataclass(frozen=True)
class Rate:
    """error ≲ M^−exponent (log M)^kappa. NaN stands for what is not known."""

    theorem: str = ""
    """Its number in the paper."""
    regime: str = ""
    """The case of the theorem that applies, such as "γ < β"."""
    exponent: float = NAN
    kappa: float = NAN
    limit: float = NAN
    """The slope that the method really tends to."""
    smoothness: float = NAN
    kernel_type: float = NAN
    boundary: float = NAN
    """The smoothness at which the regime changes."""
    limit_cause: str = ""
    """Why the limit is under the exponent, if it is."""
    no_guarantee: str = ""
    """Why no theorem promises that this method attains the rate, if none does."""
    beyond_theorem: str = ""
    """How the rate extends the theorem past its hypotheses, if it does."""
    from_estimate: bool = False
    """Whether the rate rests on a mere estimate of the target's smoothness."""
    caveat: str = ""
    """Why there is no exponent, if there is none."""
    note: str = ""
    """Where the smoothness comes from, if the target is a user's own."""


def _side(gamma: float, boundary: float) -> str:
    if math.isclose(gamma, boundary):
        return "="
    return "<" if gamma < boundary else ">"


def sampling_rate(q: int, beta: float, gamma: float, a: float = 0, growth: float = 0) -> Rate:
    """Theorem 3.2 for an operator of order a ≥ 0, with a_* = 0 and A = `growth`."""
    boundary = q / 2 + beta
    side = _side(gamma, boundary)
    exponent = 0.5 if gamma == math.inf else (gamma - a) / (2 * max(gamma, boundary) + 2 * growth)
    kappa = exponent * (3 if side == "=" else 1)
    return Rate("3.2", f"γ {side} q/2 + β", exponent, kappa, NAN, gamma, beta, boundary)


def cubature_rate(q: int, beta: float, gamma: float, a: float = 0) -> Rate:
    """Theorems 4.1 and 4.2, with γ where the paper prints r. The latter allows any M^δ too."""
    side = _side(gamma, beta)
    exponent = (min(gamma, beta) - a) / q
    return Rate("4.1", f"γ {side} β", exponent, 1.5 if side == "=" else 0.5, NAN, gamma, beta, beta)
