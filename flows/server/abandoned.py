"""Ending the flow runs that a kill has left "Running".

A flow run is tagged with its store. Only one process can write a store, so whoever holds its
lock knows that any other run with that tag has gone.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import socket

from prefect import get_client
from prefect.client.schemas import FlowRun, StateType
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.states import Cancelled, Crashed

from storage.errors import StoreError
from storage.writer import writing

MESSAGE = "Its process ended without a word. What it had saved is in the store."

_UNDER_WAY = [StateType.RUNNING, StateType.CANCELLING]


def tag_of(location: str) -> str:
    """The tag of a store's flow runs. On another machine, the same path may be another store."""
    if "://" not in location:
        location = f"{socket.gethostname()}:{os.path.realpath(location)}"
    return f"store-{hashlib.sha256(location.encode(errors='replace')).hexdigest()[:12]}"


def claim_store(run: FlowRun, location: str) -> None:
    """Tag the flow run that has locked a store, and end the others with that tag."""
    with get_client(sync_client=True) as client:
        client.update_flow_run(run.id, tags={*run.tags, tag_of(location)})
    _end([other for other in _runs_on(location, _UNDER_WAY) if other.id != run.id])


def end_runs_if_unlocked(location: str) -> None:
    """End a store's flow runs, unless some process is writing it. No runner may be starting any."""
    if runs := _runs_on(location, [*_UNDER_WAY, StateType.PENDING]):
        with contextlib.suppress(StoreError), writing(location, create=True):
            _end(runs)


def _runs_on(location: str, states: list[StateType]) -> list[FlowRun]:
    wanted = {"tags": {"all_": [tag_of(location)]}, "state": {"type": {"any_": states}}}
    with get_client(sync_client=True) as client:
        return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(wanted))


def _end(runs: list[FlowRun]) -> None:
    for run in runs:
        ended = Cancelled if run.state_type == StateType.CANCELLING else Crashed
        state = {"type": {"any_": _UNDER_WAY}, "name": None}
        wanted = {"flow_run_id": {"any_": [run.id]}, "state": state}
        with get_client(sync_client=True) as client:
            for task in client.read_task_runs(task_run_filter=TaskRunFilter.model_validate(wanted)):
                client.set_task_run_state(task.id, ended(message=MESSAGE), force=True)
            client.set_flow_run_state(run.id, ended(message=MESSAGE), force=True)
