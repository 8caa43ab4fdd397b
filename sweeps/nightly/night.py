"""The stages of one night, in order."""

from __future__ import annotations

import logging
import math
import time

import numpy as np

from storage.status import Status
from sweeps.nightly.history import extended_history, turned_slower
from sweeps.nightly.seeds import shortfall, with_more_seeds
from sweeps.sweep import Sweep
from sweeps.verification import find_drift

DRIFT_CELLS = 3

log = logging.getLogger("sweeps")


class Night:
    """A sweep that is under way, held to the spec's `[nightly]` table."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.alarms: list[str] = []
        self._deadline = time.time() + sweep.spec.nightly.budget
        self._rounds = 0
        self._new = {name: job.work.cells for name, job in sweep.jobs.items()}

    def finish(self) -> None:
        """Wait for the cells under way, until the budget is spent."""
        if not self.sweep.wait(deadline=self._deadline):
            log.info("The night's budget is spent.")
        self.sweep.stop()
        self.sweep.wait()
        for name, job in self.sweep.jobs.items():
            variables = self.sweep.recorders[name].ledger.group.variables
            failed = (
                variables["status"].values.reshape(variables["seconds"].values.size, -1)
                == Status.FAILED
            )
            if count := int(failed[job.work.cells].any(axis=1).sum()):
                self.alarms.append(f"{count:,} cells of {name} failed; `eignet show` says why")

    def check_drift(self) -> bool:
        """Rebuild a few cells of earlier runs. True if they agree."""
        drift = []
        for name, recorder in self.sweep.recorders.items():
            group = recorder.ledger.group
            old = group.variables["status"].values == Status.DONE
            old.reshape(group.variables["seconds"].values.size, -1)[self._new.get(name, [])] = False
            drift += find_drift(recorder.study, group, old, self.sweep.runners, DRIFT_CELLS)[1]
        self.alarms += drift
        return not drift

    def refine(self) -> bool:
        """One round of seeds for the widest quarter of the intervals. False once there is none."""
        if time.time() > self._deadline:
            return False
        sweep = self.sweep
        recorders = {name: r for name, r in sweep.recorders.items() if "seed" in r.study.grid}
        wishes = {
            name: shortfall(r.study, r.ledger.group, sweep.reduce(name), sweep.spec.nightly.width)
            for name, r in recorders.items()
        }
        widths = sorted(w for width, more in wishes.values() for w in width[more > 0])
        bar = widths[-max(math.ceil(len(widths) / 4), min(len(widths), 4))] if widths else math.inf
        entries = {}
        for name, (width, more) in wishes.items():
            study, ledger = recorders[name].study, recorders[name].ledger
            group, wanted = with_more_seeds(
                study, ledger.group, np.where(width >= bar, more, 0), retry=not self._rounds
            )
            if wanted.any():
                ledger.grow(group)
                entries[name] = wanted
        self._rounds += 1
        if entries:
            sweep.start(entries)
            self.finish()
        return bool(entries)

    def record(self) -> None:
        """Fit, and append the exponents to the history."""
        sweep, groups = self.sweep, {}
        for name in sweep.recorders:
            history = extended_history(sweep.writer, name, sweep.reduce(name), sweep.began)
            groups[f"history/{name}"] = history
            self.alarms += turned_slower(name, history)
        sweep.writer.commit(groups, extended=groups)
