"""The Dask tasks: what workers run, and what the driver needs to submit them."""

from __future__ import annotations

import contextlib
import math
import pickle
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from distributed import Client, Future, get_worker

from sweeps.errors import ClusterError
from sweeps.execution.batch import Batch
from sweeps.execution.independence import check_independence
from sweeps.execution.supervision import Conditions, Reply, supervise
from sweeps.versions import check_versions, versions

TOPIC = "eignet-records"
"""Of the Dask events that carry a running batch's records. One topic for all runs, since a
scheduler keeps the last events of each for as long as it lives."""
SENDING_SECONDS = 1.0


def compute_batch(conditions: Conditions, batch: Batch, budget: float, is_unproven: bool) -> Reply:
    """Compute a batch, or as much of it as the `budget` of seconds reaches.

    Records are also sent ahead about once a second, so that a long batch is saved as it goes.
    If the experiment `is_unproven`, a first chain that fails ends the batch.
    """
    worker = get_worker()
    if conditions.versions:
        check_versions(worker.address, versions(), conditions.versions)
    task = worker.state.tasks[worker.get_current_task()]
    worker.log_event(TOPIC, {"key": task.key, "reply": None, "age": 0})  # It has begun.
    sent_parts, sent_cells, sent_at = 0, 0, -math.inf
    seen_parts, seen_at = 0, 0.0

    def is_cancelled() -> bool:
        return task.state == "cancelled"

    def send_ahead(reply: Reply) -> None:
        nonlocal sent_parts, sent_cells, sent_at, seen_parts, seen_at
        if len(reply.parts) > seen_parts:
            seen_parts, seen_at = len(reply.parts), time.monotonic()
        has_news = len(reply.parts) > sent_parts and reply.end < len(batch)
        if has_news and time.monotonic() > sent_at + SENDING_SECONDS:
            news = replace(reply, parts=reply.parts[sent_parts:], start=sent_cells)
            check_independence(conditions, batch, news, is_cancelled)
            age = time.monotonic() - seen_at  # Of the last record, and so of the cell in hand.
            worker.log_event(TOPIC, {"key": task.key, "reply": pickle.dumps(news), "age": age})
            sent_parts, sent_cells, sent_at = len(reply.parts), reply.end, time.monotonic()

    reply = supervise(
        conditions,
        batch,
        budget,
        is_unproven=is_unproven,
        capacity=worker.memory_manager.memory_limit,
        is_cancelled=is_cancelled,
        meanwhile=send_ahead,
    )
    check_independence(conditions, batch, reply, is_cancelled)
    return reply


def ask_workers(
    client: Client,
    conditions: Conditions,
    question: Callable[..., Any],
    calls: Sequence[tuple[Any, ...]],
    check_stop: Callable[[], None],
) -> list[Any]:
    """The answer to `question(workspace, *call)` for each call, from the workers' runners.

    `check_stop` is called while they work, and may raise.
    """
    while True:
        sent = shared(client, conditions)
        futures = [client.submit(_ask_runner, sent, question, *call, pure=False) for call in calls]
        for future in futures:
            while not future.done():
                check_stop()
                time.sleep(0.02)
        with contextlib.suppress(CancelledError):  # Someone has restarted the cluster.
            return list(client.gather(futures))
        thread_count(client)  # Raises if it was the scheduler that went.


def shared(client: Client, conditions: Conditions) -> Future[Conditions]:
    """Conditions as a task, which Dask copies to each worker once, and remakes if all die."""
    return client.submit(_same, conditions, key=f"conditions-{uuid.uuid4().hex}", priority=1)


def thread_count(client: Client) -> int:
    """How many threads the workers have in all. Raises if there is no scheduler to say."""
    if client.status == "running":
        with contextlib.suppress(OSError):
            return sum(client.nthreads().values())
    raise ClusterError("the Dask scheduler has gone; what was recorded is safe, so run again")


def worker_sizes(client: Client) -> list[tuple[int, int]]:
    """Each worker's threads, and its limit on memory or 0."""
    thread_count(client)
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    return [(worker["nthreads"], worker["memory_limit"] or 0) for worker in workers]


def _ask_runner(conditions: Conditions, question: Callable[..., Any], *arguments: Any) -> Any:
    return conditions.runners.ask(conditions.bundle, question, *arguments)


def _same(conditions: Conditions) -> Conditions:
    return conditions
