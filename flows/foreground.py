"""Running a flow from the command line."""

from __future__ import annotations

import gc
import os
import sys
from typing import Any

import flows
from flows.hiding import hidden
from flows.launch import import_stages, launched
from flows.server.access import prefect_server
from sweeps.errors import AlarmError, StoppedError

PATIENCE_SECONDS = 0.7
"""On few cores, starting Prefect at once would hold up the first cells and gain nothing."""


def in_foreground(flow: str, *parameters: Any) -> None:
    """Run one of our flows with a progress bar, print its exponents, and exit with its status."""
    if "PREFECT_LOGGING_LEVEL" not in os.environ:  # Its UI still gets the flow's log.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # The thread that feeds Dask must not wait long for the one that imports.
    sys.setswitchinterval(0.0005)
    with launched(*parameters) as launch:
        from flows import terminal

        launch.wait_for_a_result(PATIENCE_SECONDS)
        sweep = launch.sweep
        try:
            with terminal.progress(sweep), prefect_server(_import_stages, launch.end_head_start):
                summary = _run(flow, parameters)
        except AlarmError as alarm:
            terminal.log.error("eignet: %s", alarm)  # Now, so that the summary comes last.
            terminal.print_results(sweep, of_night=True)
            sys.exit(1)
    terminal.print_results(sweep, of_night=flow == "run_nightly")
    sweep.refuse_skipped()
    sys.exit(1 if summary.counts["failed"] else 0)


def _import_stages() -> None:
    import_stages()
    import xarray as xr

    with hidden("dask.array"):
        xr.Variable((), 0)  # The first one has xarray look for Dask's arrays.
    gc.freeze()  # No later collection needs to go through all that has been imported.


def _run(flow: str, parameters: tuple[Any, ...]) -> Any:
    from prefect.exceptions import CancelledRun

    try:
        return getattr(flows, flow)(*parameters)
    except CancelledRun:
        raise StoppedError from None
