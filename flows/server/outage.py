"""Noticing that the server has gone, and not waiting for it."""

from __future__ import annotations

import logging

import httpx
from prefect.context import FlowRunContext
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker


def is_outage(error: BaseException) -> bool:
    """Whether an error says that the server, or a proxy before it, does not answer."""
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in (502, 504)
    return isinstance(error, httpx.TransportError) or bool(
        error.__cause__ and is_outage(error.__cause__)
    )


def abandon(run: FlowRunContext) -> None:
    """Make Prefect's engine give up at once, and quietly, on recording how a flow run ends."""
    run_id = str(run.flow_run and run.flow_run.id)
    logging.getLogger("prefect.flow_runs").addFilter(
        lambda record: str(getattr(record, "flow_run_id", "")) != run_id
    )
    run.client.__exit__(None, None, None)


def drop_unsent() -> None:
    """Give up the events and log lines that Prefect has queued, or it holds up Python's exit.

    Prefect has no public way to do that, and would report each sender as failed.
    """
    logging.getLogger("prefect._internal.concurrency").addFilter(_is_not_about_a_sender)
    for sender in list(EventsWorker._instances.values()):  # type: ignore[misc]
        if isinstance(sender, EventsWorker | APILogWorker) and (task := sender._task):
            sender._stop()
            task.get_loop().call_soon_threadsafe(task.cancel)


def _is_not_about_a_sender(record: logging.LogRecord) -> bool:
    return record.module != "services"
