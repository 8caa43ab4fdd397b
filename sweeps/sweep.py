"""A sweep: a spec's studies in a locked store, with the stages `compute`, `fit` and `report`."""

from __future__ import annotations

import contextvars
import logging
import math
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from storage.groups import Group
from storage.writer import Writer
from sweeps.errors import StoppedError
from sweeps.execution.job import Job, batch_of, conditions_for_workers
from sweeps.execution.pool import Capacity, Pool
from sweeps.execution.supervision import Conditions
from sweeps.isolation.runner import Runners
from sweeps.results import Mask
from sweeps.scope import Scope, Withdrawn
from sweeps.spec.model import Spec
from sweeps.studies import questions
from sweeps.studies.requests import Request
from sweeps.studies.study import axes_of
from sweeps.studies.survey import all_inadmissible

if TYPE_CHECKING:
    import xarray as xr

MOST_REASONS = 5
"""That the log gives for one status of one experiment."""

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
"""In a cell's message, these could drive the terminal."""

log = logging.getLogger("sweeps")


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
    """One run of a spec. `open_sweep` makes one; `sweeps.run` and the flows call its stages."""

    def __init__(
        self, spec: Spec, requests: Sequence[Request], writer: Writer, runners: Runners, pool: Pool
    ) -> None:
        self.spec, self.writer, self.runners, self._pool = spec, writer, runners, pool
        self.began = datetime.now(UTC)
        self.studies = {one.study.name: one.study for one in requests}
        self.results = {one.study.name: one.results for one in requests}
        self._inputs = {one.study.name: one.inputs for one in requests}
        self._scope = Scope.of(writer)
        self.jobs: list[Job] = []
        """All that were started, in order."""
        self._started: set[str] = set()
        self._started_early: dict[str, Job] = {}
        self._to_start = {name: int(self._missing(name).any(axis=1).sum()) for name in self.studies}
        """How many cells are missing from each experiment that has had no job yet."""
        self._unsaved_fits: dict[str, dict[str, Group]] = {}
        self._tree: xr.DataTree | None = None
        self._stopped = threading.Event()

    @property
    def location(self) -> str:
        """The store's path or URL."""
        return str(self.writer.place)

    def compute(
        self,
        name: str,
        entries: Mask | None = None,
        deadline: float = math.inf,
        time_limit: float = math.inf,
    ) -> Job:
        """Compute some entries of an experiment, by default all that are missing, and save them.

        After the `deadline`, a time of the clock, it only finishes the cells in hand. A
        `time_limit` for each cell holds beside the experiment's own. A cell that fails raises
        nothing: see `failed_cells`.
        """
        if job := self._started_early.pop(name, None):
            job.computed_early = job.computed
        else:
            job = self._start(name, entries, time_limit, is_late=time.time() > deadline)
        while not job.ended.wait(0.1):
            if time.time() > deadline:
                self._pool.wind_down(job)
                job.ended.wait()
        if job.error:
            raise job.error
        self._log_outcome(job, self.on_grid(name) if entries is None else entries)
        return job

    def compute_each(
        self, compute: Callable[[str], object], names: Iterable[str] | None = None
    ) -> None:
        """Call a function that calls `self.compute`, for each experiment, each in its own thread.

        An experiment begins once Dask runs short of batches from the earlier ones.
        """
        names = list(self.studies if names is None else names)
        self._started.difference_update(set(names) - self._started_early.keys())
        self.connect_if_needed()
        calls: list[Future[object]] = []
        with ThreadPoolExecutor(len(names) or 1, "compute") as threads:
            try:
                for name in names:
                    calls.append(threads.submit(contextvars.copy_context().run, compute, name))
                    while not calls[-1].done() and not (name in self._started and self.has_room()):
                        wait(calls[-1:], timeout=0.02)
                    for call in list(filter(Future.done, calls)):
                        call.result()
                        calls.remove(call)
                for call in calls:
                    while not call.done():  # A flow's timeout cannot break into a longer wait.
                        wait([call], timeout=0.1)
                    call.result()
            except BaseException:
                self.stop()
                raise

    def connect_if_needed(self) -> None:
        """Start the cluster now, if a cell of the spec is waiting to start.

        Some classes of cluster can be started only from the main thread.
        """
        if any(self._to_start.values()):
            self._pool.connect()

    def start_early(self, name: str) -> None:
        """Start an experiment's missing cells, for a later `compute` to take over."""
        self._started_early[name] = self._start(name, None)

    def capacity(self) -> Capacity:
        """What the cluster can take. This starts it."""
        return self._pool.capacity()

    def has_room(self) -> bool:
        """Whether Dask is running short of batches, so that another experiment should start."""
        return self._pool.has_room()

    def fit(self, name: str) -> xr.Dataset:
        """An experiment's exponents, which `save_fits` stores. No cells may be under way."""
        # Not at the top, since cells should not wait for xarray and SciPy to be imported.
        from sweeps.forecast_groups import forecasts_among, stored_forecasts
        from sweeps.forecasts import complete_forecasts
        from sweeps.reduction import fitted_groups, stored_theory

        def ask(calls: list[tuple[Any, ...]]) -> list[Any]:
            return self._pool.ask(
                self._conditions(name), questions.forecast, calls, self.check_stop
            )

        self.check_stop()
        study, results, withdrawn = self.studies[name], self.results[name], self.withdrawn(name)
        if name in self._unsaved_fits:
            forecasts = forecasts_among(self._unsaved_fits[name], name)
        else:
            forecasts = stored_forecasts(self.writer, name)
        if study.experiment.offers("forecast"):
            forecasts = complete_forecasts(study, results, withdrawn, forecasts, ask)
        theory = stored_theory(self.writer, name)
        groups = fitted_groups(name, results.group, withdrawn, theory, forecasts)
        self._unsaved_fits[name] = groups
        return groups[f"exponents/{name}"].to_dataset()

    def save_fits(self, histories: Mapping[str, Group] | None = None) -> None:
        """Store the latest fits, and any longer `histories` by their paths, in one commit."""
        groups: dict[str, Group | None] = dict(histories or {})
        for name, fitted in self._unsaved_fits.items():
            groups |= dict.fromkeys(self.writer.paths(f"exponents/{name}")) | fitted
        self._unsaved_fits = {}
        if groups:
            self.writer.commit(groups, extended=histories or ())

    def report(self) -> None:
        """Write the report, and say where the results are."""
        from sweeps.report.writing import write_report

        self.check_stop()
        self.save_fits()
        folder = self.spec.report_folder(self.location)
        self._tree = None
        write_report(self.tree(), folder, title=PurePath(self.location).name)
        log.info("Computed %s cells into %s.", f"{self.progress()[0]:,}", self.location)
        log.info("Report: %s", folder / "index.html")

    def tree(self) -> xr.DataTree:
        """The results and exponents that the last report shows, read from the store only once."""
        from sweeps.reduction import fitted_tree

        if self._tree is None:
            self._tree = fitted_tree(self.location)
        return self._tree

    def stop(self) -> None:
        """Save what has come back, and make every stage raise `StoppedError`, in any thread."""
        self._stopped.set()
        self._pool.stop()

    def check_stop(self) -> None:
        """Raise `StoppedError` if `stop` was called."""
        if self._stopped.is_set():
            raise StoppedError

    def progress(self) -> tuple[int, int]:
        """How many cells this run has computed, and how many it has set out to."""
        jobs, waiting = list(self.jobs), sum(self._to_start.copy().values())
        total = sum(job.computed if job.ended.is_set() else len(job.work) for job in jobs)
        return sum(job.computed for job in jobs), total + waiting

    def withdrawn(self, name: str) -> Withdrawn:
        """The labels that earlier specs gave an experiment, and this one does not."""
        return self._scope.withdrawn[name]

    def on_grid(self, name: str) -> Mask:
        """The entries of an experiment that the spec requests."""
        return self.results[name].on(axes_of(self.studies[name]))

    def failed_cells(self, name: str) -> int:
        """How many of the cells that the spec requests of an experiment have failed."""
        return int((self.results[name].failed() & self.on_grid(name)).any(axis=1).sum())

    def refuse_skipped(self) -> None:
        """Raise `InputError` if every cell of an experiment has skipped its combination."""
        for name, results in self.results.items():
            if results.inadmissible()[on_grid := self.on_grid(name)].all():
                reasons = results.reasons(on_grid)["inadmissible"]
                raise all_inadmissible(self.studies[name], next(iter(reasons)))

    def summary(self) -> Summary:
        """Where things stand."""
        counts: Counter[str] = Counter()
        for name, results in self.results.items():
            counts.update(results.counts(self.on_grid(name)))
        store = self.location if "://" in self.location else Path(self.location)
        return Summary(store, dict(counts), self.progress()[0])

    def _missing(self, name: str) -> Mask:
        return self.results[name].missing(axes_of(self.studies[name]))

    def _start(
        self, name: str, entries: Mask | None, time_limit: float = math.inf, is_late: bool = False
    ) -> Job:
        self.check_stop()
        results, conditions = self.results[name], self._conditions(name)
        work = batch_of(
            self.studies[name], results, self._missing(name) if entries is None else entries
        )
        if time_limit < (conditions.time_limit or math.inf):
            conditions = replace(conditions, time_limit=time_limit)
        job = Job(conditions, work[:0] if is_late else work, results, self._inputs[name])
        self.jobs.append(job)
        self._to_start.pop(name, None)
        self._pool.start(job)
        self._started.add(name)
        return job

    def _conditions(self, name: str) -> Conditions:
        study, inputs = self.studies[name], self._inputs[name]
        return conditions_for_workers(study, self.runners, inputs, are_local=self._pool.is_local)

    def _log_outcome(self, job: Job, entries: Mask) -> None:
        """Give each reason for which some of these entries have no result, once."""
        name = job.conditions.experiment

        def say(level: int, message: str) -> None:
            log.log(level, "%s", _CONTROL_CHARACTERS.sub(" ", message), extra={"experiment": name})

        for status, counts in self.results[name].reasons(entries).items():
            reasons = counts.most_common()
            for reason, count in reasons[:MOST_REASONS]:
                say(logging.WARNING, f"{name}: {count:,} {status}: {reason}")
            if others := sum(count for _, count in reasons[MOST_REASONS:]):
                say(logging.WARNING, f"{name}: {others:,} {status} for other reasons")
        if job.computed and not job.has_success:
            rest = ", so the rest were not tried" if job.computed < len(job.work) else ""
            say(logging.ERROR, f"{job.traceback}{name}: all {job.computed} cells failed{rest}.")
