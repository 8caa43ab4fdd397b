"""One run of a spec: lock the store, compute what it lacks on Dask, and fit."""

from __future__ import annotations

import contextlib
import json
import math
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from storage.ledger import Ledger
from storage.status import Status, finished_in
from storage.writer import Writer
from sweeps.execution.lanes import Job
from sweeps.execution.runner import Runners
from sweeps.execution.supervision import Terms
from sweeps.scope import Scope, Withdrawn
from sweeps.spec.model import Spec
from sweeps.studies.recording import Recorder, asked, missing, work_for
from sweeps.studies.requests import prepare
from sweeps.studies.study import Study, all_inadmissible
from sweeps.studies.survey import Survey
from sweeps.versions import PACKAGES, versions

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

    from sweeps.opening import Connect


@dataclass(frozen=True)
class Summary:
    """How a run ended."""

    store: Path | str
    """A path, or an s3:// URL."""
    counts: dict[str, int]
    """The entries on the spec's grid, by status."""
    computed: int
    """How many cells this run computed."""


class Sweep:
    """The studies of a spec in a locked store. Cells are computed in a background thread."""

    def __init__(
        self, spec: Spec, writer: Writer, runners: Runners, connect: Connect, *, local: bool
    ) -> None:
        self.spec, self.writer, self.runners = spec, writer, runners
        self._connect, self._local = connect, local
        self._cluster = contextlib.ExitStack()
        self.recorders: dict[str, Recorder] = {}
        self.jobs: dict[str, Job] = {}
        self.began = datetime.now(UTC)
        self.computed = 0
        self._stop = threading.Event()
        self._running: Future[None] | None = None

    @cached_property
    def client(self) -> Client:
        """The cluster starts when it is first needed."""
        return self._cluster.enter_context(self._connect())

    def close(self) -> None:
        """Save, end the cells in hand, and let go of the cluster."""
        with self._cluster:
            self.stop()
            self.runners.close()

    def request(self, study: Study, survey: Survey, *, afresh: bool = False) -> None:
        """Mark a study's missing entries as pending."""
        group, inputs = prepare(
            study, survey, self.writer, self.runners, self.spec.fit.choice(), afresh=afresh
        )
        self.recorders[study.name] = Recorder(study, Ledger(self.writer, study.name, group), inputs)

    def start(self, entries: dict[str, NDArray[np.bool_]] | None = None) -> None:
        """Begin to compute the given entries, by default all that are missing."""
        self.stop()
        self.computed += self.progress()[0]
        self.jobs = {}
        for name, recorder in self.recorders.items():
            study, group = recorder.study, recorder.ledger.group
            wanted = missing(study, group) if entries is None else entries.get(name)
            if wanted is not None and wanted.any():
                status = group.variables["status"].values
                proven = bool(finished_in(group).any())
                work, failed = work_for(study, group, wanted), int(np.sum(status == Status.FAILED))
                self.jobs[name] = Job(self.terms(name), work, recorder.record, proven, failed)
        if self.jobs:
            from sweeps.execution.dispatch import Dispatcher

            dispatcher = Dispatcher(self.client, list(self.jobs.values()), self._flush)
            self._stop = threading.Event()
            pool = ThreadPoolExecutor(1, "dispatcher")
            self._running = pool.submit(dispatcher.run, self._stop)
            pool.shutdown(wait=False)

    def wait(self, name: str | None = None, deadline: float = math.inf) -> bool:
        """Wait until one experiment's cells, or all, are in the store; raise what stopped them.

        Returns False if the clock passes the `deadline` first.
        """
        jobs = [job for key, job in self.jobs.items() if name in (None, key)]
        while self._running and not all(job.finished.is_set() for job in jobs):
            if wait([self._running], timeout=0.05).done:
                self._running.result()
            if time.time() > deadline:
                return False
        return True

    def progress(self) -> tuple[int, int]:
        """How many of the cells in hand are computed, and how many there are."""
        jobs = list(self.jobs.values())
        return sum(job.computed for job in jobs), sum(len(job.work) for job in jobs)

    def stop(self) -> None:
        """Save what has come back, and compute no more."""
        self._stop.set()
        if self._running:
            self._running.exception()

    def reduce(self, name: str) -> xr.Dataset:
        """Fit an experiment whose cells are no longer being computed."""
        from sweeps.forecast_groups import stored_forecasts
        from sweeps.reduction import refit

        recorder, withdrawn = self.recorders[name], self.withdrawn(name)
        study, results = recorder.study, recorder.ledger.group
        forecasts = stored_forecasts(self.writer, name)
        if study.experiment.overrides("forecast"):
            from sweeps.forecasts import complete_forecasts

            forecasts = complete_forecasts(
                study, results, withdrawn, forecasts, lambda: self.client, self.terms(name)
            )
        return refit(self.writer, name, results, withdrawn, self.spec.fit.choice(), forecasts)

    def withdrawn(self, name: str) -> Withdrawn:
        """The labels that earlier specs gave an experiment, and this one does not."""
        return Scope.of(self.writer).withdrawn[name]

    def terms(self, name: str) -> Terms:
        """What workers need for an experiment."""
        recorder = self.recorders[name]
        terms = replace(Terms.of(recorder.study, self.runners), experiment=name)
        if self._local:
            return terms
        return replace(
            terms, bundle=terms.bundle.packed(recorder.inputs.digests), versions=versions()
        )

    def note_spec(self) -> None:
        """Keep the spec in the store, but for its cluster table, which may hold secrets."""
        spec = json.dumps(
            self.spec.model_dump(exclude_unset=True, exclude={"cluster"}), default=str
        )
        names = [*self.recorders, *self.writer.attrs["experiments"]]
        attrs = {
            "spec": spec,
            "versions": json.dumps(versions((*PACKAGES, "xarray", "zarr"))),
            "experiments": list(dict.fromkeys(names)),
            **replace(Scope.of(self.writer), experiments=list(self.recorders)).attrs(),
        }
        self.writer.commit({}, attrs=attrs)

    def reasons(self, name: str, status: Status) -> Counter[str]:
        """How many entries of an experiment's grid have this status, for each reason."""
        recorder = self.recorders[name]
        variables = recorder.ledger.group.variables
        chosen = asked(recorder.study, recorder.ledger.group) & (
            variables["status"].values == status
        )
        return Counter(variables["reason"].values[chosen].tolist())

    def refuse_skipped(self) -> None:
        """Raise `InputError` if every cell of an experiment has skipped its combination."""
        for name, recorder in self.recorders.items():
            reasons = self.reasons(name, Status.INADMISSIBLE)
            if reasons.total() == asked(recorder.study, recorder.ledger.group).sum():
                raise all_inadmissible(recorder.study, next(iter(reasons)))

    def summary(self) -> Summary:
        """Where things stand."""
        counts = np.zeros(len(Status), np.int64)
        for recorder in self.recorders.values():
            group = recorder.ledger.group
            status = group.variables["status"].values[asked(recorder.study, group)]
            counts += np.bincount(status, minlength=len(Status))
        location = str(self.writer.place)
        return Summary(
            location if "://" in location else Path(location),
            {status.name.lower(): int(counts[status]) for status in Status if status},
            self.computed + self.progress()[0],
        )

    def _flush(self) -> None:
        self.writer.check()  # Also with nothing to write, so that no slow cell is computed in vain.
        for name in self.jobs:
            self.recorders[name].flush()
