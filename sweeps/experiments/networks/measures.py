"""The keys that say which operator a residual goes through before its norm is taken."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Literal

from pydantic import field_validator

import eignet
from sweeps.experiments.base import Sources
from sweeps.experiments.networks.parts import Part, blaming
from sweeps.experiments.networks.targets import try_out
from sweeps.spec.names import is_code

if TYPE_CHECKING:
    from eignet.operators import Operator


class Measuring(Part):
    """What the order a of `[measure]` means, and any factor."""

    operator: Literal["derivative", "bessel"] = "derivative"
    """What a whole order a means: ∇, Δ, ∇Δ, …, or (I − Δ)^(a/2), as any other a does."""
    multiply_by: str | None = None
    """A function of x, as "file.py:name", that multiplies every residual."""

    @field_validator("multiply_by")
    @classmethod
    def _is_function(cls, value: str | None) -> str | None:
        if value is not None and not is_code(value):
            raise ValueError('must be a function, as "file.py:name"')
        return value

    def is_bessel(self, a: float) -> bool:
        """Whether the order a means (I − Δ)^(a/2), and not one of ∇, Δ, ∇Δ, …"""
        return self.operator == "bessel" or a < 0 or a % 1 != 0

    def operator_of(self, a: float, space: eignet.Space, sources: Sources) -> Operator:
        """The operator of order a. It is the same object each time, since targets cache by it."""
        return _operator(self, a, space, sources)


@functools.lru_cache(maxsize=64)
def _operator(options: Measuring, a: float, space: eignet.Space, sources: Sources) -> Operator:
    from eignet.targets.own import checked

    operator: Operator = eignet.Bessel(a) if options.is_bessel(a) else eignet.Derivative(int(a))
    if not options.multiply_by:
        return operator
    function = checked(sources.function(options.multiply_by), "function")
    with blaming("multiply_by"):
        try_out(lambda x: function(space.coordinates(x)), space)
    return eignet.Multiplication(lambda x: function(space.coordinates(x)), operator)
