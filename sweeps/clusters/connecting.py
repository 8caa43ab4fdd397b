"""Choosing the cluster that a run has asked for, and connecting to it."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator

from distributed import Client

from sweeps.clusters.local import local_cluster
from sweeps.clusters.named import named_cluster
from sweeps.clusters.running import join
from sweeps.spec.model import Spec

log = logging.getLogger("sweeps")


@contextlib.contextmanager
def connect(spec: Spec, workers: int | None, scheduler: str | None) -> Iterator[Client]:
    """A client whose workers have our versions. A cluster that we start, we also stop."""
    table, workers = spec.cluster, workers or spec.cluster.workers
    with contextlib.ExitStack() as stack:
        # We report faults ourselves, and Prefect's handler would print each step of the start-up.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if scheduler:
            yield stack.enter_context(join(scheduler))
            return
        if table.class_:
            cluster = stack.enter_context(named_cluster(spec, workers))
        else:
            cluster = stack.enter_context(local_cluster(workers, table.dashboard_port))
        if table.dashboard_port is not None:
            port = cluster.scheduler_info["services"]["dashboard"]
            log.info("Dask's dashboard: http://127.0.0.1:%d/status", port)
        yield stack.enter_context(Client(cluster, set_as_default=False))
