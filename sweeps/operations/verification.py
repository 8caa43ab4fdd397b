"""Checking a store: its chunks, and a sample of its cells against fresh ones."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass, field
from pathlib import Path

from storage.damage import Damage, find_damage, salvaged
from storage.damage import repair as repair_damage
from storage.places import Location
from storage.store import Store
from storage.writer import writing
from sweeps.drift import BUDGET_SECONDS, find_drift
from sweeps.errors import InputError
from sweeps.isolation.runner import Runners
from sweeps.reduction import reduce_store
from sweeps.results import Results
from sweeps.scope import Scope
from sweeps.studies.provenance import stored_study

DEFAULT_CELLS = 3


@dataclass
class Findings:
    """What `verify_store` found. The store is sound if `problems` is empty."""

    problems: list[str] = field(default_factory=list)
    repaired: list[str] = field(default_factory=list)
    rebuilt: int = 0
    """How many cells were computed again."""


def verify_store(
    store: Location, *, cells: int | None = None, repair: bool = False, code: Path | None = None
) -> Findings:
    """Read every chunk, and rebuild so many `cells` of each fitted experiment, by its code.

    By default that is three cells, or fewer if they are slow. With `repair`, lost results become
    pending, for the next run to compute.
    """
    opened, findings = Store(store), Findings()
    damage = _described(find_damage(opened))
    if damage and repair:
        with writing(store) as writer:
            # These are made again, by the refit below and by the next run.
            derived = writer.paths("exponents")
            writer.commit({path: None for path in derived if writer.salvage(path)[1]})
            repair_damage(writer)
        reduce_store(store)
        opened.refresh()
    (findings.repaired if repair else findings.problems).extend(damage)
    count, budget = (DEFAULT_CELLS, BUDGET_SECONDS) if cells is None else (cells, math.inf)
    with contextlib.closing(Runners()) as runners:
        for name, withdrawn in Scope.of(opened).fitted(opened).items() if count else []:
            try:
                study = stored_study(opened, name, runners, code)
            except InputError as error:
                findings.problems.append(str(error))
                continue
            results = Results(salvaged(opened, name)[0])
            done = results.done() & results.without(withdrawn)
            rebuilt, drift = find_drift(study, results, done, runners, count, budget)
            findings.rebuilt += rebuilt
            findings.problems += drift
    return findings


def _described(damage: Damage) -> list[str]:
    return [f"the chunk {key} is {fault}" for key, fault in damage.chunks.items()] + [
        f"{path} has lost the figures of {count:,} finished "
        f"{'entry' if count == 1 else 'entries'}, as happens in a copy made during a run"
        for path, count in damage.entries.items()
    ]
