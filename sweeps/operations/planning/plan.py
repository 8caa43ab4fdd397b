"""What a run would do, and what it would cost, judged from a short pilot. Nothing is written."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from pathlib import Path

from storage.store import Store
from sweeps.isolation.runner import Runners
from sweeps.loading import SpecLike, load_spec
from sweeps.operations.planning.pilot import Estimate, estimate
from sweeps.results import Results
from sweeps.studies.provenance import holds_results, stale_studies
from sweeps.studies.requests import axes_of, requested
from sweeps.studies.resolving import studies_of
from sweeps.studies.survey import survey_of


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
        studies = studies_of(loaded, runners)
        stored = Store(loaded.location(store), missing_ok=True)
        stale = stale_studies(studies, stored)
        counts, pilots = [], []
        for study in studies:
            is_kept = study.name in stored and study.name not in stale
            kept = Results.stored(stored, study.name) if is_kept else None
            results = requested(study, survey_of(study, runners), kept)
            on_grid, missing = results.on(axes_of(study)), results.missing(axes_of(study))
            cells, admissible, to_do = (
                int(entries.any(axis=1).sum())
                for entries in (on_grid, on_grid & ~results.inadmissible(), missing)
            )
            counts.append((admissible - to_do, to_do, cells - admissible))
            pilots.append((study, results, missing))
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
