"""The cluster of a run, which starts when it is first needed and is shared by all of its jobs."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sweeps.errors import StoppedError
from sweeps.execution.job import Job
from sweeps.execution.supervision import Conditions

if TYPE_CHECKING:
    from distributed import Client

    from sweeps.execution.dispatch import Dispatcher

Connect = Callable[[], contextlib.AbstractContextManager["Client"]]


class Capacity(NamedTuple):
    """How many cells a cluster computes at once, and the bytes of memory for each."""

    threads: int
    memory: float


class Pool:
    """A Dask client and its dispatcher. A run that has nothing to compute starts neither."""

    def __init__(
        self, connect: Connect, check_store: Callable[[], None], *, is_local: bool
    ) -> None:
        """`is_local` says that the workers are a fixed number of threads of this process."""
        self.is_local = is_local
        self._connect, self._check_store = connect, check_store
        self._cluster = contextlib.ExitStack()
        self._client: Client | None = None
        self._dispatcher: Dispatcher | None = None
        self._turn = threading.RLock()
        self._is_stopped = False

    def connect(self) -> Client:
        """The client. The first call starts the cluster, or joins it."""
        with self._turn:
            if self._is_stopped:
                raise StoppedError
            self._client = self._client or self._cluster.enter_context(self._connect())
            return self._client

    def start(self, job: Job) -> None:
        """Submit a job's cells. `job.ended` is set when it ends."""
        if not len(job.work):
            job.ended.set()
            return
        from sweeps.execution.dispatch import Dispatcher

        with self._turn:
            client = self.connect()
            if not self._dispatcher:
                self._dispatcher = Dispatcher(client, self._check_store, may_grow=not self.is_local)
        self._dispatcher.start(job)

    def wind_down(self, job: Job) -> None:
        """End a job once the cells in hand are finished."""
        if self._dispatcher:
            self._dispatcher.wind_down(job)

    def capacity(self) -> Capacity:
        """That of the workers that there are now, or of one like this machine if there is none."""
        from distributed.system import MEMORY_LIMIT

        from sweeps.execution.tasks import worker_sizes

        workers = worker_sizes(self.connect()) or [(1, 0)]
        threads = sum(count for count, _ in workers)
        shares = [limit / count if limit else MEMORY_LIMIT / threads for count, limit in workers]
        return Capacity(threads, min(shares))

    def has_room(self) -> bool:
        """Whether Dask is running short of batches, so that another job should start."""
        return not self._dispatcher or self._dispatcher.has_room()

    def ask(
        self,
        conditions: Conditions,
        question: Callable[..., Any],
        calls: Sequence[tuple[Any, ...]],
        check_stop: Callable[[], None],
    ) -> list[Any]:
        """See `ask_workers`."""
        from sweeps.execution.tasks import ask_workers

        return ask_workers(self.connect(), conditions, question, calls, check_stop)

    def stop(self) -> None:
        """Save what has come back, end every job, and start no more."""
        with self._turn:
            self._is_stopped = True
        if self._dispatcher:
            self._dispatcher.close()

    def close(self) -> None:
        """Let go of the cluster."""
        self._cluster.close()
