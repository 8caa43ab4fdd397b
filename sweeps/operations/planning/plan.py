"""What a run would do, and what it would cost, judged from a short pilot. Nothing is written."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from storage.store import Store
from sweeps.isolation.runner import Runners
from sweeps.loading import SpecLike, load_spec
from sweeps.operations.planning.pilot import Estimate, estimate
from sweeps.studies.carrying import carried_results
from sweeps.studies.comparison import Changes
from sweeps.studies.matching import matches_of
from sweeps.studies.provenance import stale_among
from sweeps.studies.requests import requested
from sweeps.studies.resolving import studies_of
from sweeps.studies.study import axes_of
from sweeps.studies.survey import survey_of
from sweeps.upgrading import upgraded


@dataclass(frozen=True)
class Plan:
    """The cells of one experiment's grid."""

    experiment: str
    done: int
    to_do: int
    inadmissible: int
    cost: Estimate
    changes: list[str]
    """If there are any, a run needs `--recompute` or `--keep`."""
    may_be_kept: bool
    """Whether `--keep` could accept those changes."""
    harmless: list[str]
    """A line for each change that a run would follow by itself."""


def plan_sweep(
    spec: SpecLike,
    store: str | Path | None = None,
    *,
    pilot: float = 30,
    threads: int = 1,
    keep: bool = False,
    only: Sequence[str] | None = None,
) -> list[Plan]:
    """Count the cells of each experiment, and spend about `pilot` seconds timing some.

    Stale results do not count as done, unless with `keep` they may be kept.
    """
    loaded = load_spec(spec)
    with contextlib.closing(Runners()) as runners:
        studies = studies_of(loaded, runners, only)
        stored = Store(loaded.location(store), missing_ok=True)
        matches = matches_of(studies, stored, runners, in_spec=loaded.experiments, keep=keep)
        matches = upgraded(matches, stored, runners)
        stale = stale_among(matches)
        lost = [name for name, changes in stale.items() if not (keep and changes.may_be_kept)]
        matches = [match.afresh() if match.given.name in lost else match for match in matches]
        counts, pilots = [], []
        for match in matches:
            study = match.study
            results = requested(study, survey_of(study, runners), carried_results(match, stored))
            on_grid, missing = results.on(axes_of(study)), results.missing(axes_of(study))
            cells, admissible, to_do = (
                int(entries.any(axis=1).sum())
                for entries in (on_grid, on_grid & ~results.inadmissible(), missing)
            )
            counts.append((admissible - to_do, to_do, cells - admissible))
            pilots.append((study, results, missing))
        costs = estimate(pilots, runners, pilot, threads)
    plans = []
    for match, count, cost in zip(matches, counts, costs, strict=True):
        changes = stale.get(name := match.given.name, Changes())
        plans.append(Plan(name, *count, cost, changes.stale, changes.may_be_kept, match.lines()))
    return plans
