"""The loop that computes a batch, inside a runner."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import re
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sweeps.errors import InputError
from sweeps.execution.batch import Batch, Records
from sweeps.experiment import Entry, Outcome
from sweeps.spec.axes import RESERVED
from sweeps.streams import stream_of
from sweeps.usercode.workspace import Workspace

PART_SECONDS = 0.2
"""A runner reports this often, which bounds what a crash makes it repeat."""

_RAISED = (Exception, SystemExit, KeyboardInterrupt)


class Failure(NamedTuple):
    reason: str
    traceback: str = ""


Result = Outcome | float | Failure


def compute(
    workspace: Workspace, progress: memoryview, batch: Batch, budget: float
) -> Iterator[Records]:
    """Compute whole tasks until the `budget` of seconds is spent.

    `progress` always holds the position of the cell in hand, so a crash has a known culprit.
    """
    for reference in batch.experiment.code():
        with contextlib.suppress(InputError):  # Outside any time limit. A cell will report it.
            workspace.function(reference)
    columns = batch.columns()
    source = _mapped if batch.experiment.overrides("map") else _task_by_task
    results: list[Result] = []
    clock, count = time.perf_counter, len(batch)
    first = progress[0] = 0
    times, report = [began := clock()], began + PART_SECONDS
    carried = 0.0
    for at, result in enumerate(source(workspace, batch, columns), 1):
        times.append(now := clock())
        results.append(result)
        progress[0] = at
        if now > report or at == count:
            seconds = np.diff(times)
            for i in np.flatnonzero(~batch.opens[first:at]):  # A nested task's time adds up.
                seconds[i] += seconds[i - 1] if i else carried
            yield _records(batch[first:at], results, seconds)
            if at == count or (now - began > budget and batch.opens[at]):
                break
            first, results, carried = at, [], seconds[-1]
            times, report = [clock()], clock() + PART_SECONDS
    progress[0] = -1


def _cell(columns: dict[str, list[Any]], at: int) -> dict[str, Any]:
    return {name: column[at] for name, column in columns.items()}


def _mapped(workspace: Workspace, batch: Batch, columns: dict[str, list[Any]]) -> Iterator[Result]:
    streams = (stream_of(batch.experiment, _cell(columns, at)) for at in range(len(batch)))
    try:
        results = batch.experiment.map(workspace, columns, streams)
    except _RAISED as error:
        yield from [Failure(workspace.explain(error), traceback.format_exc())] * len(batch)
        return
    while True:  # The caller stops at the last cell, so even StopIteration is a cell's failure.
        try:
            while True:
                yield next(results)
        except _RAISED as error:
            yield Failure(workspace.explain(error), traceback.format_exc())


def _task_by_task(
    workspace: Workspace, batch: Batch, columns: dict[str, list[Any]]
) -> Iterator[Result]:
    experiment = batch.experiment
    for first, stop in itertools.pairwise(batch.bounds().tolist()):
        cells = [_cell(columns, at) for at in range(first, stop)]
        wanted = np.flatnonzero(batch.wanted[first:stop].any(axis=0)).tolist()
        measures = [batch.measures[column] for column in wanted]
        stream = functools.partial(stream_of, experiment, cells[0])
        left = len(cells)
        try:
            outcomes = experiment.compute(workspace, cells, measures, stream)
            for _, outcome in zip(cells, outcomes, strict=True):
                found = dict(zip(wanted, outcome.entries, strict=True))
                entries = [found.get(i, Entry(math.nan)) for i in range(len(batch.measures))]
                left -= 1
                yield outcome._replace(entries=entries)
        except _RAISED as error:
            yield from [Failure(workspace.explain(error), traceback.format_exc())] * left


def _records(batch: Batch, results: Sequence[Result], seconds: Any) -> Records:
    """The records of what was wanted, from one result for each cell."""
    records, width = Records(len(batch)), len(batch.measures)
    figures = np.full((len(batch), width, 2), np.nan)
    reasons: dict[int, str] = {}
    values: dict[str, list[tuple[int, float]]] = defaultdict(list)
    if all(issubclass(kind, float) for kind in set(map(type, results))):
        figures[:, 0, 0], results = results, ()
    for at, result in enumerate(_checked(result, batch) for result in results):
        cell = int(batch.cells[at])
        if isinstance(result, Failure):
            reasons[at] = result.reason
            records.traceback = records.traceback or result.traceback
            continue
        for column, entry in enumerate(result.entries):
            figures[at, column] = entry.error, entry.uncertainty
            if entry.unresolved and batch.wanted[at, column]:
                records.unresolved[cell * width + column] = entry.unresolved
        for name, value in result.values.items():
            values[str(name)].append((cell, value))

    numbers, errors = batch.cells[:, None] * width + np.arange(width), figures[..., 0]
    sound = ((errors >= 0) & (errors < math.inf)) | np.isin(numbers, list(records.unresolved))
    for at, column in np.argwhere(batch.wanted & ~sound).tolist():
        reason = reasons.get(at, f"the error came out as {errors[at, column]}")
        records.failed[int(numbers[at, column])] = reason
    kept = batch.wanted & sound
    records.entries = np.column_stack([numbers[kept], figures[kept]])
    records.values = {name: np.array(rows, np.float64) for name, rows in values.items()}
    records.values["seconds"] = np.column_stack([batch.cells, seconds])[kept.any(axis=1)]
    return records


def _checked(result: Result, batch: Batch) -> Outcome | Failure:
    if not isinstance(result, Outcome | Failure):
        return Outcome([Entry(result)], {})
    taken = [name.lower() for name in (*RESERVED, *batch.axes)]
    for name in result.values if isinstance(result, Outcome) else ():
        if not re.fullmatch(r"[^\W_][\w -]{0,59}", str(name)) or str(name).lower() in taken:
            return Failure(f"{name!r} cannot name a result; return it under another name")
    return result
