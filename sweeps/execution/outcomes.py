"""From what the cells of a batch gave to the records that go back to the driver."""

from __future__ import annotations

import functools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sweeps.execution.batch import Batch
from sweeps.experiments.base import Entry, Outcome
from sweeps.records import RESERVED, Records
from sweeps.usercode.messages import one_line

LONGEST_NAME = 60


class Failure(NamedTuple):
    """A cell that raised."""

    reason: str
    traceback: str = ""


class Skip(NamedTuple):
    """A cell that declared its combination inadmissible."""

    reason: str


Result = Outcome | float | Failure | Skip


def records_of(batch: Batch, results: Sequence[Result], seconds: Any) -> Records:
    """The records of a batch's entries, from one result for each cell."""
    records, width = Records(len(batch)), len(batch.measures)
    figures = np.full((len(batch), width, 2), np.nan)
    missed: dict[int, Failure | Skip] = {}
    outputs: dict[str, list[tuple[int, float]]] = defaultdict(list)
    if all(issubclass(kind, float) for kind in set(map(type, results))):
        figures[:, 0, 0], results = results, ()
    for at, result in enumerate(results):
        cell = int(batch.cells[at])
        if isinstance(result, Failure | Skip):
            missed[at] = result
            continue
        outcome = result if isinstance(result, Outcome) else Outcome([Entry(result)], {})
        for column, entry in enumerate(outcome.entries):
            figures[at, column] = entry.error, entry.uncertainty
            if entry.unresolved and batch.entries[at, column]:
                records.unresolved[cell * width + column] = entry.unresolved
        for name, value in _storable(outcome, tuple(batch.axes), records.dropped).items():
            outputs[name].append((cell, value))

    numbers, errors = batch.cells[:, None] * width + np.arange(width), figures[..., 0]
    sound = ((errors >= 0) & (errors < math.inf)) | np.isin(numbers, list(records.unresolved))
    for at, column in np.argwhere(batch.entries & ~sound).tolist():
        miss = missed.get(at, Failure(f"the error came out as {errors[at, column]}"))
        if isinstance(miss, Skip):
            records.inadmissible[int(numbers[at, column])] = miss.reason
        else:
            records.failed[int(numbers[at, column])] = miss.reason
            records.traceback = records.traceback or miss.traceback
    kept = batch.entries & sound
    records.entries = np.column_stack([numbers[kept], figures[kept]])
    records.outputs = {name: np.array(rows, np.float64) for name, rows in outputs.items()}
    records.seconds = np.column_stack([batch.cells, seconds])[kept.any(axis=1)]
    return records


def _storable(outcome: Outcome, axes: tuple[str, ...], dropped: dict[str, str]) -> dict[str, float]:
    """A cell's outputs by their names in the store. `dropped` gains the others."""
    names = {key: _stored_name(str(key), axes) for key in outcome.outputs}
    kept: dict[str, float] = {}
    # A name that is stored as it is has the first claim to it.
    for key in sorted(names, key=lambda key: names[key] != key):
        if (value := outcome.outputs[key]) is None:
            dropped[one_line(str(key))] = "it is not one real number"
        elif names[key] in kept:
            dropped[one_line(str(key))] = f"another result is stored as {names[key]}"
        else:
            kept[names[key]] = value
    return kept


@functools.lru_cache(maxsize=4096)
def _stored_name(key: str, axes: tuple[str, ...]) -> str:
    """A name that can be a folder beside those of the axes and of our own variables."""
    name = re.sub(r"[^\w -]", "_", key.strip())
    is_taken = name.lower() in (other.lower() for other in (*RESERVED, *axes))
    name = f"cell_{name}" if is_taken or not name[:1].isalnum() else name
    return name[:LONGEST_NAME].strip()
