"""Running a flow from the command line."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

import flows
from flows.launch import import_stages, launched
from flows.server.access import prefect_server
from sweeps.errors import AlarmError


def in_foreground(flow: str, *parameters: Any) -> None:
    """Run one of our flows with a progress bar, print its exponents, and exit with its status."""
    if "PREFECT_LOGGING_LEVEL" not in os.environ:  # Its UI still gets the flow's log.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # The thread that feeds Dask must not wait long for the one that imports.
    sys.setswitchinterval(0.0005)
    with launched(*parameters) as sweep:
        from flows import terminal

        # On few cores, starting Prefect at once would hold up the first cells and gain nothing.
        patience = time.time() + 1.5
        while not sweep.progress()[0] and time.time() < patience and not sweep.wait(deadline=0):
            pass

        try:
            with terminal.progress(sweep), prefect_server(import_stages):
                summary = getattr(flows, flow)(*parameters)
        except AlarmError:
            terminal.conclude(sweep)
            raise
        terminal.conclude(sweep)
        sweep.refuse_skipped()
    sys.exit(1 if summary.counts["failed"] else 0)
