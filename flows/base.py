"""Our kind of flow: it brings a server if none is set, and does not depend on it for results."""

from __future__ import annotations

import contextlib
import logging
import os
from collections.abc import Callable
from types import NoneType
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from prefect.context import FlowRunContext
from prefect.settings import PREFECT_HOME, temporary_settings

from flows.launch import import_stages, launched
from flows.server.access import prefect_server
from flows.server.outage import drop_unsent, is_outage
from flows.stages import Call, CellsFailedError, this_call
from sweeps.spec.redaction import public_address, public_spec

P = ParamSpec("P")
R = TypeVar("R")

log = logging.getLogger("sweeps")


class SweepFlow(Flow[P, R]):
    """A flow with the parameters of `sweeps.run`."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        options = {key: x for key, x in kwargs.items() if key not in ("return_state", "wait_for")}
        with contextlib.ExitStack() as stack:
            end_head_start = None
            if not FlowRunContext.get():  # In a flow, a parameter may be a task's future result.
                end_head_start = stack.enter_context(launched(*args, **options)).end_head_start
            stack.enter_context(prefect_server(import_stages, end_head_start))
            call = stack.enter_context(this_call())
            try:
                return self._with_or_without_server(call, args, kwargs, options)
            except CellsFailedError as failure:
                return failure.summary

    def _with_or_without_server(
        self, call: Call, args: Any, kwargs: dict[str, Any], options: dict[str, Any]
    ) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except Exception as error:
            if call.has_server and not is_outage(error):
                raise
        log.warning(
            "The Prefect server stopped answering, so its record of this run is incomplete."
        )
        call.has_server = False
        if not call.parent:
            drop_unsent()
        return call.outcome.result() if call.outcome.done() else self.fn(*args, **options)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What the server records of a call, which must hold no secret."""
        public = dict(parameters)
        if "spec" in public:
            public["spec"] = public_spec(public["spec"])
        if isinstance(public.get("scheduler"), str):
            public["scheduler"] = public_address(public["scheduler"])
        if all(type(x) in (str, int, bool, NoneType) for x in public.values()):
            return public  # Prefect would import FastAPI to find that these need no encoding.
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
    return temporary_settings({PREFECT_HOME: os.devnull})
