"""A Prefect server that prints its port once it is ready, and ends with its parent."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import os
import socket
import sys
import tempfile
from pathlib import Path

from sweeps.execution.lifeline import hold


def serve(port: int, *, lasting: bool) -> None:
    """A `lasting` server also has the UI, and starts scheduled runs."""
    listener = socket.create_server(("127.0.0.1", port))
    gc.disable()  # Importing the server makes a million objects, and no garbage.
    import uvicorn
    from prefect.server.api.server import create_app

    _create_database()
    app = create_app(ephemeral=not lasting, final=True)
    gc.freeze()
    gc.enable()

    class Announced(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                print(listener.getsockname()[1], flush=True)

    Announced(uvicorn.Config(app, log_level="error", lifespan="on")).run([listener])


def _create_database() -> None:
    """Make Prefect's default database aside, or a kill or a rival could leave it half made."""
    from prefect.server.database import provide_database_interface
    from prefect.server.database.configurations import AioSqliteConfiguration
    from prefect.server.database.dependencies import temporary_database_config
    from prefect.settings import PREFECT_API_DATABASE_CONNECTION_URL as URL
    from prefect.settings import get_current_settings

    driver, database = "sqlite+aiosqlite:///", get_current_settings().home / "prefect.db"
    if database.exists() or URL.value() != f"{driver}{database}":
        return
    database.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=database.parent) as folder:
        draft = Path(folder, database.name)

        async def migrate() -> None:
            interface = provide_database_interface()
            await interface.create_db()
            await (await interface.engine()).dispose()

        with temporary_database_config(AioSqliteConfiguration(f"{driver}{draft}")):
            asyncio.run(migrate())
        with contextlib.suppress(FileExistsError):
            os.link(draft, database)


if __name__ == "__main__":
    hold()
    serve(int(sys.argv[1]), lasting=sys.argv[2] == "lasting")
