"""One experiment's results: which entries are requested, missing and finished, and their values.

The rest of the engine reaches statuses and variables only through these two classes.
"""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storage.entries import blank_invalid, blank_results
from storage.groups import Axes, Group, Values
from storage.open_group import OpenGroup, grow_together
from storage.sparse import dense, filled
from storage.status import FINISHED, Status, is_among
from storage.store import Store
from storage.writer import Writer
from sweeps.experiments.base import ABSOLUTE_ROUNDING, LEAST_ORDINARY_ERROR, StoredEntry
from sweeps.records import RESERVED, Records

Mask = NDArray[np.bool_]
"""Some entries, with the shape (cells, measures)."""

MOST_VARIABLES = 1000
"""In one group of results. The driver holds each for every cell."""


class Results:
    """A group of results in memory. Its axes are those of the cells, and then the measures'."""

    def __init__(self, group: Group) -> None:
        self.group = group

    @classmethod
    def blank(cls, cell_axes: Axes, measure_axes: Axes) -> Results:
        """Results of which nothing is requested yet."""
        group = blank_results({**cell_axes, **measure_axes})
        group.add("seconds", tuple(cell_axes), np.float64)
        return cls(group)

    @classmethod
    def stored(cls, store: Store, name: str) -> Results:
        """An experiment's results, as the store has them."""
        return cls(store.read(name))

    @property
    def axes(self) -> dict[str, Values]:
        """All the stored labels, which may be more than a spec requests."""
        return self.group.axes

    @property
    def cell_axes(self) -> dict[str, Values]:
        """The axes but for the measures'."""
        return {dim: self.axes[dim] for dim in self.group.variables["seconds"].dims}

    @property
    def measure_axes(self) -> dict[str, Values]:
        """The axes that `cell_axes` leaves out."""
        return {dim: axis for dim, axis in self.axes.items() if dim not in self.cell_axes}

    @property
    def seconds(self) -> NDArray[np.float64]:
        """(cells,): the time that each took, or NaN."""
        return dense(self.group.variables["seconds"].held).reshape(-1)

    def seconds_of(self, cells: NDArray[np.intp]) -> NDArray[np.float64]:
        """The time that each of some cells took, or NaN."""
        return self.group.variables["seconds"].take(cells)

    def done(self) -> Mask:
        """The entries that have an error to fit."""
        return self._having(Status.DONE)

    def finished(self) -> Mask:
        """The entries that are done or unresolved, which no run computes again."""
        return self._having(*FINISHED)

    def failed(self) -> Mask:
        """The entries whose cell failed when it was last tried."""
        return self._having(Status.FAILED)

    def inadmissible(self) -> Mask:
        """The entries that cannot exist."""
        return self._having(Status.INADMISSIBLE)

    def pending(self) -> Mask:
        """The entries that are requested, and were never tried."""
        return self._having(Status.PENDING)

    def unrequested(self) -> Mask:
        """The entries that no one has asked for."""
        return self._having(Status.UNREQUESTED)

    def untried(self) -> Mask:
        """The entries that were never tried, whether they are requested or not."""
        return self._having(Status.UNREQUESTED, Status.PENDING)

    def on(self, grid: Axes) -> Mask:
        """The entries that lie on a grid, which has some of the labels of every axis."""
        mask = np.zeros([len(axis) for axis in self.axes.values()], bool)
        mask[self.group.index(grid, tuple(self.axes))] = True
        return mask.reshape(self._status().shape)

    def without(self, labels: Mapping[str, Sequence[Any]]) -> Mask:
        """The entries that have none of these labels."""
        return self.on(
            {d: axis[~np.isin(axis, labels.get(d, []))] for d, axis in self.axes.items()}
        )

    def missing(self, grid: Axes) -> Mask:
        """The entries on a grid that a run should compute: those pending, and those that failed."""
        return self.on(grid) & self._having(Status.PENDING, Status.FAILED)

    def counts(self, among: Mask) -> Counter[str]:
        """How many of some entries are pending, done, unresolved, failed and inadmissible."""
        counts = np.bincount(self._status()[among], minlength=len(Status))
        return Counter({status.name.lower(): int(counts[status]) for status in Status if status})

    def reasons(self, among: Mask) -> dict[str, Counter[str]]:
        """For each status that has reasons, how many of some entries have each reason."""
        reason = self.group.variables["reason"]
        return {
            status.name.lower(): Counter(reason.take(np.flatnonzero(among & self._having(status))))
            for status in (Status.INADMISSIBLE, Status.UNRESOLVED, Status.FAILED)
        }

    def entry(self, number: int) -> StoredEntry:
        """All that is stored about one entry."""
        variables, width = self.group.variables, self._status().shape[1]
        cell, measure = divmod(number, width)
        errors = variables["error"].take(cell * width + np.arange(width))
        places = np.unravel_index(number, [len(axis) for axis in self.axes.values()])
        return StoredEntry(
            {dim: axis[at] for (dim, axis), at in zip(self.axes.items(), places, strict=True)},
            float(errors[measure]),
            float(variables["uncertainty"].take(np.array([number]))[0]),
            float(np.fmin.reduce(errors)),
            {
                name: float(variable.take(np.array([cell]))[0])
                for name, variable in variables.items()
                if name not in RESERVED and variable.dims == tuple(self.cell_axes)
            },
            self._absolute_rounding,
        )

    def widened(self, grid: Axes) -> Results:
        """A copy whose axes also have the labels of a grid."""
        return Results(self.group.widened(grid))

    def request(self, grid: Axes, obstacles: Sequence[str], outputs: Sequence[str]) -> None:
        """Make the untried entries of a grid pending, and no others. Its labels must be ours.

        `obstacles` says for each of its entries but for the seeds why it is inadmissible, or "".
        It is empty if the experiment cannot tell before it computes a cell.
        """
        for name in set(outputs) - self.group.variables.keys():
            self.group.add(name, tuple(self.cell_axes), np.float64)
        status = self.group.variables["status"].values
        status[status == Status.PENDING] = Status.UNREQUESTED
        index = self.group.index(grid, tuple(grid))
        ours = status[index]
        tried = [*FINISHED, Status.FAILED]
        if not obstacles:  # Then it was the cell that said so, and it would say so again.
            tried.append(Status.INADMISSIBLE)
        ours[~is_among(ours, tried)] = Status.PENDING
        if any(obstacles):
            shape = [1 if dim == "seed" else len(axis) for dim, axis in grid.items()]
            why = np.array(obstacles, object).reshape(shape)
            barred = (why != "") & (ours != Status.DONE)
            ours[barred] = Status.INADMISSIBLE
            at = [axis.ravel()[i] for axis, i in zip(index, np.nonzero(barred), strict=True)]
            places = np.asarray(np.ravel_multi_index(at, status.shape))
            self.group.variables["reason"].put(places, np.broadcast_to(why, barred.shape)[barred])
        status[index] = ours
        blank_invalid(self.group)

    def status_bytes(self) -> bytes:
        """Every entry's status, for a digest."""
        return self._status().tobytes()

    @functools.cached_property
    def _absolute_rounding(self) -> float:
        largest = np.max(filled(self.group.variables["error"].held)[1], initial=0)
        return 0.0 if 0 < largest < LEAST_ORDINARY_ERROR else ABSOLUTE_ROUNDING

    def _having(self, *statuses: Status) -> Mask:
        return is_among(self._status(), statuses)

    def _status(self) -> Values:
        cells = math.prod(self.group.variables["seconds"].held.shape)
        return self.group.variables["status"].values.reshape(cells, -1)


class OpenResults(Results):
    """Results in a locked store. Changes are made in memory, and `flush` makes them durable."""

    def __init__(self, writer: Writer, name: str, group: Group) -> None:
        super().__init__(group)
        self._open = OpenGroup(writer, name, group)

    def set_pending(self, entries: Mask, *, pending: bool) -> None:
        """Request those of some entries that are untried or failed, or take the request back."""
        changing = self.untried() | self.failed() if pending else self.pending()
        numbers = np.flatnonzero(entries & changing)
        status = Status.PENDING if pending else Status.UNREQUESTED
        self._open.put("status", numbers, np.full(len(numbers), status))

    def annotate(self, attrs: Mapping[str, Any]) -> None:
        """Change some of the group's attributes, durably."""
        self.group.attrs |= attrs
        self._open.amend()

    def lacking(self, outputs: Sequence[str]) -> list[str]:
        """Those of some outputs that have no variable yet."""
        return sorted(set(outputs) - self.group.variables.keys())

    def add_outputs(self, names: Sequence[str]) -> dict[str, str]:
        """Give new outputs their variables. Returns why any cannot have one."""
        refused = {}
        for name in names:
            twins = [other for other in self.group.variables if other.casefold() == name.casefold()]
            if len(self.group.variables) >= MOST_VARIABLES:
                refused[name] = f"an experiment stores at most {MOST_VARIABLES:,} variables"
            elif twins:
                refused[name] = f"it differs from {twins[0]} only in case"
            else:
                self.group.add(name, tuple(self.cell_axes), np.float64)
        return refused

    def record(self, records: Records) -> None:
        """Enter what some cells gave. Whatever is finished stays as it is."""
        status = self._status()
        for name, rows in (records.outputs | {"seconds": records.seconds}).items():
            if name in self.group.variables:
                cells = rows[:, 0].astype(np.intp)
                # A cell that only gains a measure keeps its first outputs.
                is_new = ~is_among(status[cells], FINISHED).any(axis=1)
                is_new |= np.isnan(self.group.variables[name].take(cells))
                self._open.put(name, cells[is_new], rows[is_new, 1])

        missed = records.failed | records.inadmissible
        blanks = [(entry, math.nan, math.nan) for entry in missed]
        rows = np.concatenate([records.entries, np.reshape(blanks, (-1, 3))])
        rows = rows[~is_among(status.reshape(-1)[rows[:, 0].astype(np.intp)], FINISHED)]
        entries, error, uncertainty = rows[:, 0].astype(np.intp), rows[:, 1], rows[:, 2]
        outcome = np.full(len(entries), Status.DONE)
        outcome[np.isin(entries, list(records.unresolved))] = Status.UNRESOLVED
        outcome[np.isin(entries, list(records.failed))] = Status.FAILED
        outcome[np.isin(entries, list(records.inadmissible))] = Status.INADMISSIBLE
        reason, reasons = np.full(len(entries), "", object), records.unresolved | missed
        has_reason = outcome != Status.DONE
        reason[has_reason] = [reasons[entry] for entry in entries[has_reason].tolist()]
        for name, values in {
            "error": np.where(outcome == Status.DONE, error, np.nan),
            "unresolved_error": np.where(outcome == Status.UNRESOLVED, error, np.nan),
            "uncertainty": uncertainty,
            "reason": reason,
            "status": outcome,
        }.items():
            self._open.put(name, entries, values)

    def flush(self) -> None:
        """Write what has changed."""
        self._open.flush()


def grow_all(grids: Mapping[OpenResults, Axes]) -> None:
    """Give the stored axes of each the labels of its grid too, in one commit.

    That renumbers their cells.
    """
    wider = {
        results: results.group.widened(grid)
        for results, grid in grids.items()
        if not all(np.isin(grid.get(dim, x), x).all() for dim, x in results.axes.items())
    }
    grow_together({results._open: group for results, group in wider.items()})
    for results, group in wider.items():
        results.group = group
