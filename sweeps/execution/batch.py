"""A batch of cells, and the loop that computes it inside a runner."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweeps.errors import InputError
from sweeps.experiment import Experiment, Measure, Outcome
from sweeps.spec.axes import RESERVED, as_arguments
from sweeps.streams import stream_of
from sweeps.usercode.workspace import Workspace

Indices = NDArray[np.intp]

PART_SECONDS = 0.2
"""A runner reports this often, which bounds what a crash makes it repeat."""


@dataclass(frozen=True)
class Batch:
    """Cells in the order in which to compute them."""

    experiment: Experiment
    measures: tuple[Measure, ...]
    axes: Mapping[str, NDArray[Any]]
    cells: Indices
    """Each cell's place in the flattened grid of `axes`."""
    wanted: NDArray[np.bool_]
    """(cells, measures)."""
    opens: NDArray[np.bool_]
    """Whether a cell begins a task. Only a nested experiment has cells that do not."""

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, part: slice | Indices) -> Batch:
        return replace(
            self, cells=self.cells[part], wanted=self.wanted[part], opens=self.opens[part]
        )

    def bounds(self) -> Indices:
        """Where each task starts, and where the last one ends."""
        return np.concatenate([[0], np.flatnonzero(self.opens[1:]) + 1, [len(self)]])

    def coordinates(self) -> list[dict[str, Any]]:
        """The cells, as an experiment takes them."""
        columns = []
        positions = np.unravel_index(self.cells, [len(axis) for axis in self.axes.values()])
        for (dim, axis), at in zip(self.axes.items(), positions, strict=True):
            used, at = np.unique(at, return_inverse=True)
            labels = as_arguments(self.experiment, dim, axis[used].tolist())
            columns.append(np.array(labels, object)[at].tolist())
        names = tuple(self.axes)
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


@dataclass
class Records:
    """What some cells gave. An entry's number is its cell's × measures + its measure's."""

    count: int = 0
    """How many of the batch's cells these records settle."""
    entries: Any = field(default_factory=list)
    """Rows of (entry, error, uncertainty)."""
    values: dict[str, Any] = field(default_factory=lambda: defaultdict(list))
    """For each figure about a cell, rows of (cell, value)."""
    unresolved: dict[int, str] = field(default_factory=dict)
    failed: dict[int, str] = field(default_factory=dict)
    traceback: str = ""

    def packed(self) -> Records:
        """With the rows as arrays, which travel faster."""
        values = {name: _table(rows, 2) for name, rows in self.values.items()}
        return replace(self, entries=_table(self.entries, 3), values=values)

    def fail(self, batch: Batch, cells: slice, reason: str) -> Records:
        """Give up on whatever was wanted of some cells."""
        rows, columns = np.nonzero(batch.wanted[cells])
        entries = batch.cells[cells][rows] * len(batch.measures) + columns
        self.failed |= dict.fromkeys(entries.tolist(), reason)
        self.count += len(batch.cells[cells])
        return self


def compute(
    workspace: Workspace, progress: memoryview, batch: Batch, budget: float
) -> Iterator[Records]:
    """Compute whole tasks until the `budget` of seconds is spent.

    `progress` always holds the position of the cell in hand, so a crash has a known culprit.
    """
    experiment, width = batch.experiment, len(batch.measures)
    for reference in experiment.code():
        with contextlib.suppress(InputError):  # Outside any time limit. A cell will report it.
            workspace.function(reference)
    cells, numbers = batch.coordinates(), batch.cells.tolist()
    everything = bool(batch.wanted.all())
    columns, measures = list(range(width)), batch.measures
    records = Records()
    began = sent = now = time.perf_counter()
    for first, stop in itertools.pairwise(batch.bounds().tolist()):
        if not everything:
            columns = np.flatnonzero(batch.wanted[first:stop].any(axis=0)).tolist()
            measures = tuple(batch.measures[column] for column in columns)
        stream = functools.partial(stream_of, experiment, cells[first])
        started = now
        progress[0] = at = first
        try:
            for outcome in experiment.compute(workspace, cells[first:stop], measures, stream):
                now = time.perf_counter()
                _note(records, numbers[at], width, columns, outcome, batch)
                records.values["seconds"].append((numbers[at], now - started))
                progress[0] = at = at + 1
                if now - sent > PART_SECONDS:
                    yield records.packed()
                    records, sent = Records(), now
            if at < stop:
                raise RuntimeError("the experiment gave no outcome for this cell")
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            records.fail(batch, slice(at, stop), workspace.explain(error))
            records.traceback = records.traceback or traceback.format_exc()
            now = time.perf_counter()
        if now - began > budget:
            break
    progress[0] = -1
    yield records.packed()


def _note(
    records: Records, cell: int, width: int, columns: list[int], outcome: Outcome, batch: Batch
) -> None:
    for name in outcome.values:
        if not str(name).isidentifier() or name in RESERVED or name in batch.axes:
            raise ValueError(f"{name!r} cannot name a result; return it under another name")
    for column, (error, uncertainty, unresolved) in zip(columns, outcome.entries, strict=True):
        entry = cell * width + column
        if unresolved:
            records.unresolved[entry] = unresolved
        elif not 0 <= error < math.inf:
            records.failed[entry] = f"the error came out as {error}"
            continue
        records.entries.append((entry, error, uncertainty))
    for name, value in outcome.values.items():
        records.values[name].append((cell, value))
    records.count += 1


def _table(rows: list[tuple[float, ...]], columns: int) -> NDArray[np.float64]:
    return np.fromiter(itertools.chain.from_iterable(rows), np.float64).reshape(-1, columns)
