"""The loop that computes a batch, inside a runner."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eignet.errors import InadmissibleError
from sweeps.errors import InputError
from sweeps.execution.batch import Batch
from sweeps.execution.outcomes import Failure, Result, Skip, records_of
from sweeps.experiments.base import Entry
from sweeps.experiments.streams import key_of, stream_of
from sweeps.records import Records
from sweeps.usercode.messages import one_line
from sweeps.usercode.workspace import Workspace

PART_SECONDS = 0.2
"""A runner reports this often, which bounds what a crash makes it repeat."""

Columns = dict[str, list[Any]]


class Shortcut:
    """Whether this runner's cells may go without `Workspace.begin_cell`.

    That costs far more than the cheapest cells, and does nothing for cells that leave the
    folder, the files and the shared generators alone. So it is left out once enough quick cells
    have done that. Results are held back until it is seen that they still did; if not, they are
    computed again, and the shortcut is closed for good.
    """

    ENOUGH_CELLS = 200
    QUICK_SECONDS = 3e-4
    SETUP_SECONDS = 5e-3
    """Allowed for the first cell of a batch, which pays for reading the function's signature."""

    def __init__(self) -> None:
        self._quick_cells = 0

    def is_open(self) -> bool:
        """Whether the next cells may take it."""
        return self._quick_cells >= self.ENOUGH_CELLS

    def was_safe(self, workspace: Workspace, seconds: Any) -> bool:
        """Take note of the cells that took these `seconds`. True if none could affect another."""
        # Once either of these is true, it stays so.
        is_safe = not (workspace.generators.were_used() or workspace.reads.had_effects)
        is_quick = np.sum(seconds) < self.QUICK_SECONDS * len(seconds) + self.SETUP_SECONDS
        self._quick_cells = self._quick_cells + len(seconds) if is_safe and is_quick else 0
        return is_safe


@dataclass
class _History:
    """What a runner remembers from one batch to the next."""

    shortcut: Shortcut = field(default_factory=Shortcut)
    cells: int = 0


@functools.cache
def _history_of(_: Workspace) -> _History:
    return _History()


def compute(
    workspace: Workspace, progress: memoryview, batch: Batch, budget: float, is_unproven: bool
) -> Iterator[Records]:
    """Compute whole chains until the `budget` of seconds is spent; all of them if it is infinite.

    If the experiment `is_unproven`, a first chain that fails is the last one too.
    `progress` always holds the position of the cell in hand, so a crash has a known culprit.
    """
    with contextlib.suppress(InputError):  # Outside any time limit. A cell will report it.
        workspace.load_code()
    done, began, has_success = 0, time.perf_counter(), not is_unproven
    while done < len(batch):
        # After a crash the budget is infinite, and every cell is prepared in full.
        for records in _parts(workspace, progress, batch, done, budget < math.inf, is_unproven):
            yield records
            done += records.count
            has_success |= records.has_success
            is_spent = time.perf_counter() - began > budget
            if done < len(batch) and batch.opens[done] and (is_spent or not has_success):
                return


def _parts(
    workspace: Workspace,
    progress: memoryview,
    batch: Batch,
    first: int,
    may_take_shortcut: bool,
    reports_first_chain: bool,
) -> Iterator[Records]:
    """The records from the cell `first` on, up to the end or until the shortcut opens or closes."""
    history, is_mapped = _history_of(workspace), batch.experiment.offers("map")
    was_open = history.shortcut.is_open()
    by_shortcut = is_mapped and was_open and may_take_shortcut
    rest = batch[first:]
    columns = rest.columns()
    source = (
        _mapped(workspace, rest, columns, by_shortcut)
        if is_mapped
        else _chain_by_chain(workspace, rest, columns)
    )
    # A new runner reports after 1, 2, 4, … cells, since what they do to each other shows soon.
    report_at = min(first + max(history.cells, 1), len(batch))
    end_of_first_chain = int(batch.bounds()[1]) if reports_first_chain else 0
    results: list[Result] = []
    clock, carried = time.perf_counter, 0.0
    progress[0] = first
    times, report_by = [clock()], clock() + PART_SECONDS
    for at, result in enumerate(source, first + 1):
        times.append(now := clock())
        results.append(result)
        progress[0] = at
        if now > report_by or at in (report_at, end_of_first_chain):
            progress[0] = -1
            seconds = np.diff(times)
            if is_mapped and not history.shortcut.was_safe(workspace, seconds) and by_shortcut:
                return
            for i in np.flatnonzero(~batch.opens[first:at]):  # A chain's time adds up.
                seconds[i] += seconds[i - 1] if i else carried
            records = records_of(batch[first:at], results, seconds)
            records.used_kept_draws = is_mapped and workspace.may_have_used_kept_draws()
            history.cells += records.count
            yield records
            if history.shortcut.is_open() != was_open:
                return
            first = progress[0] = at
            report_at = min(at + history.cells, len(batch))
            results, carried = [], seconds[-1]
            times, report_by = [clock()], clock() + PART_SECONDS


def _cell(columns: Columns, at: int) -> dict[str, Any]:
    return {name: column[at] for name, column in columns.items()}


def _failure(workspace: Workspace, error: BaseException) -> Failure:
    return Failure(workspace.explain(error), workspace.traceback_of(error))


def _mapped(
    workspace: Workspace, batch: Batch, columns: Columns, by_shortcut: bool
) -> Iterator[Result]:
    declaration = batch.declaration
    result: Result
    streams = (stream_of(declaration, _cell(columns, at)) for at in range(len(batch)))
    try:
        results = batch.experiment.map(workspace, columns, streams)
    except Exception as error:
        yield from [_failure(workspace, error)] * len(batch)
        return
    for at in range(len(batch)):
        if not (by_shortcut and at):
            workspace.begin_cell(key_of(declaration, _cell(columns, at)))
        try:
            result = next(results)
        except InadmissibleError as error:
            result = Skip(one_line(str(error)) or "the cell skips this combination")
        except BaseException as error:
            result = _failure(workspace, error)
        yield result


def _chain_by_chain(workspace: Workspace, batch: Batch, columns: Columns) -> Iterator[Result]:
    for first, stop in itertools.pairwise(batch.bounds().tolist()):
        cells = [_cell(columns, at) for at in range(first, stop)]
        wanted = np.flatnonzero(batch.entries[first:stop].any(axis=0)).tolist()
        measures = [batch.measures[column] for column in wanted]
        stream = functools.partial(stream_of, batch.declaration, cells[0])
        workspace.begin_cell()  # Without a key: a target is the same function in every cell.
        outcomes = batch.experiment.compute(workspace, cells, measures, stream)
        for left in range(len(cells), 0, -1):
            try:
                outcome = next(outcomes)
            except BaseException as error:
                yield from [_failure(workspace, error)] * left
                break
            found = dict(zip(wanted, outcome.entries, strict=True))
            entries = [found.get(i, Entry(math.nan)) for i in range(len(batch.measures))]
            yield outcome._replace(entries=entries)
