"""The driver's thread that hands batches to Dask, and records and saves what comes back.

Dask decides where and when each batch runs. A batch has a budget of seconds. If it runs past
that, its rest is submitted again, and is cut up if Dask would otherwise run short of batches.
"""

from __future__ import annotations

import contextlib
import functools
import logging
import math
import pickle
import queue
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from distributed import Client, Future, KilledWorker

from sweeps.errors import StoppedError
from sweeps.execution.batch import Batch
from sweeps.execution.cutting import cut
from sweeps.execution.job import Job
from sweeps.execution.supervision import Conditions, Reply
from sweeps.execution.tasks import TOPIC, compute_batch, shared, thread_count

CHECKPOINT_SECONDS = 1.0

SHORTEST_BUDGET, LONGEST_BUDGET = 2.0, 30.0
"""Seconds. A batch gets the shortest once for each batch a thread that waits behind it."""
SHORTEST_PIECE = 1.0
"""Seconds. The rest of a batch is cut no finer than this."""
FEW_A_THREAD, MANY_A_THREAD = 4, 16
"""Dask is shown at least the first number of batches while it can be, and curves are joined to
stay within the second."""
THREADS_TO_EXPECT = 32
"""Of a cluster whose workers may be yet to come."""

log = logging.getLogger("sweeps")


@dataclass(eq=False)
class Submitted:
    """A batch that Dask has."""

    job: Job
    batch: Batch
    priority: int
    future: Future[Reply]
    has_begun: bool = False
    recorded: int = 0
    """How many of its first cells are recorded."""
    known: int = 0
    """How many of those are in chains that have ended."""


class Dispatcher:
    """Computes jobs on a cluster. Its public methods may be called from any thread."""

    def __init__(self, client: Client, check_store: Callable[[], None], *, may_grow: bool) -> None:
        """`check_store` raises if results can no longer be saved."""
        self._client, self._check_store, self._may_grow = client, check_store, may_grow
        self._jobs: dict[Job, Future[Conditions]] = {}
        self._submitted: dict[str, Submitted] = {}
        self._inbox: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._error: BaseException | None = None
        self._turn = threading.Lock()
        self._threads: int | None = None
        self._next_count = self._next_checkpoint = 0.0
        self._lowest_priority = 0
        client.subscribe_topic(TOPIC, self._on_event)
        self._thread = threading.Thread(target=self._run, name="dispatcher", daemon=True)
        self._thread.start()

    def start(self, job: Job) -> None:
        """Submit a job's cells, behind those of earlier jobs. `job.ended` is set when it ends."""
        submitted = threading.Event()
        with self._turn:
            if self._error:
                raise self._error
            self._inbox.put(functools.partial(self._add, job, submitted))
        while not submitted.wait(0.05):
            if self._error:
                raise self._error

    def wind_down(self, job: Job) -> None:
        """End a job once the chains in hand are finished."""
        self._inbox.put(functools.partial(self._wind_down, job, time.monotonic()))

    def has_room(self) -> bool:
        """Whether Dask is running short of batches, so that another job should start."""
        return bool(self._error) or len(self._submitted) < FEW_A_THREAD * self._expected_threads()

    def close(self) -> None:
        """Save what has come back, and end every job."""

        def stop() -> None:
            raise StoppedError

        self._inbox.put(stop)
        self._thread.join()

    def _run(self) -> None:
        try:
            while True:
                with contextlib.suppress(queue.Empty):
                    self._inbox.get(timeout=0.1)()
                if self._jobs:
                    self._count_threads()
                    self._checkpoint()
        except BaseException as error:
            self._end_all(error)

    def _end_all(self, error: BaseException) -> None:
        try:
            for job in self._jobs:
                self._withdraw(job)
            self._flush()
        except Exception as unsaved:
            error = unsaved
        with self._turn:
            self._error = error
        for job in self._jobs:
            job.error = error
            job.ended.set()

    def _add(self, job: Job, submitted: threading.Event) -> None:
        self._jobs[job] = shared(self._client, job.conditions)
        self._count_threads()
        self._submit_all(job, job.work)
        submitted.set()

    def _submit_all(self, job: Job, work: Batch) -> None:
        """Submit cells that have not been timed, behind all that Dask has."""
        threads = self._expected_threads()
        batches = cut(work, threads, MANY_A_THREAD * threads) if len(work) else []
        for at, batch in enumerate(batches, 1):
            self._lowest_priority -= 1
            self._submit(job, batch, self._lowest_priority, behind=len(batches) - at)

    def _submit(self, job: Job, batch: Batch, priority: int, behind: int) -> None:
        if self._jobs[job].cancelled():  # Someone has restarted the cluster.
            self._jobs[job] = shared(self._client, job.conditions)
        waves = behind / (self._threads or self._expected_threads())
        budget = min(max(SHORTEST_BUDGET * waves, SHORTEST_BUDGET), LONGEST_BUDGET)
        # The dashboard and Dask's estimates of time go by the part before the dash.
        key = f"{job.conditions.experiment.replace('-', '_')}-{uuid.uuid4().hex}"
        future = self._client.submit(
            compute_batch,
            self._jobs[job],
            batch,
            budget,
            is_unproven=not job.has_success and job.held_back is None,
            key=key,
            priority=priority,
        )
        self._submitted[key] = Submitted(job, batch, priority, future)
        future.add_done_callback(lambda _: self._inbox.put(functools.partial(self._on_end, key)))

    def _on_event(self, event: tuple[float, Any]) -> None:
        """A batch has begun, or has sent some of its records ahead."""
        _, message = event
        key, reply, made = message["key"], message["reply"], time.monotonic() - message["age"]
        self._inbox.put(functools.partial(self._on_progress, key, reply, made))

    def _on_progress(self, key: str, pickled: bytes | None, made: float) -> None:
        if not (submitted := self._submitted.get(key)):
            return
        submitted.has_begun, before = True, submitted.known
        if pickled:
            self._record(submitted, pickle.loads(pickled))
            since = submitted.job.winding_down_since
            # After older records, the chain in hand is one that began in time.
            if since is not None and made >= since and submitted.known > before:
                self._submitted.pop(key).future.release()
            self._review(submitted.job)

    def _wind_down(self, job: Job, since: float) -> None:
        job.winding_down_since = since
        for key, submitted in list(self._submitted.items()):
            if submitted.job is job and not submitted.has_begun:
                self._submitted.pop(key).future.release()

    def _on_end(self, key: str) -> None:
        if not (submitted := self._submitted.get(key)):
            return
        job, future = submitted.job, submitted.future
        error = future.exception() if future.status == "error" else None
        if error is not None and not isinstance(error, KilledWorker):
            raise error
        rest = submitted.batch[submitted.known :]
        if error is None:
            reply = self._reply_of(future)
        elif rest.opens.sum() == 1:
            reason = "its Dask worker died each time that it was tried"
            reply = Reply([rest.failure(reason)], start=submitted.known)
        else:
            reply = Reply()
        self._record(submitted, reply)
        job.seconds += reply.lost_seconds
        del self._submitted[key]
        future.release()
        self._submit_rest(submitted, reply, must_cut=error is not None)
        self._review(job)

    def _reply_of(self, future: Future[Reply]) -> Reply:
        """A batch's reply, or an empty one if a restart or a worker's end has lost it."""
        try:
            finished = [future] if future.status == "finished" else []
            replies: list[Reply] = self._client.gather(finished, errors="skip")
        except OSError:
            thread_count(self._client)  # Raises if the cause is that the scheduler has gone.
            raise
        return replies[0] if replies else Reply()

    def _record(self, submitted: Submitted, reply: Reply) -> None:
        job = submitted.job
        job.record(reply, submitted.recorded)
        if not job.computed:
            self._next_checkpoint = 0  # So that a reader soon sees a first result.
        if reply.start <= submitted.recorded:  # Otherwise an earlier message was lost.
            submitted.recorded = max(submitted.recorded, reply.end)
            bounds = submitted.batch.bounds()
            known = int(bounds[bounds <= submitted.recorded][-1])
            job.count(submitted.batch[submitted.known : known])
            submitted.known = known

    def _submit_rest(self, submitted: Submitted, reply: Reply, *, must_cut: bool) -> None:
        rest = submitted.batch[submitted.known :]
        if submitted.job.winding_down_since is not None or not len(rest):
            return
        lacking = FEW_A_THREAD * (self._threads or 1) - len(self._submitted)
        seconds = reply.seconds * len(rest) / max(submitted.known, 1)
        count = max(min(lacking, math.floor(seconds / SHORTEST_PIECE)), 1)
        # Halving finds the chain that kills its worker.
        pieces = rest.halves() if must_cut else cut(rest, count, count)
        for piece in pieces:
            behind = sum(other.priority < submitted.priority for other in self._submitted.values())
            self._submit(submitted.job, piece, submitted.priority, behind)

    def _review(self, job: Job) -> None:
        """Begin a job's trial if all that it tried has failed, and end it at the first success."""
        if job.winding_down_since is not None:
            return
        if job.needs_trial():
            self._submit_all(job, job.begin_trial(self._withdraw(job)))
        elif job.has_success and job.held_back:
            held_back, job.held_back = job.held_back, None
            self._submit_all(job, held_back)

    def _withdraw(self, job: Job) -> list[Batch]:
        """Take a job's batches back from Dask. Returns what is left of them."""
        keys = [key for key, submitted in self._submitted.items() if submitted.job is job]
        withdrawn = [self._submitted.pop(key) for key in keys]
        for submitted in withdrawn:
            submitted.future.release()
        return [submitted.batch[submitted.known :] for submitted in withdrawn]

    def _checkpoint(self) -> None:
        """Save about once a second, and whenever a job has nothing left with Dask."""
        busy = {submitted.job for submitted in self._submitted.values()}
        ended = [job for job in self._jobs if job not in busy]
        began = time.monotonic()
        if ended or began > self._next_checkpoint:
            self._flush()
            # A slow disk gets fewer checkpoints, rather than most of the driver's time.
            self._next_checkpoint = began + max(CHECKPOINT_SECONDS, 5 * (time.monotonic() - began))
        for job in ended:
            self._jobs.pop(job).release()
            job.ended.set()

    def _flush(self) -> None:
        self._check_store()  # Also with nothing to write, so that no slow cell is computed in vain.
        for job in self._jobs:
            job.flush()

    def _count_threads(self) -> None:
        if time.monotonic() > self._next_count:
            before, self._threads = self._threads, thread_count(self._client)
            if not self._threads and before != 0:
                log.info("Waiting for workers. If none come, look at the logs of their jobs.")
            self._next_count = time.monotonic() + 0.5

    def _expected_threads(self) -> int:
        return max(self._threads or 1, THREADS_TO_EXPECT if self._may_grow else 1)
