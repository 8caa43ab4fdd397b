"""The loop that computes a batch, inside a runner."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from eignet.errors import InadmissibleError
from sweeps.errors import InputError
from sweeps.execution.batch import Batch, Records
from sweeps.execution.records import Failure, Result, Skip, records_of
from sweeps.experiment import Entry
from sweeps.streams import key_of, stream_of
from sweeps.usercode.workspace import Workspace, one_line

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

    def __init__(self) -> None:
        self._quick_cells = 0

    def is_open(self) -> bool:
        """Whether the next batch may take it."""
        return self._quick_cells >= self.ENOUGH_CELLS

    def was_safe(self, workspace: Workspace, seconds: Any) -> bool:
        """Take note of the cells that took these `seconds`. True if none could affect another."""
        # Once either of these is true, it stays so.
        is_safe = not (workspace.generators.were_used() or workspace.reads.had_effects)
        is_quick = np.mean(seconds) < self.QUICK_SECONDS
        self._quick_cells = self._quick_cells + len(seconds) if is_safe and is_quick else 0
        return is_safe


@functools.cache
def _shortcut_of(_: Workspace) -> Shortcut:
    return Shortcut()


def compute(
    workspace: Workspace, progress: memoryview, batch: Batch, budget: float
) -> Iterator[Records]:
    """Compute whole tasks until the `budget` of seconds is spent; all of them if it is infinite.

    `progress` always holds the position of the cell in hand, so a crash has a known culprit.
    """
    for reference in batch.experiment.code():
        with contextlib.suppress(InputError):  # Outside any time limit. A cell will report it.
            workspace.function(reference)
    shortcut, is_mapped = _shortcut_of(workspace), batch.experiment.overrides("map")
    by_shortcut = is_mapped and shortcut.is_open() and budget < math.inf
    source = (
        _mapped(workspace, batch, batch.columns(), by_shortcut)
        if is_mapped
        else _task_by_task(workspace, batch, batch.columns())
    )
    results: list[Result] = []
    clock, count = time.perf_counter, len(batch)
    first = progress[0] = 0
    times, report = [began := clock()], began + PART_SECONDS
    carried = 0.0
    for at, result in enumerate(source, 1):
        times.append(now := clock())
        results.append(result)
        progress[0] = at
        if now > report or at == count:
            progress[0] = -1
            seconds = np.diff(times)
            if is_mapped and not shortcut.was_safe(workspace, seconds) and by_shortcut:
                break  # The driver sends the rest of the batch again.
            for i in np.flatnonzero(~batch.opens[first:at]):  # A nested task's time adds up.
                seconds[i] += seconds[i - 1] if i else carried
            records = records_of(batch[first:at], results, seconds)
            records.used_kept = is_mapped and workspace.may_have_used_kept_draws()
            yield records
            if at == count or (now - began > budget and batch.opens[at]):
                break
            first = progress[0] = at
            results, carried = [], seconds[-1]
            times, report = [clock()], clock() + PART_SECONDS


def _cell(columns: Columns, at: int) -> dict[str, Any]:
    return {name: column[at] for name, column in columns.items()}


def _failure(workspace: Workspace, error: BaseException) -> Failure:
    return Failure(workspace.explain(error), workspace.traceback_of(error))


def _mapped(
    workspace: Workspace, batch: Batch, columns: Columns, by_shortcut: bool
) -> Iterator[Result]:
    experiment = batch.experiment
    result: Result
    streams = (stream_of(experiment, _cell(columns, at)) for at in range(len(batch)))
    try:
        results = experiment.map(workspace, columns, streams)
    except Exception as error:
        yield from [_failure(workspace, error)] * len(batch)
        return
    for at in range(len(batch)):
        if not (by_shortcut and at):
            workspace.begin_cell(key_of(experiment, _cell(columns, at)))
        try:
            result = next(results)
        except InadmissibleError as error:
            result = Skip(one_line(str(error)) or "the cell skips this combination")
        except BaseException as error:
            result = _failure(workspace, error)
        yield result


def _task_by_task(workspace: Workspace, batch: Batch, columns: Columns) -> Iterator[Result]:
    experiment = batch.experiment
    for first, stop in itertools.pairwise(batch.bounds().tolist()):
        cells = [_cell(columns, at) for at in range(first, stop)]
        wanted = np.flatnonzero(batch.wanted[first:stop].any(axis=0)).tolist()
        measures = [batch.measures[column] for column in wanted]
        stream = functools.partial(stream_of, experiment, cells[0])
        workspace.begin_cell()  # Without a key: a target is the same function in every cell.
        outcomes = experiment.compute(workspace, cells, measures, stream)
        for left in range(len(cells), 0, -1):
            try:
                outcome = next(outcomes)
            except BaseException as error:
                yield from [_failure(workspace, error)] * left
                break
            found = dict(zip(wanted, outcome.entries, strict=True))
            entries = [found.get(i, Entry(math.nan)) for i in range(len(batch.measures))]
            yield outcome._replace(entries=entries)
