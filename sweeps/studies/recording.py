"""Between a group of results and batches: which cells to compute, and what came of them."""

from __future__ import annotations

import json
import math

import numpy as np
from numpy.typing import NDArray

from storage.groups import Group
from storage.ledger import Ledger
from storage.status import Status
from sweeps.execution.batch import Batch, Records
from sweeps.execution.supervision import Reply
from sweeps.studies.provenance import Inputs
from sweeps.studies.requests import axes_of
from sweeps.studies.study import Study, measures_of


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
        self._unnoted = False

    def record(self, reply: Reply) -> None:
        """Take a reply into memory."""
        self._unnoted |= self.inputs.note(reply.used)
        if new := {n for part in reply.parts for n in part.values} - set(
            self.ledger.group.variables
        ):
            self.flush()
            for name in sorted(new):
                self.ledger.add(name, tuple(self.study.grid))
        for part in reply.parts:
            self._enter(part)

    def flush(self) -> None:
        """Make it durable, after the list of files that it depends on."""
        ledger = self.ledger
        self.inputs.check()
        if self._unnoted:
            ledger.group.attrs["inputs"] = json.dumps(self.inputs.digests, sort_keys=True)
            ledger.writer.annotate(ledger.path, ledger.group.attrs)
            self._unnoted = False
        ledger.flush()

    def _enter(self, records: Records) -> None:
        ledger, variables = self.ledger, self.ledger.group.variables
        status = variables["status"].values.reshape(variables["seconds"].values.size, -1)
        finished = [Status.DONE, Status.UNRESOLVED]
        for name, rows in records.values.items():
            cells = rows[:, 0].astype(np.intp)
            fresh = ~np.isin(status[cells], finished).any(axis=1)
            fresh |= np.isnan(variables[name].values.reshape(-1)[cells])
            ledger.put(name, cells[fresh], rows[fresh, 1])

        reasons = records.unresolved | records.failed
        entries = np.append(records.entries[:, 0], list(records.failed)).astype(np.intp)
        error, uncertainty = np.pad(
            records.entries[:, 1:], ((0, len(records.failed)), (0, 0)), constant_values=np.nan
        ).T
        outcome = np.where(
            np.isin(entries, list(records.unresolved)), Status.UNRESOLVED, Status.DONE
        )
        outcome[len(records.entries) :] = Status.FAILED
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
