"""The driver's loop: keep every worker fed, and record what comes back."""

from __future__ import annotations

import contextlib
import logging
import queue
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

import numpy as np
from distributed import Client, Future, KilledWorker

from sweeps.errors import ClusterError
from sweeps.execution.batch import Indices, Records
from sweeps.execution.lanes import BATCH_SECONDS, FIRST_FAILURES, Job, Lane, Lanes, Span
from sweeps.execution.supervision import Reply, Terms
from sweeps.execution.tasks import ask_on_worker, run_on_worker

PROBES = 10
"""Tasks tried before a job is given up, and as many again for each failure of earlier runs."""
CHECKPOINT_SECONDS = 1.0

log = logging.getLogger("sweeps")


class Dispatcher:
    """Computes jobs on a cluster, with two batches at most in flight for each worker thread."""

    def __init__(self, client: Client, jobs: Sequence[Job], flush: Callable[[], None]) -> None:
        self.client, self.jobs, self.flush = client, jobs, flush
        self.lanes = Lanes(jobs)
        self._terms = {job: _shared(client, job.terms) for job in jobs}
        self._flying: dict[Future[Reply], tuple[Lane, Span]] = {}
        self._landed: queue.SimpleQueue[Future[Reply]] = queue.SimpleQueue()
        self._held: dict[Job, Indices] = {}
        self._staffed = self._next_checkpoint = 0.0

    def run(self, stop: threading.Event) -> None:
        """Return when all is computed or `stop` is set, with everything so far saved."""
        try:
            while self._feed() and not stop.is_set():
                if self._collect():
                    self._feed()
                self._checkpoint()
        finally:
            for future in self._flying:
                future.release()
            self.flush()
        for job in self.jobs:
            job.finished.set()

    def _feed(self) -> bool:
        """Submit what there is room for. False if nothing is left to wait for."""
        if time.monotonic() - self._staffed > 0.5:
            threads = _threads(self.client)
            if not threads and (None, 0) not in self.lanes.lanes:
                log.info("Waiting for workers. If none come, look at the logs of their jobs.")
            self.lanes.staff(threads)
            self._staffed = time.monotonic()
        self._judge_trials()
        lanes = list(self.lanes.lanes.values())
        for depth in (0, 1):
            for lane in lanes:
                # A second batch hides the round trip, but near the end another lane may want it.
                ready = lane.flying == 0 or (lane.flying == depth and len(lane) > 1)
                if ready and (span := self.lanes.take(lane)):
                    self._submit(lane, span)
        return bool(self._flying)

    def _submit(self, lane: Lane, span: Span) -> None:
        if self._terms[span.job].cancelled():  # Someone has restarted the cluster.
            self._terms[span.job] = _shared(self.client, span.job.terms)
        future = self.client.submit(
            run_on_worker,
            self._terms[span.job],
            span.job.cells(span.tasks),
            BATCH_SECONDS,
            key=f"cells-{uuid.uuid4().hex}",
            workers=[lane.address] if lane.address else None,
            allow_other_workers=bool(lane.address),
        )
        lane.flying += 1
        self._flying[future] = lane, span
        future.add_done_callback(self._landed.put)

    def _collect(self) -> bool:
        try:
            futures = [self._landed.get(timeout=0.1)]
        except queue.Empty:
            return False
        futures += [self._landed.get() for _ in range(self._landed.qsize())]
        try:
            replies = self.client.gather(
                [f for f in futures if f.status == "finished"], errors="skip"
            )
        except OSError:
            _threads(self.client)
            raise
        by_key = {reply.key: reply for reply in replies}
        for future in futures:
            lane, span = self._flying.pop(future)
            lane.flying -= 1
            self._settle(lane, span, by_key.get(future.key) or self._loss(future, span))
            future.release()
        return True

    def _loss(self, future: Future[Reply], span: Span) -> Reply:
        """The reply for a batch that gave none: mostly an empty one, which has it repeated."""
        error = future.exception() if future.status == "error" else None
        if error is not None and not isinstance(error, KilledWorker):
            raise error
        self._staffed = 0
        if error is None or len(span.tasks) > 1:
            return Reply()
        batch = span.job.cells(span.tasks)
        reason = "its Dask worker died each time that it was tried"
        return Reply([Records.failure(batch, reason)])

    def _settle(self, lane: Lane, span: Span, reply: Reply) -> None:
        job = span.job
        ends = np.cumsum(job.bounds[span.tasks + 1] - job.bounds[span.tasks])
        done = int(np.searchsorted(ends, reply.count, "right"))
        job.record(reply)
        job.computed += int(ends[done - 1]) if done else 0
        job.proven |= any(len(part.entries) or part.inadmissible for part in reply.parts)
        job.failures += 0 if job.proven else done
        job.traceback = job.traceback or "".join(part.traceback for part in reply.parts[:1])
        lane.pace(done, reply.seconds)
        self.lanes.give_back(lane, Span(job, span.tasks[done:]))

    def _judge_trials(self) -> None:
        """If a job's first tasks all fail, try some from all over its grid before giving it up."""
        for job in self.jobs:
            if job in self._held and job.proven:
                self.lanes.give_back(self.lanes.unclaimed, Span(job, self._held.pop(job)))
            elif job not in self._held and not job.proven and job.failures >= FIRST_FAILURES:
                tasks = self.lanes.withdraw(job)
                spread = np.zeros(len(tasks), bool)
                probes = min(PROBES * (1 + job.failed_before), len(tasks))
                spread[np.linspace(0, len(tasks) - 1, probes).round().astype(int)] = True
                self._held[job] = tasks[~spread]
                self.lanes.give_back(self.lanes.unclaimed, Span(job, tasks[spread]))

    def _checkpoint(self) -> None:
        ended = [
            job for job in self.jobs if not job.finished.is_set() and job.computed == len(job.work)
        ]
        began = time.monotonic()
        if ended or began > self._next_checkpoint:
            self.flush()
            # A slow disk gets fewer checkpoints, rather than most of the driver's time.
            self._next_checkpoint = began + max(CHECKPOINT_SECONDS, 5 * (time.monotonic() - began))
        for job in ended:
            job.finished.set()


def ask_workers(
    client: Client, terms: Terms, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]
) -> list[Any]:
    """The result of `function(sources, *call)` for each call, from the workers' runners."""
    while True:
        sent = _shared(client, terms)
        futures = [client.submit(ask_on_worker, sent, function, *c, pure=False) for c in calls]
        with contextlib.suppress(CancelledError):  # Someone has restarted the cluster.
            return list(client.gather(futures))
        _threads(client)


def _threads(client: Client) -> dict[str, int]:
    """How many threads each worker has. Raises if there is no scheduler to say."""
    if client.status == "running":
        with contextlib.suppress(OSError):
            return dict(client.nthreads())
    raise ClusterError("the Dask scheduler has gone; what was recorded is safe, so run again")


def _shared(client: Client, terms: Terms) -> Future[Terms]:
    """Terms as a task, which Dask copies to each worker once, and remakes if all of them die."""
    return client.submit(_same, terms, key=f"terms-{uuid.uuid4().hex}")


def _same(terms: Terms) -> Terms:
    return terms
