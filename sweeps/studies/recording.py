"""Between a group of results and batches: which cells to compute, and what came of them."""

from __future__ import annotations

import logging
import math

import numpy as np
from numpy.typing import NDArray

from storage.groups import Group
from storage.ledger import Ledger
from storage.status import FINISHED, Status
from sweeps.execution.batch import Batch, Records
from sweeps.execution.supervision import Reply
from sweeps.studies.inputs import Inputs
from sweeps.studies.requests import axes_of
from sweeps.studies.study import Study, measures_of

MOST_VARIABLES = 1000
"""In one group of results. The driver holds each for every cell."""
MOST_WARNINGS = 10

log = logging.getLogger("sweeps")


def asked(study: Study, group: Group) -> NDArray[np.bool_]:
    """Which entries of the group lie on the study's grid."""
    mask = np.zeros(group.variables["status"].values.shape, bool)
    mask[group.index(axes_of(study), tuple(group.axes))] = True
    return mask


def missing(study: Study, group: Group) -> NDArray[np.bool_]:
    """Which entries of the study's grid are pending, or have failed before."""
    status = group.variables["status"].values
    return asked(study, group) & np.isin(status, [Status.PENDING, Status.FAILED])


def work_for(study: Study, group: Group, entries: NDArray[np.bool_]) -> Batch:
    """The cells that have any of these entries, curve by curve."""
    experiment = study.experiment
    axes = {dim: group.axes[dim] for dim in study.grid}
    measures = measures_of({dim: group.axes[dim].tolist() for dim in study.measure})
    wanted = entries.reshape(-1, len(measures))
    cells = tasks = np.flatnonzero(wanted.any(axis=1))
    if experiment.nested:
        shape = [len(axis) for axis in axes.values()]
        at = list(axes).index(experiment.size)
        stride = math.prod(shape[at + 1 :])
        tasks = cells - cells // stride % shape[at] * stride
        order = np.argsort(tasks, kind="stable")
        cells, tasks = cells[order], tasks[order]
    opens = np.diff(tasks, prepend=-1) != 0
    return Batch(experiment, measures, axes, cells, wanted[cells], opens)


class Recorder:
    """Enters replies in a ledger. A cell that gains a measure keeps its first figures."""

    def __init__(self, study: Study, ledger: Ledger, inputs: Inputs) -> None:
        self.study, self.ledger, self.inputs = study, ledger, inputs
        self._has_new_inputs = False
        self._dropped: set[str] = set()

    def record(self, reply: Reply) -> None:
        """Take a reply into memory."""
        self._has_new_inputs |= self.inputs.note(reply.reads)
        for part in reply.parts:
            for name in sorted(part.values.keys() - self.ledger.group.variables.keys()):
                if obstacle := self._obstacle_to(name):
                    del part.values[name]
                    part.dropped[name] = obstacle
                else:
                    self.flush()
                    self.ledger.add(name, tuple(self.study.grid))
            self._warn_of(part.dropped)
            self._enter(part)

    def flush(self) -> None:
        """Make it durable, after the list of files that it depends on."""
        ledger = self.ledger
        self.inputs.check()
        if self._has_new_inputs:
            ledger.group.attrs |= self.inputs.attrs()
            ledger.writer.annotate(ledger.path, ledger.group.attrs)
            self._has_new_inputs = False
        ledger.flush()

    def _obstacle_to(self, name: str) -> str:
        """Why there can be no new variable of this name, or ""."""
        stored = self.ledger.group.variables
        if len(stored) >= MOST_VARIABLES:
            return f"an experiment stores at most {MOST_VARIABLES:,} variables"
        twins = [other for other in stored if other.casefold() == name.casefold()]
        return f"it differs from {twins[0]} only in case" if twins else ""

    def _warn_of(self, dropped: dict[str, str]) -> None:
        for name, reason in dropped.items():
            if name not in self._dropped and len(self._dropped) < MOST_WARNINGS:
                log.warning("%s: the result %r is not stored: %s.", self.study.name, name, reason)
                self._dropped.add(name)

    def _enter(self, records: Records) -> None:
        ledger, variables = self.ledger, self.ledger.group.variables
        status = variables["status"].values.reshape(variables["seconds"].values.size, -1)
        for name, rows in records.values.items():
            cells = rows[:, 0].astype(np.intp)
            fresh = ~np.isin(status[cells], FINISHED).any(axis=1)
            fresh |= np.isnan(variables[name].values.reshape(-1)[cells])
            ledger.put(name, cells[fresh], rows[fresh, 1])

        missed = records.failed | records.inadmissible
        reasons = records.unresolved | missed
        entries = np.append(records.entries[:, 0], list(missed)).astype(np.intp)
        error, uncertainty = np.pad(
            records.entries[:, 1:], ((0, len(missed)), (0, 0)), constant_values=np.nan
        ).T
        outcome = np.full(len(entries), Status.DONE)
        outcome[np.isin(entries, list(records.unresolved))] = Status.UNRESOLVED
        outcome[np.isin(entries, list(records.failed))] = Status.FAILED
        outcome[np.isin(entries, list(records.inadmissible))] = Status.INADMISSIBLE
        reason = np.full(len(entries), "", object)
        reason[outcome != Status.DONE] = [
            reasons[e] for e in entries[outcome != Status.DONE].tolist()
        ]
        for name, values in {
            "error": np.where(outcome == Status.DONE, error, np.nan),
            "unresolved_error": np.where(outcome == Status.UNRESOLVED, error, np.nan),
            "uncertainty": uncertainty,
            "reason": reason,
            "status": outcome,
        }.items():
            ledger.put(name, entries, values)
