"""The stages of a sweep as Prefect tasks, and the flow run around them."""

from __future__ import annotations

import contextlib
import functools
import json
import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from prefect import State, Task, get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext, SyncClientContext, TaskRunContext
from prefect.exceptions import CancelledRun
from prefect.states import Cancelled

from flows.launch import sweep_for_flow
from flows.logs import RunLog, kept_log
from flows.server.abandoned import claim_store
from flows.server.outage import abandon
from flows.watcher import Watcher
from sweeps.errors import AlarmError, StoppedError
from sweeps.sweep import Summary, Sweep

MOST_ROWS = 1000
"""Of the table of exponents in Prefect's UI."""


class StageFailedError(RuntimeError):
    """A stage did its work and found a fault. That fails its task, and the flow goes on."""


class CellsFailedError(RuntimeError):
    """Fails a flow run whose cells failed. A call of the flow returns the summary instead."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        return f"{self.summary.counts['failed']:,} entries failed; the tasks' logs say why"


@dataclass
class Call:
    """What a call of a flow shares with the flow's function, which Prefect stands between."""

    parent: UUID | None = None
    """The user's flow run that made the call, if one did."""
    has_server: bool = True
    outcome: Future[Summary] = field(default_factory=Future)
    """Of the function's last attempt."""


_CALL: ContextVar[Call | None] = ContextVar("call", default=None)


@contextlib.contextmanager
def this_call() -> Iterator[Call]:
    """Begin a call of one of our flows."""
    context = FlowRunContext.get()
    call = Call(context.flow_run.id if context and context.flow_run else None)
    with contextlib.ExitStack() as stack:
        stack.callback(_CALL.reset, _CALL.set(call))
        stack.enter_context(kept_log())
        stack.enter_context(SyncClientContext())  # Our own, since `abandon` closes it.
        yield call


def attempt(body: Callable[[Stages], Summary], *arguments: Any) -> Any:
    """One attempt of a flow run: open the sweep with these arguments, and run `body` on it."""
    call, context = _CALL.get() or Call(), FlowRunContext.get()
    if call.outcome.done() and isinstance(call.outcome.exception(), AlarmError):
        return call.outcome.result()  # A second night would not raise the first one's alarm.
    run = context.flow_run if context and call.has_server else None
    call.outcome, watcher = Future(), Watcher(run.id if run else None, call.parent)
    try:
        with (
            kept_log() as lines,
            lines.sending_to(watcher.flow_run),
            sweep_for_flow(*arguments) as sweep,
            watcher.watching(sweep),
        ):
            watcher.if_possible(claim_store, run, sweep.location)
            call.outcome.set_result(body(Stages(sweep, watcher, lines)))
    except Exception as error:
        call.outcome = Future()
        call.outcome.set_exception(error)
    if context and run and not watcher.server_answers() and _CALL.get():
        call.has_server = False
        abandon(context)
    return watcher.cancelled_state() if watcher.is_cancelled else call.outcome.result()


class Stages:
    """Runs each stage of a sweep as a task of the flow run in hand."""

    def __init__(self, sweep: Sweep, watcher: Watcher, lines: RunLog) -> None:
        self.sweep, self._watcher, self._lines = sweep, watcher, lines

    def task(self, name: str, function: Callable[[], object]) -> None:
        """Call a function as a task. `StageFailedError` fails that, and goes no further."""

        def call() -> State[None] | None:
            try:
                function()
            except StoppedError:
                return Cancelled(message="The flow run was stopped. What was computed is saved.")
            return None

        with contextlib.suppress(StageFailedError, CancelledRun):
            if self._watcher.flow_run:
                options: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}
                Task(call, name=name, task_run_name=name, **options)()
            else:
                call()
        self.sweep.check_stop()

    def compute(self, deadline: float = math.inf) -> None:
        """For each experiment, a task that computes what it lacks, and fails if a cell does."""

        def compute(name: str) -> None:
            self.task(f"compute {name}", lambda: self._compute(name, deadline))

        self.sweep.compute_each(compute)

    def fit(self) -> None:
        """For each experiment, a task that fits its exponents."""
        for name in self.sweep.studies:
            self.task(f"reduce {name}", functools.partial(self.sweep.fit, name))

    def report(self) -> None:
        """A task that writes the report, and shows the exponents in Prefect's UI."""

        def report() -> None:
            self.sweep.report()
            self._watcher.if_possible(self._show_exponents)

        self.task("report", report)

    def show_morning(self) -> None:
        """Put the summary of a recorded night in the flow run's log, and in an artifact."""
        from sweeps.report.morning import morning_summary
        from sweeps.report.morning_formats import as_markdown, as_text

        if self._watcher.flow_run and (morning := morning_summary(self.sweep.tree())):
            get_run_logger().info("%s", as_text(morning))
            self._watcher.if_possible(
                create_markdown_artifact, as_markdown(morning), "summary", "The morning's summary"
            )

    def _compute(self, name: str, deadline: float) -> None:
        if task := self._watcher.flow_run and TaskRunContext.get():
            self._lines.task_of[name] = task.task_run.id
        job = self.sweep.compute(name, deadline=deadline)
        if task:
            early = f", {job.computed_early:,} of them before this task began"
            get_run_logger().info(
                "Computed %s cells%s.", f"{job.computed:,}", early if job.computed_early else ""
            )
        if failed := self.sweep.failed_cells(name):
            raise StageFailedError(f"{failed:,} cells of {name} failed\n{job.traceback}".strip())

    def _show_exponents(self) -> None:
        from sweeps.report.records import exponent_records

        location = self.sweep.location
        records = exponent_records(self.sweep.tree())[:MOST_ROWS]
        rows = json.loads(json.dumps(records), parse_constant=str)  # The UI reads strict JSON.
        create_table_artifact(rows, key="exponents", description=f"Exponents in {location}")
