"""Pointing Prefect at a server, and away from the user's Prefect home."""

from __future__ import annotations

import contextlib
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from flows.server.login import Login
from sweeps.errors import InputError
from sweeps.isolation.folders import kept_folder, scratch_folder
from sweeps.isolation.lifeline import end, spawn

MOST_RETRIES, LONGEST_REQUEST = 2, 10.0
"""For a request to the server: how often to repeat it, and how many seconds to wait."""

_CONNECTED: ContextVar[bool] = ContextVar("connected", default=False)


@contextlib.contextmanager
def prefect_server(
    meanwhile: Callable[[], object] = lambda: None, if_configured: Callable[[], None] | None = None
) -> Iterator[None]:
    """Use the configured server, or start one for a single run. `meanwhile` fills the wait.

    `if_configured` is called as soon as it is known that no server of ours is needed.
    """
    if _CONNECTED.get():
        yield
        return
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(scratch_folder())
        server = None
        if may_need_own_server():
            # Only Prefect can tell what a profile says, and importing it is much of the wait.
            server = stack.enter_context(contextlib.closing(_Server(home, 0, lasting=False)))
            if _is_configured():
                server.close()
                server = None
        if not server and if_configured:
            if_configured()
        meanwhile()
        with _connected(home, server):
            yield


def may_need_own_server() -> bool:
    """False if it is known, without the long wait for Prefect's import, that there is a server."""
    if _CONNECTED.get() or os.environ.get("PREFECT_API_URL"):
        return False
    return "prefect" not in sys.modules or not _is_configured()


@contextlib.contextmanager
def lasting_server(name: str, port: int) -> Iterator[Login | None]:
    """Use the configured server, or start one with a UI and give its login.

    It shows the runs of earlier servers of the same `name`.
    """
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(scratch_folder())
        server = None
        if not _is_configured():
            folder = stack.enter_context(kept_folder(name))
            server = stack.enter_context(contextlib.closing(_Server(folder, port, lasting=True)))
        with _connected(home, server):
            yield server.login if server else None


class _Server:
    """The process of a server that keeps its files in `folder`. Port 0 is any free one."""

    def __init__(self, folder: Path, port: int, *, lasting: bool) -> None:
        self.login = Login(folder)
        try:
            self.login.renew()
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}; set TMPDIR to another folder") from None
        self._log = tempfile.TemporaryFile("w+", errors="replace", dir=folder)  # noqa: SIM115
        arguments = [folder, port, "lasting" if lasting else "brief"]
        self._process = spawn(
            "flows.server.embedded", arguments, {}, stdout=subprocess.PIPE, stderr=self._log
        )

    def wait_for_address(self) -> str:
        for line in self._process.stdout or ():
            if line.strip().isdigit():
                return f"http://127.0.0.1:{int(line)}"
        self._log.seek(0)
        cause = (self._log.read().strip().splitlines() or ["it was killed"])[-1]
        raise InputError(f"the Prefect server did not start: {cause}")

    def close(self) -> None:
        end(self._process)
        self._log.close()


def _is_configured() -> bool:
    """Whether the user has named a server, or calls us from a flow that already has one."""
    from prefect.context import FlowRunContext
    from prefect.settings import get_current_settings

    return bool(get_current_settings().api.url or FlowRunContext.get())


@contextlib.contextmanager
def _connected(home: Path, server: _Server | None) -> Iterator[None]:
    """Have Prefect's client write only in `home`, and talk to `server` or else the user's."""
    from prefect import settings

    current = settings.get_current_settings()
    updates: dict[Any, Any] = {
        settings.PREFECT_HOME: home,
        settings.PREFECT_RESULTS_LOCAL_STORAGE_PATH: home / "storage",
        settings.PREFECT_PROFILES_PATH: home / "profiles.toml",
        settings.PREFECT_LOGGING_CONFIG_PATH: current.logging.config_path,  # It is only read.
        # By default a server that has gone holds up each request for a minute or more.
        settings.PREFECT_CLIENT_MAX_RETRIES: min(current.client.max_retries, MOST_RETRIES),
        settings.PREFECT_API_REQUEST_TIMEOUT: min(current.api.request_timeout, LONGEST_REQUEST),
    }
    if server:
        _bypass_proxy()
        address = server.wait_for_address()
        updates |= {
            settings.PREFECT_API_URL: f"{address}/api",
            settings.PREFECT_UI_URL: address,
            settings.PREFECT_API_AUTH_STRING: server.login.credentials(),
            # Only custom headers are also sent when a websocket opens.
            settings.PREFECT_CLIENT_CUSTOM_HEADERS: {"Authorization": server.login.header()},
            # The user's blocks are not on our server.
            settings.PREFECT_RESULTS_DEFAULT_STORAGE_BLOCK: None,
        }
    with contextlib.ExitStack() as stack:
        stack.enter_context(settings.temporary_settings(updates))
        stack.callback(setattr, logging, "raiseExceptions", logging.raiseExceptions)
        logging.raiseExceptions = False  # Or each line that cannot be sent prints a traceback.
        stack.callback(_CONNECTED.reset, _CONNECTED.set(True))
        if server:
            stack.callback(_drain)
        else:
            _check_reachable()
        yield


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
