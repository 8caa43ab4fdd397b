"""Pointing Prefect at a server."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from sweeps.errors import InputError
from sweeps.execution.lifeline import end, spawn

_PRIVATE = {"PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
_BRIEF = {"PREFECT_UI_ENABLED": "false", "PREFECT_API_BLOCKS_REGISTER_ON_START": "false"}


@contextlib.contextmanager
def prefect_server(
    meanwhile: Callable[[], object] = lambda: None, *, port: int | None = None
) -> Iterator[None]:
    """Use the configured server, or start one: for a single run, or a lasting one on `port`."""
    with contextlib.ExitStack() as stack:
        # Only Prefect can tell what a profile says, and importing it takes a good part of the wait.
        with contextlib.ExitStack() as unless_configured:
            ready = (
                None
                if os.environ.get("PREFECT_API_URL")
                else unless_configured.enter_context(_started(port))
            )
            from prefect.context import FlowRunContext
            from prefect.settings import PREFECT_API_URL, temporary_settings

            if ours := not (PREFECT_API_URL.value() or FlowRunContext.get()):
                stack.push(unless_configured.pop_all())
        meanwhile()
        if ours and ready:
            _bypass_proxy()
            stack.enter_context(temporary_settings({PREFECT_API_URL: f"{ready()}/api"}))
            stack.callback(_drain)
        else:
            _check_reachable()
        yield


@contextlib.contextmanager
def _started(port: int | None) -> Iterator[Callable[[], str]]:
    """Start a server. What this gives waits until it is ready, and returns its address."""
    settings = _PRIVATE | (_BRIEF if port is None else {"PREFECT_UI_API_URL": "/api"})
    env = {key: value for key, value in settings.items() if key not in os.environ}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        arguments = [port or 0, "brief" if port is None else "lasting"]
        process = spawn("flows.server.embedded", arguments, env, stdout=subprocess.PIPE, stderr=log)

        def ready() -> str:
            for line in process.stdout or ():
                if line.strip().isdigit():
                    return f"http://127.0.0.1:{int(line)}"
            log.seek(0)
            cause = (log.read().strip().splitlines() or ["it was killed"])[-1]
            raise InputError(f"the Prefect server did not start: {cause}")

        try:
            yield ready
        finally:
            end(process)


def _bypass_proxy() -> None:
    known = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if "127.0.0.1" not in known and known != "*":
        os.environ["no_proxy"] = f"{known},127.0.0.1".lstrip(",")


def _check_reachable() -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise InputError(
                f"PREFECT_API_URL: no Prefect server answers at {client.api_url} ({error}); "
                "start it, or unset that to use an embedded one"
            )


def _drain() -> None:
    """Send what Prefect has queued while there still is a server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    with ThreadPoolExecutor() as pool:  # Under a notebook's event loop, these would not wait.
        pool.submit(APILogWorker.drain_all, timeout=2)
        pool.submit(EventsWorker.drain_all, timeout=2)
