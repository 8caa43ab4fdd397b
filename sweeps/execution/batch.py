"""A batch: some cells of one experiment, in the order in which to compute them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweeps.experiments.axes import Declaration, Role
from sweeps.experiments.base import Experiment, Measure, combinations
from sweeps.records import Records

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Batch:
    """Cells, grouped in *chains*. A chain is one cell, or all the sizes of a nested experiment."""

    experiment: Experiment
    declaration: Declaration
    axes: Mapping[str, NDArray[Any]]
    """The stored labels of the axes that tell cells apart."""
    measures: tuple[Measure, ...]
    cells: Indices
    """Each cell's place in the flattened grid of `axes`."""
    entries: NDArray[np.bool_]
    """(cells, measures): which to compute."""
    opens: NDArray[np.bool_]
    """Whether a cell begins a chain."""

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        declaration: Declaration,
        stored_axes: Mapping[str, NDArray[Any]],
        entries: NDArray[np.bool_],
    ) -> Batch:
        """The cells that have any of these entries, curve by curve."""
        of_measures = {
            name: declaration[name].as_arguments(stored_axes[name].tolist())
            for name in declaration.names(Role.MEASURE)
        }
        axes = {name: axis for name, axis in stored_axes.items() if name not in of_measures}
        cells = chains = np.flatnonzero(entries.any(axis=1))
        if declaration.nested:
            seeds = math.prod(len(axes[name]) for name in declaration.names(Role.SEED))
            chains = cells - cells // seeds % len(axes[declaration.size]) * seeds
            order = np.argsort(chains, kind="stable")
            cells, chains = cells[order], chains[order]
        measures = tuple(combinations(of_measures, of_measures))
        opens = np.diff(chains, prepend=-1) != 0
        return cls(experiment, declaration, axes, measures, cells, entries[cells], opens)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, part: slice | Indices | NDArray[np.bool_]) -> Batch:
        return replace(
            self, cells=self.cells[part], entries=self.entries[part], opens=self.opens[part]
        )

    def bounds(self) -> Indices:
        """Where each chain starts, and where the last one ends."""
        return np.concatenate([[0], np.flatnonzero(self.opens[1:]) + 1, [len(self)]])

    def halves(self) -> list[Batch]:
        """Two batches with half of the chains each, or this one if it has a single chain."""
        bounds = self.bounds()
        middle = bounds[len(bounds) // 2]
        return [half for half in (self[:middle], self[middle:]) if len(half)]

    def curves_and_sizes(self) -> tuple[Indices, Indices]:
        """For each cell, the number of its curve, and its place on the axis of sizes."""
        seeds = math.prod(len(self.axes[name]) for name in self.declaration.names(Role.SEED))
        curves, sizes = np.divmod(self.cells // seeds, len(self.axes[self.declaration.size]))
        return curves, sizes

    def columns(self) -> dict[str, list[Any]]:
        """The cells' labels along each axis, as an experiment takes them."""
        columns = {}
        positions = np.unravel_index(self.cells, [len(axis) for axis in self.axes.values()])
        for (name, axis), at in zip(self.axes.items(), positions, strict=True):
            first, last = at.min(), at.max()
            labels = self.declaration[name].as_arguments(axis[first : last + 1].tolist())
            columns[name] = np.array(labels, object)[at - first].tolist()
        return columns

    def failure(self, reason: str) -> Records:
        """The records that give up on all of this batch."""
        rows, columns = np.nonzero(self.entries)
        entries = self.cells[rows] * len(self.measures) + columns
        return Records(len(self), failed=dict.fromkeys(entries.tolist(), reason))
