"""Computing stored cells again, to see whether they still give the same errors."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from storage.groups import Group
from sweeps.execution.batch import Batch
from sweeps.execution.runner import Runners
from sweeps.execution.supervision import Terms, supervise
from sweeps.rounding import within_rounding
from sweeps.studies.recording import work_for
from sweeps.studies.study import Study

BUDGET_SECONDS = 300.0


def find_drift(
    study: Study,
    group: Group,
    among: NDArray[np.bool_],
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
    seconds = np.nan_to_num(group.variables["seconds"].values.reshape(-1))
    among = among.reshape(len(seconds), -1)
    chosen = _draw(np.flatnonzero(among.any(axis=1)), seconds, count, budget)
    if not chosen:
        return 0, []
    entries = np.zeros_like(among)
    entries[chosen] = among[chosen]
    fresh, variations = _rebuild(Terms.of(study, runners), work_for(study, group, entries))

    errors, drift = group.variables["error"].values, []
    for entry in np.flatnonzero(entries).tolist():
        index = tuple(map(int, np.unravel_index(entry, errors.shape)))
        old, new = float(errors[index]), fresh.get(entry, "it gave no result")
        if isinstance(new, str) and not failing_is_drift:
            continue
        variation = variations.get(entry // entries.shape[1], math.nan)
        if isinstance(new, str) or not within_rounding(study, group, index, new, variation):
            at = zip(group.axes.items(), index, strict=True)
            cell = " ".join(f"{dim}={axis[i]}" for (dim, axis), i in at)
            outcome = f"now fails: {new}" if isinstance(new, str) else f"is now {new:.9g}"
            drift.append(
                f"{study.name} has drifted: the error at {cell} was {old:.9g} and {outcome}"
            )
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


def _rebuild(terms: Terms, work: Batch) -> tuple[dict[int, float | str], dict[int, float]]:
    """Each entry's fresh error, or why there is none, and each network's total variation."""
    fresh: dict[int, float | str] = {}
    variations: dict[int, float] = {}
    while len(work):  # A reply ends at a cell that crashed.
        reply = supervise(terms, work)
        for part in reply.parts:
            fresh |= {int(entry): float(error) for entry, error, _ in part.entries}
            fresh |= part.failed | part.inadmissible
            variations |= {int(cell): x for cell, x in part.values.get("total_variation", ())}
        if not reply.count:
            break
        work = work[reply.count :]
    return fresh, variations
