"""The tasks that Dask workers run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from distributed import get_worker

from sweeps.execution.batch import Batch
from sweeps.execution.independence import check_independence
from sweeps.execution.supervision import Reply, Terms, check_versions, supervise
from sweeps.versions import versions


def run_on_worker(terms: Terms, batch: Batch, budget: float) -> Reply:
    """Compute a batch, or as much of it as the `budget` of seconds reaches."""
    worker = get_worker()
    if terms.versions:
        check_versions(worker.address, versions(), terms.versions)
    task = worker.state.tasks[worker.get_current_task()]
    capacity = worker.memory_manager.memory_limit

    def cancelled() -> bool:
        return task.state == "cancelled"

    reply = supervise(terms, batch, budget, capacity, cancelled)
    check_independence(terms, batch, reply, cancelled)
    reply.key = str(task.key)
    return reply


def ask_on_worker(terms: Terms, function: Callable[..., Any], *arguments: Any) -> Any:
    """A Dask task that calls `function(sources, *arguments)` in a runner."""
    return terms.runners.ask(terms.bundle, function, *arguments)
