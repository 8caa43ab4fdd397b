"""What a run would do, and what it would cost, judged from a short pilot. Nothing is written."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from pathlib import Path

from storage.status import Status
from storage.store import Store
from sweeps.execution.runner import Runners
from sweeps.planning.pilot import Estimate, estimate
from sweeps.spec.loading import SpecLike, load_spec
from sweeps.studies.provenance import holds_results, stale_studies
from sweeps.studies.recording import asked, missing
from sweeps.studies.requests import requested
from sweeps.studies.study import resolve, surveyed


@dataclass(frozen=True)
class Plan:
    """The cells of one experiment's grid."""

    experiment: str
    done: int
    to_do: int
    inadmissible: int
    cost: Estimate
    changes: list[str]
    """If there are any, a run needs `--recompute`, and nothing counts as done."""


def plan_sweep(
    spec: SpecLike, store: str | Path | None = None, *, pilot: float = 30, threads: int = 1
) -> list[Plan]:
    """Count the cells of each experiment, and spend about `pilot` seconds timing some."""
    loaded = load_spec(spec)
    with contextlib.closing(Runners()) as runners:
        studies = resolve(loaded, runners)
        stored = Store(loaded.location(store), missing_ok=True)
        stale = stale_studies(studies, stored)
        counts, pilots = [], []
        for study in studies:
            kept = (
                stored.read(study.name)
                if study.name in stored and study.name not in stale
                else None
            )
            group = requested(study, surveyed(study, runners), kept)
            by_cell = group.variables["seconds"].values.size, -1
            status, entries = group.variables["status"].values, missing(study, group)
            ours = asked(study, group).reshape(by_cell)
            to_do = int(entries.reshape(by_cell).any(axis=1).sum())
            barred = ours.any(axis=1) & (
                ~ours | (status.reshape(by_cell) == Status.INADMISSIBLE)
            ).all(axis=1)
            counts.append(
                (int(ours.any(axis=1).sum() - barred.sum()) - to_do, to_do, int(barred.sum()))
            )
            pilots.append((study, group, entries))
        costs = estimate(pilots, runners, pilot, threads)
    return [
        Plan(
            study.name,
            *count,
            cost,
            stale[study.name] if study.name in stale and holds_results(stored, study.name) else [],
        )
        for study, count, cost in zip(studies, counts, costs, strict=True)
    ]
