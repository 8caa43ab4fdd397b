"""A batch of cells, and the records that come back from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweeps.experiment import Experiment, Measure
from sweeps.spec.axes import as_arguments

Indices = NDArray[np.intp]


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

    def columns(self) -> dict[str, list[Any]]:
        """The cells' labels along each axis, as an experiment takes them."""
        columns = {}
        positions = np.unravel_index(self.cells, [len(axis) for axis in self.axes.values()])
        for (dim, axis), at in zip(self.axes.items(), positions, strict=True):
            first, last = at.min(), at.max()
            labels = as_arguments(self.experiment, dim, axis[first : last + 1].tolist())
            columns[dim] = np.array(labels, object)[at - first].tolist()
        return columns


@dataclass
class Records:
    """What some cells gave. An entry's number is its cell's × measures + its measure's."""

    count: int = 0
    """How many of the batch's cells these records settle."""
    entries: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 3)))
    """Rows of (entry, error, uncertainty)."""
    values: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    """For each figure about a cell, rows of (cell, value)."""
    unresolved: dict[int, str] = field(default_factory=dict)
    failed: dict[int, str] = field(default_factory=dict)
    inadmissible: dict[int, str] = field(default_factory=dict)
    traceback: str = ""
    used_kept: bool = False
    """Whether these cells may have used what an earlier one drew at random and kept."""
    dropped: dict[str, str] = field(default_factory=dict)
    """Why each figure that cannot be stored was left out, by its name."""

    @classmethod
    def failure(cls, batch: Batch, reason: str) -> Records:
        """Giving up on all that was wanted of a batch."""
        rows, columns = np.nonzero(batch.wanted)
        entries = batch.cells[rows] * len(batch.measures) + columns
        return cls(len(batch), failed=dict.fromkeys(entries.tolist(), reason))
