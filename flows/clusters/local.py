"""The default cluster: a scheduler and workers inside this process, which open no port."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed.comm.inproc import global_manager

from flows.clusters.limits import workers_within_limits
from flows.clusters.nodes import LOOPBACK, LocalCluster, Worker, dashboard_address
from flows.server.folders import scratch_folder

NO_DEADLINES: dict[str, Any] = {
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
}


@contextlib.contextmanager
def local_cluster(workers: int | None, dashboard_port: int | None) -> Iterator[LocalCluster]:
    """By default a worker for each core. Each only waits on its runner, which computes."""
    # Dask would find the host for its in-process addresses by probing a public address.
    global_manager._ip = global_manager._ip or LOOPBACK
    with (
        scratch_folder() as folder,
        # Workers import from their folder, which by default is inside one that all users share.
        dask.config.set(NO_DEADLINES | _IN_PROCESS, temporary_directory=str(folder)),
        LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=workers_within_limits(workers or CPU_COUNT),
            threads_per_worker=1,
            worker_class=Worker,
            protocol="inproc://",
            dashboard_address=dashboard_address(dashboard_port),
            memory_limit=0,
        ) as cluster,
    ):
        yield cluster
