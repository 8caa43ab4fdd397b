"""The stages of one night, in order."""

from __future__ import annotations

import logging
import math
import time

import numpy as np

from sweeps.drift import find_drift
from sweeps.operations.nightly.history import extended_history, turned_slower
from sweeps.operations.nightly.seeds import request_seeds, shortfall
from sweeps.sweep import Sweep

DRIFT_CELLS = 3

log = logging.getLogger("sweeps")


class Night:
    """The steps that follow a sweep's own cells, held to the spec's `[nightly]` table."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.deadline = time.time() + sweep.spec.nightly.budget
        self.alarms: list[str] = []
        self.may_add_seeds = True
        self._rounds = self._jobs_noted = 0

    def note_failures(self) -> None:
        """Raise an alarm for each experiment whose cells have failed since the last call."""
        last = {job.conditions.experiment: job for job in self.sweep.jobs[self._jobs_noted :]}
        self._jobs_noted = len(self.sweep.jobs)
        for name, job in last.items():
            if count := job.failed_cells():
                self.alarms.append(f"{count:,} cells of {name} failed; `eignet show` says why")

    def check_drift(self) -> None:
        """Rebuild a few cells of earlier runs. If any has drifted, no seeds may be added."""
        sweep, rebuilt = self.sweep, 0
        drift: list[str] = []
        for name, results in sweep.results.items():
            sweep.check_stop()
            old = results.done() & results.without(sweep.withdrawn(name))
            for job in sweep.jobs:
                if job.conditions.experiment == name:
                    old[job.work.cells] = False
            count, found = find_drift(sweep.studies[name], results, old, sweep.runners, DRIFT_CELLS)
            drift, rebuilt = drift + found, rebuilt + count
        log.info("Rebuilt %d older cells: %s.", rebuilt, "they drifted" if drift else "no drift")
        self.alarms += drift
        self.may_add_seeds &= not drift

    def add_seeds(self) -> None:
        """One round of seeds for the widest quarter of the intervals, if there is time and need."""
        if time.time() > self.deadline:
            log.info("The night's budget is spent; the next night goes on from here.")
            self.may_add_seeds = False
            return
        sweep, target = self.sweep, self.sweep.spec.nightly.width
        wishes = {
            name: shortfall(
                study, sweep.results[name], sweep.withdrawn(name), sweep.fit(name), target
            )
            for name, study in sweep.studies.items()
            if "seed" in study.grid
        }
        widths = sorted(w for width, more in wishes.values() for w in width[more > 0])
        bar = widths[-max(math.ceil(len(widths) / 4), min(len(widths), 4))] if widths else math.inf
        entries = {
            name: request_seeds(
                sweep.studies[name],
                sweep.results[name],
                sweep.withdrawn(name),
                np.where(width >= bar, more, 0),
                retry=not self._rounds,
            )
            for name, (width, more) in wishes.items()
        }
        self._rounds += 1
        if names := [name for name in entries if entries[name].any()]:
            sweep.connect()
            sweep.compute_each(
                lambda name: sweep.compute(name, entries[name], self.deadline), names
            )
            self.note_failures()
        else:
            log.info("Every interval that seeds can narrow has reached the width.")
            self.may_add_seeds = False

    def record(self) -> None:
        """Fit, and append the exponents to the history."""
        sweep, groups = self.sweep, {}
        for name, results in sweep.results.items():
            # Extra seeds that the budget cut short are no part of the spec, so none is pending.
            results.set_pending(~sweep.on_grid(name), pending=False)
            results.flush()
            history = extended_history(sweep.writer, name, sweep.fit(name), sweep.began)
            groups[f"history/{name}"] = history
            self.alarms += turned_slower(name, history)
        sweep.writer.commit(groups, extended=groups)
