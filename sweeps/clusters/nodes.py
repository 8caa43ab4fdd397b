"""Dask's scheduler and workers, without the HTTP servers that they open to every user."""

from __future__ import annotations

from typing import Any

import distributed

LOOPBACK = "127.0.0.1"


def dashboard_address(port: int | None) -> str | None:
    """The scheduler's option for a dashboard on loopback, or for none."""
    return None if port is None else f"{LOOPBACK}:{port}"


class _OptionalHttp:
    """Dask starts a node's HTTP server even when it has no dashboard."""

    serves_http: bool

    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        if self.serves_http:
            super().start_http_server(*arguments, **options)  # type: ignore[misc]


class Scheduler(_OptionalHttp, distributed.Scheduler):
    """Serves HTTP only if it is asked for a `dashboard` or given a `dashboard_address`."""

    def __init__(self, **options: Any) -> None:
        if options.get("dashboard") and not options.get("dashboard_address"):
            options["dashboard_address"] = dashboard_address(0)
        self.serves_http = bool(options.get("dashboard_address"))
        super().__init__(**options)


class Worker(_OptionalHttp, distributed.Worker):
    """Serves HTTP only if it is asked for a `dashboard`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.serves_http = bool(options.get("dashboard"))
        super().__init__(*arguments, **options)


class Nanny(distributed.Nanny):
    """Runs our worker in a process of its own."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{**options, "worker_class": Worker})


class LocalCluster(distributed.LocalCluster):
    """Has our scheduler, which Dask's class offers no option for."""

    async def _start(self) -> None:
        self.scheduler_spec["cls"] = Scheduler
        await super()._start()  # type: ignore[no-untyped-call]
