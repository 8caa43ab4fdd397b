"""Keeping in touch with the Prefect server during a flow run, without ever depending on it."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import inspect
import itertools
import threading
from collections.abc import Callable, Iterator
from typing import Any
from uuid import UUID

from prefect import State, get_client
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.context import FlowRunContext, get_settings_context
from prefect.exceptions import PrefectHTTPStatusError
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings
from prefect.states import Cancelled

from flows.server.outage import is_outage
from sweeps.sweep import Sweep

LOOK_SECONDS = 1.0
LOOKS_AN_UPDATE = 5
"""The progress in Prefect's UI is updated at every so many looks."""


class Watcher:
    """Shows a sweep's progress, and stops the sweep if its flow run or that one's parent is
    cancelled. Without a flow run, it does nothing."""

    def __init__(self, flow_run: UUID | None, parent: UUID | None) -> None:
        self.flow_run, self._parent = flow_run, parent
        self.is_cancelled = False
        self._is_in_touch = True
        self._progress: Any = None
        # Made once, since Prefect reads its files and validates every setting for each change.
        with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}):
            self._impatient = get_settings_context()

    @contextlib.contextmanager
    def watching(self, sweep: Sweep) -> Iterator[None]:
        """Watch in a thread of its own."""
        ended = threading.Event()

        def watch() -> None:
            for look in itertools.count():
                if look % LOOKS_AN_UPDATE == 0:
                    self.if_possible(self._show_progress, sweep)
                if ended.wait(LOOK_SECONDS):
                    return
                if self.server_answers() and self.is_cancelled:
                    sweep.stop()

        if self.flow_run:
            context = contextvars.copy_context()
            threading.Thread(target=context.run, args=[watch], name="watcher", daemon=True).start()
        try:
            yield
        finally:
            ended.set()
        self.if_possible(self._show_progress, sweep)

    def if_possible(self, function: Callable[..., object], *arguments: Any) -> None:
        """Tell the server something that the run can do without, if it answers at once."""
        if self.flow_run and self._is_in_touch:
            self._try(lambda: function(*arguments))

    def server_answers(self) -> bool:
        """Ask for the flow run's state, and note a cancellation."""

        def look() -> None:
            with get_client(sync_client=True) as client:
                for run in filter(None, (self.flow_run, self._parent)):
                    state = client.read_flow_run(run).state
                    if state and (state.is_cancelling() or state.is_cancelled()):
                        self.is_cancelled = True

        self._try(look)
        return self._is_in_touch

    def cancelled_state(self) -> State[Any]:
        """The state that ends a cancelled run. Calls the flow's hooks, unless a runner will."""
        state: State[Any] = Cancelled(message="Cancelled. What was computed is saved.")
        context = FlowRunContext.get()
        if context and context.flow and context.flow_run and not context.flow_run.deployment_id:
            for hook in context.flow.on_cancellation_hooks:
                if inspect.iscoroutine(called := hook(context.flow, context.flow_run, state)):
                    asyncio.run(called)
        return state

    def _try(self, request: Callable[[], object]) -> None:
        try:
            with self._impatient.model_copy():
                request()
        except Exception as error:
            if not isinstance(error, PrefectHTTPStatusError) and not is_outage(error):
                raise
            self._is_in_touch = not is_outage(error)
        else:
            self._is_in_touch = True

    def _show_progress(self, sweep: Sweep) -> None:
        computed, total = sweep.progress()
        percent = 100 * computed / total if total else 100
        if self._progress:
            update_progress_artifact(self._progress, percent)
        else:
            self._progress = create_progress_artifact(percent, "cells", "Cells computed")
