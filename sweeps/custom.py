"""The `custom` family: any function of the grid's axes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from sweeps.errors import SettingError
from sweeps.experiment import Cell, Entry, Experiment, Measure, Outcome, Sources, Stream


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
            elif name == "rng":
                taken.add("seed")
            elif parameter.kind is not parameter.VAR_POSITIONAL and (
                name in offered or parameter.default is parameter.empty
            ):
                taken.add(name)
        if self.size not in taken | set(parameters) and not _accepts(parameters, self.size):
            raise SettingError(
                "size", f"{self.cell} takes no {self.size}; name the axis to fit against"
            )
        return (*sorted(taken - {self.size, "seed"}), self.size, *(taken & {"seed"}))

    def definition(self) -> dict[str, Any]:
        return {"family": "custom", "cell": self.cell, "size": self.size}

    def code(self) -> tuple[str, ...]:
        return (self.cell,)

    def compute(
        self, sources: Sources, cells: Sequence[Cell], measures: Sequence[Measure], stream: Stream
    ) -> Iterator[Outcome]:
        function = sources.function(self.cell)
        _, takes_seed, takes_rng = _signature(function)
        arguments = keywords(function, cells[0])
        if not takes_seed:
            arguments.pop("seed", None)
        if takes_rng:
            arguments["rng"] = stream()
        result = function(**arguments)
        if type(result) is float:
            yield Outcome((Entry(result),), {})
        elif not isinstance(result, Mapping):
            yield Outcome((Entry(_number(result, "the error")),), {})
        elif "error" not in result:
            raise ValueError(f'the dict returned has no "error", only {list(result)}')
        else:
            values = {name: _number(value, repr(name)) for name, value in result.items()}
            yield Outcome((Entry(values.pop("error")),), values)


def keywords(function: Callable[..., Any], values: Cell) -> dict[str, Any]:
    """Labels as a user's function gets them: a whole number is an int, unless it asks for float.

    It asks by an annotation or a default. How the spec spelt the number never matters.
    """
    arguments = dict(values)
    for name in _signature(function)[0]:
        if type(arguments.get(name)) is int:
            arguments[name] = float(arguments[name])
    return arguments


@functools.cache
def _signature(function: Callable[..., Any]) -> tuple[tuple[str, ...], bool, bool]:
    """The keywords that want floats, and whether `seed` and `rng` are taken."""
    parameters = inspect.signature(function).parameters
    floats = tuple(
        name
        for name, parameter in parameters.items()
        if parameter.annotation in (float, "float") or isinstance(parameter.default, float)
    )
    return floats, _accepts(parameters, "seed"), "rng" in parameters


def _accepts(parameters: Mapping[str, inspect.Parameter], name: str) -> bool:
    return name in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def _number(value: Any, what: str) -> float:
    if getattr(value, "shape", None) == ():
        value = value.item()
    if not isinstance(value, Real):
        raise TypeError(f"{what} must be one real number, not {value!r:.60}")
    return float(value)
