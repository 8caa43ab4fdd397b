"""Checking a store: its chunks, and a sample of its cells against fresh ones."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storage.damage import find_damage, salvaged
from storage.damage import repair as repair_chunks
from storage.groups import Group
from storage.places import Location
from storage.status import Status
from storage.store import Store
from storage.writer import writing
from sweeps.errors import InputError
from sweeps.execution.runner import Runners
from sweeps.execution.supervision import Terms, supervise
from sweeps.reduction import reduce_store
from sweeps.studies.provenance import stored_study
from sweeps.studies.recording import work_for
from sweeps.studies.study import Study

CHEAP_SECONDS = 5.0
RELATIVE, ABSOLUTE = 1e-6, 1e-13
"""Rounding on another processor. Weights cancel, so it is far above the machine's precision."""


@dataclass
class Findings:
    """What `verify_store` found. The store is sound if `problems` is empty."""

    problems: list[str] = field(default_factory=list)
    repaired: list[str] = field(default_factory=list)
    rebuilt: int = 0
    """How many cells were computed again."""


def verify_store(
    store: Location, *, cells: int = 3, repair: bool = False, code: Path | None = None
) -> Findings:
    """Read every chunk, and rebuild some `cells` of each experiment, which runs its code.

    With `repair`, the results in lost chunks become pending, for the next run to compute.
    """
    opened, findings = Store(store), Findings()
    damage = [f"the chunk {key} is {fault}" for key, fault in find_damage(opened).items()]
    if damage and repair:
        with writing(store) as writer:
            # These are made again, by the refit below and by the next run.
            derived = writer.paths("exponents")
            writer.commit({path: None for path in derived if writer.salvage(path)[1]})
            repair_chunks(writer)
        reduce_store(store)
        opened.refresh()
    (findings.repaired if repair else findings.problems).extend(damage)
    with contextlib.closing(Runners()) as runners:
        for name in opened.attrs.get("experiments", []) if cells else []:
            try:
                study = stored_study(opened, name, code)
            except InputError as error:
                findings.problems.append(str(error))
                continue
            group, _ = salvaged(opened, name)
            done = group.variables["status"].values == Status.DONE
            count, drift = find_drift(study, group, done, runners, cells)
            findings.rebuilt += count
            findings.problems += drift
    return findings


def find_drift(
    study: Study, group: Group, among: NDArray[np.bool_], runners: Runners, count: int
) -> tuple[int, list[str]]:
    """Compute some finished cells again. Returns how many, and a line for each that differs."""
    seconds = np.nan_to_num(group.variables["seconds"].values.reshape(-1))
    among = among.reshape(len(seconds), -1)
    known = np.flatnonzero(among.any(axis=1))
    if not len(known):
        return 0, []
    cheap = known[seconds[known] <= max(CHEAP_SECONDS, seconds[known].min())]
    # Not seeded, so that checks night after night cover more and more of the store.
    chosen = np.random.default_rng().choice(cheap, min(count, len(cheap)), replace=False)
    entries = np.zeros_like(among)
    entries[chosen] = among[chosen]
    reply = supervise(Terms.of(study, runners), work_for(study, group, entries))

    fresh: dict[int, float | str] = {}
    for part in reply.parts:
        fresh |= {int(entry): float(error) for entry, error, _ in part.entries} | part.failed
    errors, drift = group.variables["error"].values, []
    for entry in np.flatnonzero(entries).tolist():
        old, new = float(errors.flat[entry]), fresh[entry]
        if isinstance(new, str) or not abs(new - old) <= RELATIVE * old + ABSOLUTE:
            at = zip(group.axes.items(), np.unravel_index(entry, errors.shape), strict=True)
            cell = " ".join(f"{dim}={axis[i]}" for (dim, axis), i in at)
            outcome = f"now fails: {new}" if isinstance(new, str) else f"is now {new:.9g}"
            drift.append(
                f"{study.name} has drifted: the error at {cell} was {old:.9g} and {outcome}"
            )
    return len(chosen), drift
