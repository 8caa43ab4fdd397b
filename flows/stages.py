"""What our flows are made of: a task for each stage, artifacts, and a server if none is set."""

from __future__ import annotations

import contextlib
import contextvars
import json
import os
import threading
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from prefect import Flow, Task
from prefect.artifacts import (
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.settings import temporary_settings

from flows.launch import import_stages, launched
from flows.server.access import prefect_server
from flows.server.redaction import public_address, public_spec
from sweeps.sweep import Sweep

P = ParamSpec("P")
R = TypeVar("R")

MOST_ROWS = 1000
PROGRESS_SECONDS = 5


class SweepFlow(Flow[P, R]):
    """A flow with the parameters of `launched`, which brings its own server if need be."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        options = {k: v for k, v in kwargs.items() if k not in ("return_state", "wait_for")}
        with launched(*args, **options), prefect_server(import_stages):
            return super().__call__(*args, **kwargs)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What the server records of a call, which must hold no secret."""
        public = dict(parameters)
        if "spec" in public:
            public["spec"] = public_spec(public["spec"])
        if public.get("scheduler"):
            public["scheduler"] = public_address(public["scheduler"])
        return super().serialize_parameters(public)

    def with_options(self, **options: Any) -> Flow[P, R]:
        """A copy with other options. Prefect's would be a plain flow, which records secrets."""
        with _without_home():
            copy = super().with_options(**options)
        copy.__class__ = type(self)
        return copy


def sweep_flow(function: Callable[P, R]) -> Flow[P, R]:
    """Make `run_x` the flow `eignet-x`. We validate the spec ourselves, with better messages."""
    name = function.__name__.replace("run_", "eignet-")
    with _without_home():
        return SweepFlow(function, name=name, validate_parameters=False, persist_result=False)


def _without_home() -> contextlib.AbstractContextManager[object]:
    """Defining a flow would leave a mark in the user's Prefect home."""
    return temporary_settings({"home": os.devnull})


def stage(name: str, function: Callable[..., R], *arguments: Any) -> R:
    """Call a function as a Prefect task, which never sees, copies or hashes the arguments."""

    def call() -> R:
        return function(*arguments)

    return Task(call, name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)()


def scheduled_for() -> datetime | None:
    """When this run was due, if it is a deployment's."""
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    return run.expected_start_time if run and run.deployment_id else None


@contextlib.contextmanager
def followed(sweep: Sweep) -> Iterator[None]:
    """Show in Prefect's UI how far the cells in hand have come."""
    ended = threading.Event()

    def percent() -> float:
        done, total = sweep.progress()
        return 100 * done / total if total else 100

    artifact: Any = create_progress_artifact(percent(), key="cells", description="Cells computed")

    def follow() -> None:
        while not ended.wait(PROGRESS_SECONDS):
            with contextlib.suppress(Exception):  # A server that is away must not end the sweep.
                update_progress_artifact(artifact, percent())

    threading.Thread(target=contextvars.copy_context().run, args=[follow], daemon=True).start()
    try:
        yield
    finally:
        ended.set()
    update_progress_artifact(artifact, percent())


def report(sweep: Sweep) -> Path:
    """Write the report, and show the exponents in Prefect's UI."""
    from sweeps import fitted_tree
    from sweeps.report import exponent_records, write_report

    location = str(sweep.writer.place)
    records = exponent_records(fitted_tree(location))[:MOST_ROWS]
    rows = json.loads(json.dumps(records), parse_constant=str)  # The UI reads strict JSON.
    create_table_artifact(rows, key="exponents", description=f"Exponents in {location}")
    return write_report(location, sweep.spec.report_folder(location))
