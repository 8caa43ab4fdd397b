"""What an experiment says about each of its axes, and about itself as a whole."""

from __future__ import annotations

import builtins
import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum
from typing import Any

from sweeps.errors import SettingError
from sweeps.spec.labels import Label, canonical, expanded


class Role(Enum):
    """What an axis does in a fit."""

    CURVE = "tells curves apart"
    SIZE = "is fitted against"
    SEED = "repeats a cell with another random stream"
    MEASURE = "measures the same cell in another way"


@dataclass(frozen=True)
class Axis:
    """One dimension of an experiment's results, and the labels that a spec may give it.

    For example, `Axis("penalty", float, above=0, default=1e-6)`.
    """

    name: str
    type: builtins.type[int | float | str] | None = None
    """What each label must be, and is passed as. None takes any, with whole numbers as ints."""
    _: KW_ONLY
    at_least: float | None = None
    above: float | None = None
    may_be_infinite: bool = False
    default: Label | None = None
    """The one label that it has if the spec gives none. Without a default, the spec must."""
    spellings: tuple[str, ...] = ()
    """Other keys that mean this axis. One in lower case is matched in any case."""
    role: Role = Role.CURVE
    stores_ints: bool = False
    """Whether whole labels are stored as ints, as those of the type int always are."""
    rounds_ranges: bool = False
    """Whether a range by a factor is rounded to whole numbers, as for the type int."""
    keyword_default: Label | None = field(default=None, compare=False)
    """What the code assumes while the grid lacks this axis, if that can be a label."""

    def former_default(self) -> Label | None:
        """The label of results that were computed without this axis, if one is known."""
        label = self.default if self.keyword_default is None else self.keyword_default
        if label is None or not self._allows(canonical(label)):
            return None
        return self.as_arguments([label])[0]

    def is_spelt(self, key: str) -> bool:
        """Whether a key of the spec means this axis."""
        return key == self.name or key in self.spellings or key.lower() in self.spellings

    def labels(self, key: str, given: Any) -> list[Label]:
        """The sorted labels that a value, a list or a range under this key stands for."""
        if self.may_be_infinite:
            given = _with_infinity_read(given)
        labels = expanded(key, given, whole=self.rounds_ranges or self.type is int)
        for label in labels:
            if not self._allows(label):
                hint = ", without quotes" if isinstance(label, str) else ""
                raise SettingError(key, f"{label!r} is not allowed; give {self._rule()}{hint}")
        return self.as_arguments(labels)

    def as_arguments(self, labels: Iterable[Label]) -> list[Label]:
        """Labels as an experiment gets them, whether they come from a spec or from a store."""
        return [float(label) if self.type is float else canonical(label) for label in labels]

    def _allows(self, label: Label) -> bool:
        if self.type is str:
            return isinstance(label, str)
        if (self.type, self.at_least, self.above) == (None, None, None):
            return True
        if isinstance(label, str | bool) or (self.type is int and not isinstance(label, int)):
            return False
        return (
            (self.may_be_infinite or math.isfinite(label))
            and (self.at_least is None or label >= self.at_least)
            and (self.above is None or label > self.above)
        )

    def _rule(self) -> str:
        if self.type is str:
            return "a text"
        rule = "a number" if self.may_be_infinite else "a finite number"
        if self.type is int:
            rule = "a whole number"
        if self.at_least is not None:
            rule += f" from {self.at_least:g}"
        if self.above is not None:
            rule += f" above {self.above:g}"
        return f"{rule}, or inf" if self.may_be_infinite else rule


SEED = Axis("seed", int, at_least=0, default=0, spellings=("seed", "seeds"), role=Role.SEED)


@dataclass(frozen=True)
class Declaration:
    """The shape of an experiment's results. It holds no user code, so the driver can keep it."""

    axes: tuple[Axis, ...]
    """In the store's order: those of the curves, the size, any seed, and those of the measures."""
    outputs: tuple[str, ...] = ()
    """The numbers that every cell gives beside its errors."""
    nested: bool = False
    """Whether the sizes of one curve and seed are computed in one go, from one random stream."""
    attrs: tuple[tuple[str, Any], ...] = ()
    """Further attributes for its group of results."""
    takes_any_size: bool = False
    """Whether nights may choose sizes that the spec does not list, without being told so."""
    former_defaults: tuple[tuple[str, Label], ...] = ()
    """For each axis that stored results gained later, the label that they went under. It stays
    out of a cell's key, so that their streams are what they were."""

    def __getitem__(self, name: str) -> Axis:
        return next(axis for axis in self.axes if axis.name == name)

    def names(self, *roles: Role) -> tuple[str, ...]:
        """The names of the axes that have one of these roles."""
        return tuple(axis.name for axis in self.axes if axis.role in roles)

    @property
    def size(self) -> str:
        """The name of the axis that errors are fitted against."""
        return self.names(Role.SIZE)[0]

    def axis_for(self, key: str) -> Axis | None:
        """The axis that a key of a grid means. An axis's own name beats another's spelling."""
        on_grid = [axis for axis in self.axes if axis.role is not Role.MEASURE]
        named = [axis for axis in on_grid if axis.name == key]
        return next(iter(named or [axis for axis in on_grid if axis.is_spelt(key)]), None)


def _with_infinity_read(given: Any) -> Any:
    if isinstance(given, list):
        return [_with_infinity_read(item) for item in given]
    return math.inf if str(given).lower() in ("inf", "infinity", "∞") else given
