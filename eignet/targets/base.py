"""The interface of targets."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.series.base import Series
from eignet.spaces.base import Space
from eignet.targets.tail import Tail

Parity = Literal["even", "odd", "both"]
"""Which degrees on a sphere a target has, or a kernel sees."""


def has_parity(degrees: Array, parity: Parity) -> Array:
    """1 for the degrees of that parity, 0 for the others."""
    if parity == "both":
        return np.ones(np.shape(degrees))
    remainder = 1 if parity == "odd" else 0
    return np.asarray((np.asarray(degrees, dtype=np.int64) & 1) == remainder, dtype=np.float64)


class Target(ABC):
    """A function on a space, with its expansion and its smoothness."""

    space: Space

    parity: Parity = "both"
    """Known to have these degrees only."""

    homogeneous = False
    """Whether it is equally rough everywhere, which the sharper limits assume."""

    probed_evenly = False
    """Whether the space's probes cannot miss where its error is concentrated."""

    poles: Array | None = None
    """Points, beyond the space's landmarks, at which the error of σ_N f is known to peak."""

    @abstractmethod
    def __call__(self, x: Array) -> Array: ...

    @abstractmethod
    def smoothness(self, p: float = 2) -> float:
        """The γ with E_(p;N)(f) ~ N^−γ; NaN if it is not known."""

    @property
    @abstractmethod
    def series(self) -> Series:
        """Its expansion. Raises `InadmissibleError` where no transform is practical."""

    @property
    @abstractmethod
    def max_bandwidth(self) -> float:
        """Past this, the end of the `series` distorts the degree of approximation."""

    @abstractmethod
    def derivative(self, order: int) -> Function:
        """Δ^k f for the order 2k, and its gradient for 2k + 1."""

    @abstractmethod
    def bessel(self, order: float) -> Function:
        """(I − Δ)^(order/2) f."""

    @property
    def expandable(self) -> bool:
        """Whether it has a `series`."""
        return True

    @property
    def tail(self) -> float:
        """The squared norm of what the `series` leaves out."""
        return 0.0

    def tail_energy(self, order: float = 0) -> float:
        """The squared L² norm of the part past the `series`, under an operator of this order.

        Where its spectrum is not known, all of it is put at the last frequency of the `series`.
        """
        return float(self.tail * self.series.frequencies[-1] ** (2 * order)) if self.tail else 0.0

    @property
    def omitted_tail(self) -> Tail | None:
        """The part of the target that its values lack, and that measured errors must add."""
        return None

    @property
    def noise(self) -> float:
        """Parts of the `series` with a smaller norm than this are rounding error."""
        return 0.0

    def check_order(self, order: float, *, bessel: bool) -> None:  # noqa: B027
        """Raise `InadmissibleError` for an operator that exists, but that cannot be computed."""

    @cached_property
    def _energies_from(self) -> Array:
        """Summed from the end, so that nothing cancels."""
        return np.asarray(
            np.append(np.cumsum(self.series.coefficients[::-1] ** 2)[::-1], 0) + self.tail
        )

    def energy_from(self, frequency: float) -> float:
        """The squared norm of the part with this frequency or more, the tail included."""
        return float(self._energies_from[np.searchsorted(self.series.frequencies, frequency)])


class Profile(Protocol):
    """A quicker or more accurate way to evaluate a target than its series."""

    def derivative(self, order: int) -> Function:
        """Δ^k f for the order 2k, and its gradient for 2k + 1."""


@dataclass(frozen=True, eq=False)
class BuiltIn(Target):
    """A target of smoothness `gamma` + `gain`/p, computed on first use.

    `make` gives its series and its values, and `tail_law` continues that series. All three are
    scaled so that the series has L² norm 1. The values lack the tail.
    """

    space: Space
    make: Callable[[], tuple[Series, Profile]] = field(repr=False)
    gamma: float
    resolved_bandwidth: float
    parity: Parity = "both"
    gain: float = 0.0
    homogeneous: bool = False
    probed_evenly: bool = True
    tail_law: Tail | None = None
    poles: Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not self.gamma > 0:
            raise InadmissibleError(f"targets need γ > 0, not {self.gamma:g}")

    @cached_property
    def _made(self) -> tuple[Series, Profile]:
        return self.make()

    @cached_property
    def _scale(self) -> float:
        return float(1 / np.sqrt(self._made[0].energy))

    @cached_property
    def series(self) -> Series:
        return self._made[0].having(self._made[0].coefficients * self._scale)

    @property
    def max_bandwidth(self) -> float:
        return self.resolved_bandwidth

    @cached_property
    def _scaled_tail(self) -> Tail | None:
        law = self.tail_law
        return replace(law, density=law.density * self._scale**2) if law else None

    @property
    def tail(self) -> float:
        return self.tail_energy()

    def tail_energy(self, order: float = 0) -> float:
        return self._scaled_tail.energy(order) if self._scaled_tail else 0.0

    @property
    def omitted_tail(self) -> Tail | None:
        return self._scaled_tail

    def energy_from(self, frequency: float) -> float:
        if self._scaled_tail and frequency > self.series.frequencies[-1]:
            return self._scaled_tail.energy(frequency=frequency)
        return super().energy_from(frequency)

    def __call__(self, x: Array) -> Array:
        return self.derivative(0)(np.asarray(x, dtype=np.float64))

    @cached_property
    def _values(self) -> Function:
        return self._made[1].derivative(0)

    def smoothness(self, p: float = 2) -> float:
        return self.gamma + self.gain / p

    def derivative(self, order: int) -> Function:
        function = self._made[1].derivative(order) if order else self._values
        return lambda x: self._scale * function(x)

    def bessel(self, order: float) -> Function:
        return self.series.bessel(order)


@dataclass(frozen=True, eq=False)
class ClosedForm(BuiltIn):
    """A built-in target whose values, under any operator, are those of its whole series."""

    unscaled_bessel: Callable[[float], Function] = field(kw_only=True, repr=False)

    @property
    def omitted_tail(self) -> None:
        return None

    def bessel(self, order: float) -> Function:
        function = self.unscaled_bessel(order)
        return lambda x: self._scale * function(x)
