"""A job: the cells to compute for one experiment, and what has come of them so far."""

from __future__ import annotations

import logging
import math
import threading
from dataclasses import replace

import numpy as np

from sweeps.execution.batch import Batch
from sweeps.execution.supervision import Conditions, Reply
from sweeps.isolation.runner import Runners
from sweeps.results import Mask, OpenResults, Results
from sweeps.studies.inputs import Inputs
from sweeps.studies.study import Study
from sweeps.versions import versions

FIRST_FAILURES = 6
"""After so many chains have failed, with no success ever, a job is put on trial."""
PROBES = 10
"""Chains from all over the grid that a trial tries; as many again for each earlier failure."""
MOST_WARNINGS = 10

log = logging.getLogger("sweeps")


def batch_of(study: Study, results: Results, entries: Mask) -> Batch:
    """The cells of a study that have any of these entries, curve by curve."""
    return Batch.of(study.experiment, study.declaration, results.axes, entries)


def conditions_of(study: Study, runners: Runners) -> Conditions:
    """The conditions of a study's cells, for runners on this machine."""
    memory_limit = study.table.memory_limit and int(study.table.memory_limit)
    return Conditions(study.name, runners, study.bundle, study.table.time_limit, memory_limit)


def conditions_for_workers(
    study: Study, runners: Runners, inputs: Inputs, *, are_local: bool
) -> Conditions:
    """Workers on other machines also get the study's files, and our versions to match."""
    conditions = conditions_of(study, runners)
    if are_local:
        return conditions
    return replace(conditions, bundle=study.bundle.packed(inputs.digests), versions=versions())


class Job:
    """Records what comes back, and decides whether an experiment that only fails is given up."""

    def __init__(
        self, conditions: Conditions, work: Batch, results: OpenResults, inputs: Inputs
    ) -> None:
        self.conditions, self.work = conditions, work
        self.results, self._inputs = results, inputs
        self.computed = 0
        """How many of its cells have come back."""
        self.seconds = 0.0
        """The time that those took, summed over the workers."""
        self.computed_early = 0
        """How many of those came back before anyone waited for them."""
        self.has_success = bool(results.finished().any())
        """Whether any cell of this experiment has ever succeeded."""
        self.traceback = ""
        """Of the first cell that failed."""
        self.peak_memory, self.least_memory = 0, math.inf
        """The bytes that its runners were seen to hold."""
        self.winding_down_since: float | None = None
        """The `time.monotonic` from which it is to begin no further chain."""
        self.ended = threading.Event()
        self.error: BaseException | None = None
        """What ended it early, if anything did."""
        self.held_back: Batch | None = None
        """During a trial, the cells that wait for a probe to succeed."""
        self._failed_before = int(results.failed().sum())
        self._failed_chains = 0
        self._has_new_inputs = False
        self._dropped: set[str] = set()

    def record(self, reply: Reply, known: int = 0) -> None:
        """Take a reply into memory, but for the parts within its batch's first `known` cells."""
        self._has_new_inputs |= self._inputs.note(reply.reads)
        self.peak_memory = max(self.peak_memory, reply.peak_memory)
        self.least_memory = min(self.least_memory, reply.least_memory)
        end = reply.start
        for part in reply.parts:
            if (end := end + part.count) <= known:
                continue
            if lacking := self.results.lacking(list(part.outputs)):
                part.dropped |= self.results.add_outputs(lacking)
            self._warn_of(part.dropped)
            self.results.record(part)
            self.has_success |= part.has_success
            self.traceback = self.traceback or part.traceback

    def count(self, chains: Batch) -> None:
        """Note that some whole chains have come back."""
        self.computed += len(chains)
        last_cells = chains.cells[np.roll(chains.opens, -1)]  # A chain's time adds up.
        self.seconds += float(np.nansum(self.results.seconds_of(last_cells)))
        if not self.has_success:
            self._failed_chains += int(chains.opens.sum())

    def flush(self) -> None:
        """Make what is recorded durable, after the list of files that it depends on."""
        self._inputs.check()
        if self._has_new_inputs:
            self.results.annotate(self._inputs.attrs())
            self._has_new_inputs = False
        self.results.flush()

    def needs_trial(self) -> bool:
        """Whether its first chains have all failed, and it has had no trial yet."""
        is_failing = not self.has_success and self._failed_chains >= FIRST_FAILURES
        return is_failing and self.held_back is None

    def begin_trial(self, untried: list[Batch]) -> Batch:
        """Choose the probes among the cells not tried yet, and hold back the others."""
        cells = np.concatenate([np.zeros(0, np.intp), *(batch.cells for batch in untried)])
        rest = self.work[np.isin(self.work.cells, cells)]
        chain_of_cell, chains = np.cumsum(rest.opens) - 1, int(rest.opens.sum())
        count = min(PROBES * (1 + self._failed_before), chains)
        probes = np.linspace(0, chains - 1, count).round().astype(int)
        is_probe = np.isin(chain_of_cell, probes)
        self.held_back = rest[~is_probe]
        return rest[is_probe]

    def _warn_of(self, dropped: dict[str, str]) -> None:
        name = self.conditions.experiment
        for output, reason in dropped.items():
            if output not in self._dropped and len(self._dropped) < MOST_WARNINGS:
                message = "%s: the result %r is not stored: %s."
                log.warning(message, name, output, reason, extra={"experiment": name})
                self._dropped.add(output)
