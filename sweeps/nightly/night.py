"""The stages of one night, in order."""

from __future__ import annotations

import logging
import math
import time

import numpy as np

from storage.status import Status
from sweeps.drift import find_drift
from sweeps.nightly.history import extended_history, turned_slower
from sweeps.nightly.seeds import shortfall, with_more_seeds
from sweeps.scope import in_scope
from sweeps.studies.recording import asked
from sweeps.sweep import Sweep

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
        self.sweep.wait(deadline=self._deadline)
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
        drift: list[str] = []
        rebuilt = 0
        for name, recorder in self.sweep.recorders.items():
            group = recorder.ledger.group
            old = group.variables["status"].values == Status.DONE
            old &= in_scope(group, self.sweep.withdrawn(name))
            old.reshape(group.variables["seconds"].values.size, -1)[self._new.get(name, [])] = False
            count, found = find_drift(recorder.study, group, old, self.sweep.runners, DRIFT_CELLS)
            drift, rebuilt = drift + found, rebuilt + count
        log.info("Rebuilt %d older cells: %s.", rebuilt, "they drifted" if drift else "no drift")
        self.alarms += drift
        return not drift

    def refine(self) -> bool:
        """One round of seeds for the widest quarter of the intervals. False once there is none."""
        if time.time() > self._deadline:
            log.info("The night's budget is spent; the next night goes on from here.")
            return False
        sweep = self.sweep
        recorders = {name: r for name, r in sweep.recorders.items() if "seed" in r.study.grid}
        target = sweep.spec.nightly.width
        wishes = {
            name: shortfall(
                r.study, r.ledger.group, sweep.withdrawn(name), sweep.reduce(name), target
            )
            for name, r in recorders.items()
        }
        widths = sorted(w for width, more in wishes.values() for w in width[more > 0])
        bar = widths[-max(math.ceil(len(widths) / 4), min(len(widths), 4))] if widths else math.inf
        entries = {}
        for name, (width, more) in wishes.items():
            study, ledger = recorders[name].study, recorders[name].ledger
            granted = np.where(width >= bar, more, 0)
            group, wanted = with_more_seeds(
                study, ledger.group, sweep.withdrawn(name), granted, retry=not self._rounds
            )
            if wanted.any():
                ledger.grow(group)
                entries[name] = wanted
        self._rounds += 1
        if entries:
            sweep.start(entries)
            self.finish()
        else:
            log.info("Every interval that seeds can narrow has reached the width.")
        return bool(entries)

    def record(self) -> None:
        """Fit, and append the exponents to the history."""
        sweep, groups = self.sweep, {}
        for name, recorder in sweep.recorders.items():
            # Extra seeds that the budget cut short are no part of the spec, so none is pending.
            ledger = recorder.ledger
            pending = ledger.group.variables["status"].values == Status.PENDING
            extra = np.flatnonzero(pending & ~asked(recorder.study, ledger.group))
            ledger.put("status", extra, np.full(len(extra), Status.UNREQUESTED))
            ledger.flush()
            history = extended_history(sweep.writer, name, sweep.reduce(name), sweep.began)
            groups[f"history/{name}"] = history
            self.alarms += turned_slower(name, history)
        sweep.writer.commit(groups, extended=groups)
