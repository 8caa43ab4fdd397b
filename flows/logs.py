"""Passing the lines of our own log on to Prefect, each to the run that it is about."""

from __future__ import annotations

import contextlib
import copy
import logging
from collections.abc import Iterator
from contextvars import ContextVar, copy_context
from uuid import UUID

MOST_KEPT = 1000
"""Lines that can wait for a flow run to begin."""


class RunLog(logging.Handler):
    """Keeps the lines until there is a flow run, and from then on sends them to it."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.task_of: dict[str, UUID] = {}
        """The task run that computes each experiment, for lines from other threads."""
        self._kept: list[logging.LogRecord] = []
        self._flow_run: UUID | None = None
        self._context = copy_context()

    @contextlib.contextmanager
    def sending_to(self, flow_run: UUID | None) -> Iterator[None]:
        """Send the lines that were kept, and those that follow. With None, go on keeping them."""
        # Prefect finds its server in the context, which the dispatcher's thread does not have.
        self._flow_run, self._context = flow_run, copy_context()
        kept, self._kept = self._kept, []
        for record in kept:
            self.handle(record)
        try:
            yield
        finally:
            self._flow_run = None

    def emit(self, record: logging.LogRecord) -> None:
        if _RUN_LOG.get() not in (self, None):  # It is about another run in this process.
            return
        if not self._flow_run:
            self._kept = [*self._kept[-MOST_KEPT:], record]
            return
        from prefect.context import TaskRunContext
        from prefect.logging.handlers import APILogHandler

        task = TaskRunContext.get()
        record = copy.copy(record)
        record.flow_run_id = self._flow_run
        record.task_run_id = self.task_of.get(getattr(record, "experiment", ""))
        if task and task.task_run.flow_run_id == self._flow_run:
            record.task_run_id = task.task_run.id
        self._context.copy().run(APILogHandler().emit, record)


_RUN_LOG: ContextVar[RunLog | None] = ContextVar("log", default=None)


@contextlib.contextmanager
def kept_log() -> Iterator[RunLog]:
    """Collect what the logger `sweeps` says, from INFO up. A nested use shares the handler."""
    if handler := _RUN_LOG.get():
        yield handler
        return
    logger, handler = logging.getLogger("sweeps"), RunLog()
    with contextlib.ExitStack() as stack:
        if logger.level == logging.NOTSET:
            stack.callback(logger.setLevel, logging.NOTSET)
            logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        stack.callback(logger.removeHandler, handler)
        stack.callback(_RUN_LOG.reset, _RUN_LOG.set(handler))
        yield handler
