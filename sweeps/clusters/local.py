"""The default cluster: a scheduler and workers inside this process, which open no port."""

from __future__ import annotations

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed.comm.inproc import global_manager

from sweeps.clusters.limits import workers_within_limits
from sweeps.clusters.nodes import LOOPBACK, LocalCluster, Worker, dashboard_address
from sweeps.isolation.folders import SCRATCH_PREFIX, scratch_folder

MOST_WAKINGS_PER_SECOND = 20_000

_NO_DEADLINES: dict[str, Any] = {
    "distributed.scheduler.worker-ttl": None,
    "distributed.scheduler.idle-timeout": None,
    "distributed.scheduler.no-workers-timeout": None,
    "distributed.worker.lifetime.duration": None,
}
"""On one machine, a long silence means only that the run was suspended."""

_IN_PROCESS: dict[str, Any] = {
    "distributed.comm.timeouts.connect": "36500d",
    "distributed.admin.large-graph-warning-threshold": "1GB",
    # Each worker would watch this same process many times a second, and hold a lock file open.
    "distributed.admin.tick.interval": "1h",
    "distributed.admin.tick.cycle": "1h",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.worker.profile.enabled": False,
    "distributed.worker.use-file-locking": False,
    "distributed.worker.http.routes": [],
    "distributed.scheduler.work-stealing-interval": "100ms",
    "distributed.admin.low-level-log-length": 100,  # The events that it keeps hold records.
}


@contextlib.contextmanager
def local_cluster(workers: int | None, dashboard_port: int | None) -> Iterator[LocalCluster]:
    """By default a worker for each core. Each only waits on its runner, which computes."""
    # Dask would find the host for its in-process addresses by probing a public address.
    global_manager._ip = global_manager._ip or LOOPBACK
    workers = workers_within_limits(workers or CPU_COUNT)
    with (
        _switching_among(workers),
        settings_for_one_machine(),
        dask.config.set(_IN_PROCESS),
        LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=workers,
            threads_per_worker=1,
            worker_class=Worker,
            protocol="inproc://",
            dashboard_address=dashboard_address(dashboard_port),
            memory_limit=0,
        ) as cluster,
    ):
        yield cluster


@contextlib.contextmanager
def settings_for_one_machine() -> Iterator[None]:
    """No deadlines, and a private folder: workers import from theirs, and Dask's own is shared."""
    logging.getLogger("distributed.diskutils").addFilter(_is_about_another_folder)
    with (
        scratch_folder() as folder,
        dask.config.set(_NO_DEADLINES, temporary_directory=str(folder)),
    ):
        yield


@contextlib.contextmanager
def _switching_among(threads: int) -> Iterator[None]:
    """Lengthen Python's switch interval for many threads.

    Each thread that waits for the interpreter's lock wakes once in that interval, and hundreds
    of them would leave no time for anything else.
    """
    before = sys.getswitchinterval()
    sys.setswitchinterval(max(before, threads / MOST_WAKINGS_PER_SECOND))
    try:
        yield
    finally:
        sys.setswitchinterval(before)


def _is_about_another_folder(record: logging.LogRecord) -> bool:
    """After a start that broke off, Dask would complain at exit that ours has gone."""
    return SCRATCH_PREFIX not in record.getMessage()
