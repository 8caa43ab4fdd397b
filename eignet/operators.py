"""Derivative-like operators (Definition 2.4), which act alike on targets and on networks."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eignet.arrays import Function


class Operand(Protocol):
    """A function that knows its derivatives."""

    def derivative(self, order: int) -> Function:
        """Δ^k f for the order 2k, and its gradient for 2k + 1."""

    def bessel(self, order: float) -> Function:
        """(I − Δ)^(order/2) f."""


class Operator(Hashable, Protocol):
    """A linear operator with ‖U P‖_p ≲ N^order ‖P‖_p for polynomials of bandwidth N."""

    @property
    def order(self) -> float:
        """The exponent a of the bandwidth in that bound."""

    def __call__(self, operand: Operand) -> Function: ...


@dataclass(frozen=True)
class Derivative:
    """The identity, ∇, Δ, ∇Δ, Δ², … for the orders 0, 1, 2, 3, 4, …

    In L² the order a multiplies the frequency λ by λ^a. Gradients are vectors, in the
    coordinates of the points.
    """

    order: int = 0

    def __post_init__(self) -> None:
        if self.order < 0 or self.order != int(self.order):
            raise ValueError(f"Derivative needs a whole order ≥ 0; use Bessel({self.order})")

    def __call__(self, operand: Operand) -> Function:
        return operand.derivative(int(self.order))


@dataclass(frozen=True)
class Bessel:
    """(I − Δ)^(order/2), for any real order (Example 2.5)."""

    order: float

    def __call__(self, operand: Operand) -> Function:
        return operand.bessel(self.order) if self.order else operand.derivative(0)


IDENTITY = Derivative(0)


@dataclass(frozen=True)
class Multiplication:
    """Multiplication by a continuous function (Example 2.4), after another operator."""

    factor: Function
    after: Operator = IDENTITY

    @property
    def order(self) -> float:
        """The order of the operator that acts first."""
        return self.after.order

    def __call__(self, operand: Operand) -> Function:
        function = self.after(operand)
        # The factor gets a copy, as it may well write to its argument.
        return lambda x: np.asarray((function(x).T * self.factor(x.copy())).T)


def without_factors(operator: Operator) -> Operator:
    """The operator that acts first, under any multiplications."""
    return without_factors(operator.after) if isinstance(operator, Multiplication) else operator
