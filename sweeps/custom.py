"""The `custom` family: any function of the grid's axes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

from sweeps.errors import SettingError
from sweeps.experiment import Cell, Entry, Experiment, Grid, Outcome, Sources

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Custom(Experiment):
    """A user's function. Its keywords are axes, but for `rng`, which is the cell's stream."""

    cell: str
    size: str = "M"
    measured = False

    def axes(self, sources: Sources, offered: Sequence[str]) -> tuple[str, ...]:
        parameters = inspect.signature(sources.function(self.cell)).parameters
        taken = set()
        for name, parameter in parameters.items():
            if parameter.kind is parameter.POSITIONAL_ONLY:
                raise SettingError("cell", f"{self.cell} must accept {name} as a keyword")
            if parameter.kind is parameter.VAR_KEYWORD:
                taken |= set(offered)
            elif name in ("rng", "seed"):
                taken.add("seed")
            elif parameter.kind is not parameter.VAR_POSITIONAL and (
                name in offered or parameter.default is parameter.empty
            ):
                taken.add(name)
        if self.size not in taken | set(parameters) and not accepts(parameters, self.size):
            raise SettingError(
                "size", f"{self.cell} takes no {self.size}; name the axis to fit against"
            )
        return (*sorted(taken - {self.size, "seed"}), self.size, *(taken & {"seed"}))

    def definition(self) -> dict[str, Any]:
        return {"family": "custom", "cell": self.cell, "size": self.size}

    def code(self) -> tuple[str, ...]:
        return (self.cell,)

    def map(
        self, sources: Sources, columns: Grid, streams: Iterator[np.random.Generator]
    ) -> Iterator[Outcome | float]:
        function = sources.function(self.cell)
        floats, takes_seed, takes_rng = _signature(function)
        given: dict[str, Iterable[Any]] = {
            name: map(_real, column) if name in floats else column
            for name, column in columns.items()
            if takes_seed or name != "seed"
        }
        given |= {"rng": streams} if takes_rng else {}
        leading = list(inspect.signature(function, follow_wrapped=False).parameters.values())
        names = [p.name for p in leading[: len(given)] if p.kind is p.POSITIONAL_OR_KEYWORD]
        if set(names) == set(given):  # Several times faster than a call by keywords.
            return map(_outcome, map(function, *(given[name] for name in names)))
        rows = zip(*given.values(), strict=True)
        return map(lambda row: _outcome(function(**dict(zip(given, row, strict=True)))), rows)  # noqa: C417


def keywords(function: Callable[..., Any], values: Cell) -> dict[str, Any]:
    """Labels as a user's function gets them: a whole number is an int, unless it asks for float.

    It asks by an annotation or a default. How the spec spelt the number never matters.
    """
    floats = _signature(function)[0]
    return {name: _real(value) if name in floats else value for name, value in values.items()}


def _real(label: Any) -> Any:
    return float(label) if type(label) is int else label


def _outcome(result: Any) -> Outcome | float:
    if isinstance(result, float):
        return result
    if not isinstance(result, Mapping):
        return _error(result)
    if "error" not in result:
        raise ValueError(f'the dict returned has no "error", only {list(result)}')
    # Now, since the next cell may change an array that this one returned.
    values = {name: as_number(value) for name, value in result.items() if name != "error"}
    return Outcome((Entry(_error(result["error"])),), values)


def _signature(function: Callable[..., Any]) -> tuple[tuple[str, ...], bool, bool]:
    """The keywords that want floats, and whether `seed` and `rng` are taken."""
    parameters = inspect.signature(function).parameters
    floats = tuple(
        name
        for name, parameter in parameters.items()
        if parameter.annotation in (float, "float") or isinstance(parameter.default, float)
    )
    return floats, accepts(parameters, "seed"), "rng" in parameters


def accepts(parameters: Mapping[str, inspect.Parameter], name: str) -> bool:
    """Whether a function with these parameters takes this keyword."""
    return name in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def as_number(value: Any) -> float | None:
    """A user's value as a float, if it is one real number."""
    import numpy as np

    try:
        if getattr(value, "shape", None) == () and not np.ma.is_masked(value):
            value = value.item()
        return float(value) if isinstance(value, Real | Decimal) else None
    except (ValueError, TypeError, OverflowError, AttributeError):
        return None


def _error(value: Any) -> float:
    if (number := as_number(value)) is None:
        raise TypeError(f"the error must be one real number, not {value!r:.60}")
    return number
