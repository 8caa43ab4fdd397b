"""The `custom` family: any function of the grid's axes."""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from sweeps.errors import SettingError
from sweeps.experiments import signatures
from sweeps.experiments.axes import SEED, Axis, Declaration, Role
from sweeps.experiments.base import (
    Cell,
    Entry,
    Experiment,
    Grid,
    Hook,
    Measure,
    Outcome,
    Sources,
    Theory,
)
from sweeps.experiments.vocabulary import SIZE, axis_named, standard_name, standard_names

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Custom(Experiment):
    """A user's function. Its keywords are axes, but for `rng`, which is the cell's stream."""

    cell: str
    size: str
    claim: float | str | None
    """The exponent that the user claims, or a function of the curve's axes that gives it."""

    def definition(self) -> dict[str, Any]:
        return {"family": "custom", "cell": self.cell, "size": self.size}

    def code(self) -> tuple[str, ...]:
        return (self.cell,)

    def theory_code(self) -> tuple[str, ...]:
        return (self.claim,) if isinstance(self.claim, str) else ()

    def declare(self, sources: Sources, offered: Sequence[str]) -> Declaration:
        function = sources.function(self.cell)
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind is parameter.POSITIONAL_ONLY:
                raise SettingError("cell", f"{self.cell} must accept {name} as a keyword")
        if not signatures.accepts(function, self.size):
            raise SettingError(
                "size", f"{self.cell} takes no {self.size}; name the axis to fit against"
            )
        literal = {self.size, *_axis_names(function, offered)}
        names = _axis_names(function, standard_names(offered, literal))
        size = replace(
            _free_axis(self.size),
            above=0,
            role=Role.SIZE,
            stores_ints=True,
            rounds_ranges=standard_name(self.size) == SIZE.name,
        )
        curve = [_free_axis(name) for name in sorted(names - {self.size, SEED.name})]
        axes = (*curve, size, *([SEED] if SEED.name in names else []))
        return Declaration(
            tuple(
                replace(axis, keyword_default=signatures.default_label(function, axis.name))
                for axis in axes
            )
        )

    def map(
        self, sources: Sources, columns: Grid, streams: Iterator[np.random.Generator]
    ) -> Iterator[Outcome | float]:
        function = sources.function(self.cell)
        floats = signatures.float_keywords(function)
        given: dict[str, Iterable[Any]] = {
            name: map(signatures.as_float, column) if name in floats else column
            for name, column in columns.items()
            if name != SEED.name or signatures.accepts(function, name)
        }
        if signatures.names(function, "rng"):
            given["rng"] = streams
        leading = list(inspect.signature(function, follow_wrapped=False).parameters.values())
        names = [one.name for one in leading[: len(given)] if one.kind is one.POSITIONAL_OR_KEYWORD]
        if set(names) == set(given):  # Several times faster than a call by keywords.
            return map(_outcome, map(function, *(given[name] for name in names)))
        rows = zip(*given.values(), strict=True)
        return map(lambda row: _outcome(function(**dict(zip(given, row, strict=True)))), rows)  # noqa: C417

    def offers(self, hook: Hook) -> bool:
        return self.claim is not None if hook == "theory" else super().offers(hook)

    def theory(self, sources: Sources, curve: Cell, measure: Measure) -> Theory:
        if not isinstance(self.claim, str):
            return Theory(exponent=self.claim or math.nan)
        function = sources.function(self.claim)
        taken = {axis: label for axis, label in curve.items() if signatures.accepts(function, axis)}
        where = ", ".join(f"{axis} = {label!r}" for axis, label in curve.items()) or "no axes"
        try:
            exponent = function(**signatures.keywords(function, taken))
        except Exception as error:
            problem = f"{self.claim} fails for the curve with {where}: {sources.explain(error)}"
            raise SettingError("theory", problem) from error
        return _claimed(exponent, f"for the curve with {where}, {self.claim}")


def _axis_names(function: signatures.Function, offered: Sequence[str]) -> set[str]:
    names = set(signatures.axis_keywords(function, [*offered, SEED.name, "rng"]))
    if "rng" in names:
        names = names - {"rng"} | {SEED.name}
    return names | set(offered) if signatures.takes_any_keyword(function) else names


def _free_axis(name: str) -> Axis:
    """An axis that takes any label: a user's function may mean anything by q or r."""
    namesake = axis_named(name)
    return Axis(name, spellings=namesake.spellings, stores_ints=namesake.type is int)


def _outcome(result: Any) -> Outcome | float:
    if isinstance(result, float):
        return result
    if not isinstance(result, Mapping):
        return _error(result)
    if "error" not in result:
        raise ValueError(f'the dict returned has no "error", only {list(result)}')
    # Now, since the next cell may change an array that this one returned.
    outputs = {name: signatures.as_number(x) for name, x in result.items() if name != "error"}
    return Outcome((Entry(_error(result["error"])),), outputs)


def _error(value: Any) -> float:
    if (number := signatures.as_number(value)) is None:
        raise TypeError(f"the error must be one real number, not {value!r:.60}")
    return number


def _claimed(exponent: Any, source: str) -> Theory:
    import numpy as np

    if exponent is None:
        return Theory(caveat="no exponent is claimed for this curve")
    number = signatures.as_number(exponent)
    if isinstance(exponent, bool | np.bool_) or number is None or not 0 < number < math.inf:
        raise SettingError(
            "theory",
            f"{source} returns {exponent!r:.60}; it must return the positive s of "
            "error ∝ size^-s, or None for no claim",
        )
    return Theory(exponent=number)
