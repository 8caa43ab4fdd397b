"""A Prefect server that prints its port once it is ready, and ends with its parent."""

from __future__ import annotations

import gc
import os
import socket
import sys
from pathlib import Path
from types import ModuleType

from flows.server.database import create_database, database_in
from flows.server.login import Login
from sweeps.isolation.lifeline import hold

_ROUTES_OF_A_RUN = (
    "/flows",
    "/flow_runs",
    "/logs",
    "/artifacts",
    "/events",
    "/admin",
    "/csrf-token",
)


def serve(folder: Path, port: int, *, lasting: bool) -> None:
    """Keep every file in `folder`. A `lasting` server also has the UI and starts scheduled runs."""
    listener = socket.create_server(("127.0.0.1", port))
    # Otherwise the body of each answer waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    _replace_settings(folder, lasting=lasting)
    gc.disable()  # Importing the server makes a million objects, and no garbage.
    import pydantic

    # Of Prefect's hundreds of models, a run uses a few. Each is now built when first used.
    pydantic.BaseModel.model_config["defer_build"] = True
    import uvicorn
    from prefect.server.api import server

    create_database(database_in(folder))
    _put_first(server, _ROUTES_OF_A_RUN)
    app = Login(folder).guard(server.create_app(ephemeral=not lasting))
    gc.freeze()
    gc.enable()

    class Announced(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                print(listener.getsockname()[1], flush=True)

    # Without pings, a client that is suspended keeps its websocket.
    config = uvicorn.Config(app, log_level="error", lifespan="on", ws_ping_interval=None)
    Announced(config).run([listener])


def _put_first(server: ModuleType, prefixes: tuple[str, ...]) -> None:
    """FastAPI prepares each router that it tries a request on, so a run's are tried first."""
    routers = getattr(server, "API_ROUTERS", ())
    first = sorted(routers, key=lambda router: router.prefix not in prefixes)
    vars(server)["API_ROUTERS"] = tuple(first)


def _replace_settings(folder: Path, *, lasting: bool) -> None:
    """Hide all of the user's settings from Prefect, which reads them as it is imported."""
    os.chdir(folder)  # Away from .env, prefect.toml and pyproject.toml.
    for name in list(os.environ):
        if name.upper().startswith("PREFECT_"):
            del os.environ[name]
    os.environ.update(
        DO_NOT_TRACK="1",
        PREFECT_HOME=str(folder),
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{database_in(folder).name}",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START=str(lasting),
        PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION=str(lasting),
        # A brief server has no automations.
        PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED=str(lasting),
        # Nor does anyone watch its tasks, so it records them in batches, which is far cheaper.
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE="1" if lasting else "200",
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL="1",
        PREFECT_SERVER_UI_ENABLED=str(lasting),
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(folder / "ui"),
    )


if __name__ == "__main__":
    hold()
    serve(Path(sys.argv[1]), int(sys.argv[2]), lasting=sys.argv[3] == "lasting")
