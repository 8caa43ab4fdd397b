"""Computing stored cells again, to see whether they still give the same errors."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sweeps.execution.batch import Batch
from sweeps.execution.job import batch_of, conditions_of
from sweeps.execution.supervision import Conditions, supervise
from sweeps.experiments.base import StoredEntry
from sweeps.isolation.runner import Runners
from sweeps.results import Mask, Results
from sweeps.studies.study import Study
from sweeps.usercode.reads import Read

BUDGET_SECONDS = 300.0


@dataclass
class Rebuilt:
    """What some cells gave when they were computed again."""

    errors: dict[int, float | str] = field(default_factory=dict)
    """Each entry's error, or why there is none."""
    outputs: dict[int, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    """Of each cell."""
    unresolved: set[int] = field(default_factory=set)
    inadmissible: set[int] = field(default_factory=set)
    reads: set[Read] = field(default_factory=set)


def find_drift(
    study: Study,
    results: Results,
    among: Mask,
    runners: Runners,
    count: int,
    budget: float = BUDGET_SECONDS,
    *,
    failing_is_drift: bool = True,
) -> tuple[int, list[str]]:
    """Compute up to `count` finished cells again. Returns how many, and a line for each change.

    One cell is drawn from all, however slow. The others must fit in `budget` seconds together,
    judged by their stored times.
    """
    chosen = _draw(np.flatnonzero(among.any(axis=1)), np.nan_to_num(results.seconds), count, budget)
    if not chosen:
        return 0, []
    entries = np.zeros_like(among)
    entries[chosen] = among[chosen]
    fresh = rebuild(conditions_of(study, runners), batch_of(study, results, entries))

    drift = []
    for number in np.flatnonzero(entries).tolist():
        stored, new = results.entry(number), fresh.errors.get(number, "it gave no result")
        if isinstance(new, str):
            has_drifted, outcome = failing_is_drift, f"now fails: {new}"
        else:
            outputs = fresh.outputs[number // among.shape[1]]
            low, high = study.experiment.rounding_range(stored, outputs)
            has_drifted, outcome = not low <= new <= high, f"is now {new:.9g}"
        if has_drifted:
            was = f"the error at {cell_named(stored)} was {stored.error:.9g}"
            drift.append(f"{study.name} has drifted: {was} and {outcome}")
    return len(chosen), drift


def _draw(
    cells: NDArray[np.intp], seconds: NDArray[np.float64], count: int, budget: float
) -> list[int]:
    # Not seeded, so that checks night after night cover more and more of the store.
    shuffled = np.random.default_rng().permutation(cells)
    chosen: list[int] = []
    for cell in map(int, shuffled):
        if len(chosen) == count:
            break
        cost = seconds[cell] if chosen else 0
        if cost <= budget:
            chosen.append(cell)
            budget -= cost
    return chosen


def cell_named(entry: StoredEntry) -> str:
    """An entry's labels, as messages give them."""
    return " ".join(f"{dim}={label}" for dim, label in entry.labels.items())


def rebuild(conditions: Conditions, work: Batch) -> Rebuilt:
    """Compute a batch in a runner of this machine, and store nothing."""
    fresh = Rebuilt()
    while len(work):  # A reply ends at a cell that crashed.
        reply = supervise(conditions, work)
        fresh.reads |= reply.reads
        for part in reply.parts:
            fresh.errors |= {int(entry): float(error) for entry, error, _ in part.entries}
            fresh.errors |= part.failed | part.inadmissible
            fresh.unresolved.update(part.unresolved)
            fresh.inadmissible.update(part.inadmissible)
            for name, rows in part.outputs.items():
                for cell, value in rows:
                    fresh.outputs[int(cell)][name] = value
        if not reply.end:
            break
        work = work[reply.end :]
    return fresh
