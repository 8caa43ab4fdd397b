"""The flow that does one night's work."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect.context import FlowRunContext

from flows.base import sweep_flow
from flows.stages import StageFailedError, Stages, attempt
from storage.store import Store
from sweeps.errors import AlarmError, InputError
from sweeps.loading import load_spec
from sweeps.operations.nightly.history import last_night
from sweeps.operations.nightly.night import Night
from sweeps.spec.model import Spec
from sweeps.spec.redaction import SCHEDULER_VARIABLE, public_address, refuse_credentials
from sweeps.sweep import Summary


@sweep_flow
def run_nightly(
    spec: Any,
    store: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Summary | None:
    """Finish the missing cells, check for drift, settle open questions, and extend the history.

    Raises `AlarmError`, after saving everything, on drift, on failed cells, and when a verdict
    turns `slower` for no known cause. A scheduled run that a later night has overtaken does
    nothing.
    """
    context = FlowRunContext.get()
    if context and context.flow_run and context.flow_run.deployment_id:
        spec, scheduler = _reload(spec), _full_address(scheduler)
        refuse_credentials(spec, store)
        last = last_night(Store(spec.location(store), missing_ok=True))
        due = context.flow_run.expected_start_time
        if last and due and last >= due.replace(microsecond=0):
            if context.flow_run.run_count > 1:
                raise AlarmError("this night has already run, and failed; its summary says why")
            return None
    summary: Summary = attempt(_night, spec, store, workers, scheduler)
    return summary


def _night(stages: Stages) -> Summary:
    night = Night(stages.sweep)

    def task(name: str, step: Callable[[], object]) -> None:
        """A task that fails if its step raises an alarm."""

        def run() -> None:
            before = len(night.alarms)
            step()
            if len(night.alarms) > before:
                raise StageFailedError("\n".join(night.alarms[before:]))

        stages.task(name, run)

    stages.compute(night.deadline)
    night.note_jobs()
    task("check for drift", night.check_drift)
    while not night.ending:
        task("add cells", night.add_cells)
    task("extend the history", night.record)
    stages.report()
    stages.show_morning()
    if night.alarms:
        raise AlarmError("\n".join(dict.fromkeys(night.alarms)))
    return stages.sweep.summary()


def _full_address(address: str | None) -> str | None:
    """The scheduler's address that `eignet schedule` was given, if this is its public form."""
    full = os.environ.get(SCHEDULER_VARIABLE, "")
    return full if public_address(full) == address else address


def _reload(spec: Any) -> Spec:
    """Read a scheduled night's spec. The usual message quotes the file, and so maybe a secret."""
    try:
        return load_spec(spec)
    except InputError:
        raise InputError("the spec is missing or not valid; `eignet plan` says why") from None
