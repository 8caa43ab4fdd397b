"""The steps of one night, in order."""

from __future__ import annotations

import json
import logging
import math
import random
import time
from collections import Counter
from collections.abc import Mapping, Sequence

import xarray as xr

from sweeps.drift import BUDGET_SECONDS, find_drift
from sweeps.execution.job import Job
from sweeps.operations.nightly import failures, history
from sweeps.operations.nightly.costs import Footprint
from sweeps.operations.nightly.curves import Curve
from sweeps.operations.nightly.entries import CurveEntries, entries_for, has_room, labels_for
from sweeps.operations.nightly.outlook import outlook
from sweeps.operations.nightly.prospects import Prospects
from sweeps.operations.nightly.rounds import Choice, choose
from sweeps.results import Mask, grow_all
from sweeps.sweep import Sweep

DRIFT_CELLS = 3
DRIFT_SHARE = 0.1
"""Of the budget, for the check for drift."""
MEMORY_SHARE = 0.7
"""Of a worker's memory, up to which a cell is planned."""

SETTLED = "Nothing is left to settle."
AT_LIMITS = "Nothing that is still open can be settled within the nights' limits."
SPENT = "The budget is spent; the next night goes on from here."
TOO_SHORT = "What is left needs cells that would overrun the budget."
DRIFTED = "Older cells have drifted, so none was added."

log = logging.getLogger("sweeps")


class Night:
    """The steps that follow a sweep's own cells, held to the spec's `[nightly]` table."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep, self._table = sweep, sweep.spec.nightly
        sweep.connect_if_needed()  # Before the clock starts, so that any budget computes a cell.
        self.deadline = time.time() + self._table.budget
        self.alarms: list[str] = []
        self.ending = ""
        """Why no more cells are added, once that is so."""
        self._remarks: dict[str, list[str]] = {name: [] for name in sweep.studies}
        self._before = {name: history.stored_verdicts(sweep.writer, name) for name in sweep.studies}
        self._failed_before = {name: failures.added_failures(sweep, name) for name in sweep.studies}
        self._exponents: dict[str, xr.Dataset] = {}
        self._curves: dict[str, list[Curve]] = {}
        """Like `_exponents`, only of the experiments that have gained no cell since."""
        self._footprints = {
            name: history.stored_footprints(sweep.writer, name) for name in sweep.studies
        }
        self._cells: Counter[str] = Counter()
        self._seconds = dict.fromkeys(sweep.studies, 0.0)
        self._jobs_noted = self._rounds = 0
        self._is_recorded = False

    def note_jobs(self) -> None:
        """Take in the jobs since the last call."""
        jobs = self.sweep.jobs[self._jobs_noted :]
        self._jobs_noted += len(jobs)
        for job in jobs:
            name = job.conditions.experiment
            self._exponents.pop(name, None)
            self._curves.pop(name, None)
            self._cells[name] += job.computed
            self._seconds[name] += job.seconds
            self._note_footprint(job)
            self._remarks[name] += failures.sizes_given_up(self.sweep, job)

    def check_drift(self) -> None:
        """Rebuild a few cells of earlier runs. If any has drifted, no cells are added."""
        sweep, budget, rebuilt = self.sweep, self._table.budget, 0
        ends = time.time() + DRIFT_SHARE * budget
        seconds = min(DRIFT_SHARE * budget / len(sweep.results), BUDGET_SECONDS)
        # Not seeded, so that short nights come to every experiment in time.
        for name in random.sample(list(sweep.results), len(sweep.results)):
            sweep.check_stop()
            if rebuilt and time.time() > ends:
                break
            study, results = sweep.studies[name], sweep.results[name]
            old = results.done() & results.without(sweep.withdrawn(name))
            old[results.seconds > budget / 2] = False
            for job in sweep.jobs:
                if job.conditions.experiment == name:
                    old[job.work.cells] = False
            count, drift = find_drift(study, results, old, sweep.runners, DRIFT_CELLS, seconds)
            rebuilt += count
            for line in drift:
                self._alarm(name, line)
                self.ending = DRIFTED
        outcome = "they drifted" if self.ending == DRIFTED else "no drift"
        log.info("Rebuilt %d older cells: %s.", rebuilt, outcome)

    def add_cells(self) -> None:
        """One round of the steps that gain most for their cost, or else the night's `ending`."""
        sweep, budget = self.sweep, self._table.budget
        if time.time() > self.deadline:
            self.ending = SPENT
            return
        for name in sweep.studies:
            if not self._rounds:
                failures.retry_added(sweep, name)
            if name not in self._curves:
                self._curves[name] = self._prospects(name).curves()
        self._rounds += 1
        curves = [curve for some in self._curves.values() for curve in some]
        if not any(curve.best_step(math.inf) for curve in curves):
            is_open = any(
                ((fit["verdict"] == "inconclusive") & fit["theory"].notnull()).any()
                for fit in self._exponents.values()
            )
            self.ending = AT_LIMITS if is_open else SETTLED
            return
        threads = sweep.capacity().threads
        if not (chosen := choose(self._curves, self.deadline - time.time(), threads)):
            self.ending = SPENT if any(curve.best_step(budget) for curve in curves) else TOO_SHORT
            return
        entries = self._request(chosen)
        sweep.compute_each(
            lambda name: sweep.compute(name, entries[name], self.deadline, time_limit=budget),
            entries,
        )
        self.note_jobs()

    def record(self) -> None:
        """Fit, and append the exponents and the night's account to the history, once."""
        if self._is_recorded:
            return
        sweep, groups = self.sweep, {}
        for name, results in sweep.results.items():
            # Added cells that the budget cut short are no part of the spec, so none is pending.
            if (unfinished := results.pending() & ~sweep.on_grid(name)).any():
                results.set_pending(unfinished, pending=False)
                results.flush()
                self._exponents.pop(name, None)
            newly = max(failures.added_failures(sweep, name) - self._failed_before[name], 0)
            if count := sweep.failed_cells(name) + newly:
                self._alarm(name, f"{count:,} cells of {name} failed; `eignet show` says why")
            exponents = self.exponents(name)
            for line in history.turned_slower(sweep.writer, name, exponents):
                self._alarm(name, line)
            prospects = self._prospects(name)
            account = outlook(prospects, exponents, self._table.budget) | {
                "verdict_before": history.aligned_verdicts(self._before[name], exponents),
                "night_budget": float(self._table.budget),
                "night_cells": self._cells[name],
                "night_seconds": self._seconds[name],
                "night_ending": self.ending,
                "night_remarks": "\n".join(dict.fromkeys(self._remarks[name])),
            }
            longer = history.extended_history(sweep.writer, name, exponents, sweep.began, account)
            if prospects.footprint:
                longer.attrs[history.FOOTPRINT] = json.dumps(prospects.footprint)
            groups[f"history/{name}"] = longer
        sweep.save_fits(groups)
        self._is_recorded = True

    def exponents(self, name: str) -> xr.Dataset:
        """An experiment's fit, with all that has been computed so far."""
        if name not in self._exponents:
            self._exponents[name] = self.sweep.fit(name)
        return self._exponents[name]

    def _request(self, chosen: Mapping[str, Sequence[Choice]]) -> dict[str, Mask]:
        """Make room in the store for some steps, and mark their entries as pending."""
        sweep, grids = self.sweep, {}
        for name, choices in chosen.items():
            study, results = sweep.studies[name], sweep.results[name]
            labels = labels_for(study, results, sweep.withdrawn(name), choices)
            if has_room(results, labels):
                grids[name] = labels
            else:
                self._curves[name] = []
                self._remarks[name].append(f"{name} has as many entries as a store allows.")
        grow_all({sweep.results[name]: labels for name, labels in grids.items()})
        entries = {}
        for name in grids:
            study, results = sweep.studies[name], sweep.results[name]
            entries[name] = entries_for(study, results, sweep.withdrawn(name), chosen[name])
            results.set_pending(entries[name], pending=True)
        return entries

    def _prospects(self, name: str) -> Prospects:
        sweep, footprints, memory = self.sweep, self._footprints[name], math.inf
        study, exponents = sweep.studies[name], self.exponents(name)
        if footprints:
            memory = MEMORY_SHARE * min(sweep.capacity().memory, study.table.memory_limit or memory)
        entries = CurveEntries(study, sweep.results[name], sweep.withdrawn(name))
        return Prospects(entries, exponents, self._table, footprints, memory)

    def _alarm(self, name: str, line: str) -> None:
        self.alarms.append(line)
        self._remarks[name].insert(0, line)  # A summary shows only the first few.

    def _note_footprint(self, job: Job) -> None:
        if job.computed and job.peak_memory:
            work = job.work
            labels = work.axes[work.declaration.size][work.curves_and_sizes()[1]]
            ends = float(labels.min()), float(labels.max())
            found = Footprint(ends, job.peak_memory, job.least_memory)
            self._footprints[job.conditions.experiment].append(found)
