"""What a sweep needs from an experiment, whatever it computes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np

    from eignet.arrays import Array

Cell = Mapping[str, Any]
"""One value for each axis: an int for a count, otherwise a float (or a user's own label)."""

Grid = Mapping[str, Sequence[Any]]

DOUBLINGS = tuple(2.0**n for n in range(65))
"""The sizes over which a forecast is followed."""

MOST_SHAPES = 3
"""Of one measure's forecast."""

Stream = Callable[[], "np.random.Generator"]
"""Starts the random stream that belongs to a task's canonical coordinates."""


class Sources(Hashable, Protocol):
    """The user's files, on whichever machine the experiment finds itself."""

    def function(self, reference: str) -> Callable[..., Any]:
        """Load `"file.py:name"`. This runs the user's code."""

    def file(self, name: str) -> Path:
        """Locate a data file that the spec names."""


class Measure(NamedTuple):
    """An L^p norm and a derivative order."""

    p: float
    a: float


class Entry(NamedTuple):
    """One measured error."""

    error: float
    uncertainty: float = float("nan")
    """Two standard errors of the measurement itself, relative to `error`."""
    unresolved: str = ""
    """Why the figure must stay out of fits, if it must."""


class Outcome(NamedTuple):
    """What one cell gave: an entry for each measure asked, and figures about the cell."""

    entries: Sequence[Entry]
    values: Mapping[Any, float | None]
    """None stands for whatever a user's cell returned that is not one number."""


@dataclass(frozen=True)
class Theory:
    """What is proved about one curve, error ≲ M^-exponent (log M)^kappa. NaN means unknown."""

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
    """The exact root-mean-square L² error (a = 0) of i.i.d. networks, at `DOUBLINGS`."""
    limit: float
    """The slope that it tends to."""
    predicted: list[Array] = field(repr=False)
    """For each measure, the shapes (shapes, sizes) that its error may take, up to a factor."""
    largest_size: float
    """The largest size that is worth asking for."""


class Experiment(ABC):
    """One `[experiments.NAME]` table: a function from cells to errors.

    Instances are small and picklable. A *curve* is a cell without its size and seed.
    """

    size: str = "M"
    """The axis that errors are fitted against."""

    measured: bool = True
    """Whether errors have the axes p and a of `[measure]`."""

    nested: bool = False
    """Whether one task serves every size. Its random stream then omits the size."""

    @abstractmethod
    def axes(self, sources: Sources, offered: Sequence[str]) -> tuple[str, ...]:
        """The axes taken, in the store's order, given those that the spec `offered`."""

    @abstractmethod
    def definition(self) -> dict[str, Any]:
        """Everything but the grid and the user's files that decides a result, as JSON values."""

    def numerics(self, axes: Grid) -> dict[str, int]:
        """The version of each part of eignet that decides a result on these axes."""
        return {}

    def code(self) -> tuple[str, ...]:
        """The `"file.py:name"` references that the settings hold."""
        return ()

    def data(self) -> tuple[str, ...]:
        """The data files that the settings name."""
        return ()

    def check(self, sources: Sources, grid: Grid) -> None:  # noqa: B027
        """Raise `SettingError` for whatever can be known to be wrong before the sweep starts."""

    def derived(self, grid: Grid) -> dict[str, tuple[tuple[str, ...], Array]]:
        """Coordinates that follow from the axes: name → (dimensions, values)."""
        return {}

    def obstacle(self, sources: Sources, cell: Cell, measure: Measure) -> str:
        """Why this entry is inadmissible, or "". The cell has no seed."""
        return ""

    def compute(
        self, sources: Sources, cells: Sequence[Cell], measures: Sequence[Measure], stream: Stream
    ) -> Iterator[Outcome]:
        """Run one task: one cell, or if `nested`, cells that differ only in their rising size."""
        raise NotImplementedError

    def map(
        self, sources: Sources, columns: Grid, streams: Iterator[np.random.Generator]
    ) -> Iterator[Outcome | float]:
        """Instead of `compute`, for cells so cheap that a call each would be most of their cost.

        Cells come as one column for each axis, and a bare error may stand for an outcome.
        The iterator must go on to the next cell after it raises, as the built-in `map` does.
        """
        raise NotImplementedError

    def overrides(self, method: str) -> bool:
        """Whether this kind of experiment has its own version of an optional method."""
        return getattr(type(self), method) is not getattr(Experiment, method)

    def theory(self, sources: Sources, curve: Cell, measure: Measure) -> Theory:
        """What is proved about a curve."""
        return Theory()

    def forecast(
        self,
        sources: Sources,
        curve: Cell,
        measures: Sequence[Measure],
        sizes: Array,
        largest: int,
    ) -> Forecast:
        """A curve's forecast at the `sizes`, of which those up to `largest` are measured.

        It may take seconds: call it on a worker.
        """
        raise NotImplementedError

    def export(self, sources: Sources, cell: Cell, stream: Stream) -> dict[str, Any]:
        """Rebuild a cell's network, as plain arrays."""
        raise NotImplementedError
