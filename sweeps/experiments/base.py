"""What a sweep needs from an experiment, whatever it computes."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from sweeps.experiments.axes import Declaration

if TYPE_CHECKING:
    import numpy as np

    from eignet.arrays import Array

Cell = Mapping[str, Any]
"""One label for each axis of the grid."""

Measure = Mapping[str, Any]
"""One label for each axis of `[measure]`. An experiment that has none has one empty measure."""

Grid = Mapping[str, Sequence[Any]]
"""The labels of some axes."""

Stream = Callable[[], "np.random.Generator"]
"""Starts the random stream that belongs to a cell's coordinates."""

Hook = Literal["map", "derived", "obstacle", "theory", "forecast", "export"]
"""The methods of `Experiment` that a subclass may do without."""

MOST_SHAPES = 3
"""Of one measure's forecast."""

RELATIVE_ROUNDING, ABSOLUTE_ROUNDING = 5e-5, 1e-13
"""How far any error may move on another processor. This leaves room for float32 and for
ill-conditioned solves, yet moves a slope by under 2e-4 even between sizes a factor of 2 apart."""

LEAST_ORDINARY_ERROR = 1e-8
"""If all of an experiment's errors are smaller, their unit is so small that only the relative
allowance holds when they are compared."""


class Sources(Hashable, Protocol):
    """The user's files, on whichever machine the experiment finds itself."""

    def function(self, reference: str) -> Callable[..., Any]:
        """Load the function or class `"file.py:name"`. This runs the user's code."""

    def file(self, name: str) -> Path:
        """Locate a data file that the spec names."""

    def explain(self, error: BaseException) -> str:
        """An exception in one line, with the last place in the user's code that it passed."""

    def seed_generators(self, key: str) -> None:
        """Seed the global random generators from this key, for the rest of the cell in hand."""


class Entry(NamedTuple):
    """One measured error."""

    error: float
    uncertainty: float = float("nan")
    """Two standard errors of the measurement itself, relative to `error`."""
    unresolved: str = ""
    """Why the figure must stay out of fits, if it must."""


class Outcome(NamedTuple):
    """What one cell gave: an entry for each measure, and its further outputs."""

    entries: Sequence[Entry]
    outputs: Mapping[Any, float | None]
    """None stands for whatever a user's cell returned that is not one number."""


@dataclass(frozen=True)
class Theory:
    """What is proved about one curve, error ≲ size^-exponent (log size)^kappa. NaN is unknown."""

    theorem: str = ""
    regime: str = ""
    exponent: float = float("nan")
    kappa: float = float("nan")
    limit: float = float("nan")
    """The slope that this curve really tends to, where that is known."""
    smoothness: float = float("nan")
    """Of the target, in the norm that the theorem uses."""
    kernel_type: float = float("nan")
    boundary: float = float("nan")
    """The smoothness at which the regime changes."""
    limit_cause: str = ""
    """Why the limit is under the exponent, if it is. Starts with "method" or "smoothness"."""
    no_guarantee: str = ""
    """Why no theorem promises that this method attains the exponent, if none does."""
    beyond_theorem: str = ""
    """How the exponent extends the theorem past its hypotheses, if it does."""
    from_estimate: bool = False
    """Whether the exponent rests on a mere estimate of the target's smoothness."""
    caveat: str = ""
    """Why there is no exponent, if there is none."""
    note: str = ""
    """Anything else that the reader of this curve should be told."""


@dataclass(frozen=True)
class Forecast:
    """What mathematics says of one curve's errors, without measuring any. NaN means unknown."""

    expected: Array | None = field(repr=False)
    """The exact root-mean-square error over all seeds, at the far sizes, if it is known."""
    limit: float
    """The slope that it tends to."""
    predicted: list[Array] = field(repr=False)
    """For each measure, the shapes (shapes, sizes) that its error may take, up to a factor."""
    largest_size: float
    """The largest size that is worth asking for."""


class StoredEntry(NamedTuple):
    """A finished entry, as a check for drift finds it in the store."""

    labels: Cell
    error: float
    uncertainty: float
    least_error: float
    """Among all the measures of its cell."""
    outputs: Mapping[str, float]
    absolute_rounding: float = ABSOLUTE_ROUNDING


class Range(NamedTuple):
    """The errors from `low` to `high`."""

    low: float
    high: float

    def widened(self, margin: float) -> Range:
        """With a margin added at each end."""
        return Range(self.low - margin, self.high + margin)


class Experiment(ABC):
    """What one `[experiments.NAME]` table computes: a function from cells to errors.

    Instances are small, and hold no user code, so the driver can keep them and send them.
    The methods that take `sources` are called in a runner. A subclass has `compute` or `map`.
    """

    @abstractmethod
    def definition(self) -> dict[str, Any]:
        """Everything but the grid and the user's files that decides a result, as JSON values."""

    @abstractmethod
    def declare(self, sources: Sources, offered: Sequence[str]) -> Declaration:
        """Its axes and outputs, given the keys that the spec's grid has `offered`."""

    def size_of_most_memory(self, axes: Grid) -> float:
        """The size past which a cell on these axes needs no more memory."""
        return float("inf")

    def numerics(self, axes: Grid) -> dict[str, int]:
        """The version of each part of eignet that decides a result on these axes."""
        return {}

    def code(self) -> tuple[str, ...]:
        """The `"file.py:name"` references that results depend on."""
        return ()

    def data(self) -> tuple[str, ...]:
        """The data files that its table names."""
        return ()

    def theory_code(self) -> tuple[str, ...]:
        """References that only `theory` needs. Editing their files makes no result stale."""
        return ()

    def offers(self, hook: Hook) -> bool:
        """Whether this experiment has its own version of an optional method."""
        return getattr(type(self), hook) is not getattr(Experiment, hook)

    def check(self, sources: Sources, grid: Grid) -> None:  # noqa: B027
        """Raise `SettingError` for whatever can be known to be wrong before the sweep starts."""

    def derived(self, sources: Sources, grid: Grid) -> dict[str, tuple[tuple[str, ...], Array]]:
        """Coordinates that follow from the axes: name → (dimensions, values)."""
        return {}

    def obstacle(self, sources: Sources, cell: Cell, measure: Measure) -> str:
        """Why this entry is inadmissible, or "". The cell has no seed."""
        return ""

    def compute(
        self, sources: Sources, cells: Sequence[Cell], measures: Sequence[Measure], stream: Stream
    ) -> Iterator[Outcome]:
        """Compute one chain: a single cell, or if nested, cells that differ in rising size."""
        raise NotImplementedError

    def map(
        self, sources: Sources, columns: Grid, streams: Iterator[np.random.Generator]
    ) -> Iterator[Outcome | float]:
        """Instead of `compute`, for cells so cheap that a call each would be most of their cost.

        Cells come as one column for each axis, and a bare error may stand for an outcome.
        The iterator must go on to the next cell after it raises, as the built-in `map` does.
        """
        raise NotImplementedError

    def theory(self, sources: Sources, curve: Cell, measure: Measure) -> Theory:
        """What is proved about a curve, whose labels are a cell's without its size and seed."""
        return Theory()

    def forecast(
        self,
        sources: Sources,
        curve: Cell,
        measures: Sequence[Measure],
        sizes: Array,
        largest: int,
        far_sizes: Array,
    ) -> Forecast:
        """A curve's predicted errors at `sizes`, and its expected ones at `far_sizes`.

        The sizes up to `largest` have been measured. It may take seconds: call it on a worker.
        """
        raise NotImplementedError

    def export(self, sources: Sources, cell: Cell, stream: Stream) -> dict[str, Any]:
        """Rebuild a cell's network, as plain arrays."""
        raise NotImplementedError

    def rounding_range(self, stored: StoredEntry, outputs: Mapping[str, float]) -> Range:
        """Where rounding alone may put a stored error, if its rebuilt cell gave these `outputs`."""
        margin = RELATIVE_ROUNDING * stored.error + stored.absolute_rounding
        return Range(stored.error, stored.error).widened(margin)


def combinations(labels: Grid, axes: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Every combination of the labels of some axes, the last one changing fastest."""
    names = list(axes)
    for values in itertools.product(*(labels[name] for name in names)):
        yield dict(zip(names, values, strict=True))
