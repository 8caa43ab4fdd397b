"""Serving the nightly flow as a Prefect deployment."""

from __future__ import annotations

import contextlib
import hashlib
import json
import logging
import signal
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from flows.cron import next_time
from flows.server.access import lasting_server
from flows.server.login import USER
from storage.store import Store
from sweeps.errors import ClusterError
from sweeps.isolation.folders import scratch_folder
from sweeps.isolation.lifeline import end, hold, spawn
from sweeps.isolation.runner import Runners
from sweeps.loading import load_spec
from sweeps.operations.nightly.history import last_night
from sweeps.spec.redaction import SCHEDULER_VARIABLE, public_address, refuse_credentials
from sweeps.studies.provenance import refuse_stale, stale_studies
from sweeps.studies.resolving import studies_of
from sweeps.studies.survey import survey_of

log = logging.getLogger("sweeps")


def serve_nightly(
    file: Path,
    cron: str,
    timezone: str,
    port: int,
    store: str | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Run `eignet nightly` at each time of the cron line, until stopped."""
    first = next_time(cron, timezone)
    spec = load_spec(file)
    refuse_credentials(spec, store)
    location = spec.location(store)
    location = location if "://" in location else str(Path(location).resolve())
    stored = Store(location, missing_ok=True)
    with contextlib.closing(Runners()) as runners:  # Better now than at two in the morning.
        studies = studies_of(spec, runners)
        for study in studies:
            survey_of(study, runners)
    refuse_stale(spec.source, stale_studies(studies, stored), stored)
    last = last_night(stored)
    missed = bool(last and next_time(cron, timezone, last) <= datetime.now(UTC))
    tag = hashlib.sha256(location.encode()).hexdigest()[:6]
    name = "".join(c if c.isalnum() else "-" for c in f"{file.resolve().stem}-{tag}")

    with lasting_server(name, port) as login, scratch_folder() as neutral:
        from prefect.settings import get_current_settings

        from flows.server.abandoned import end_runs_if_unlocked, tag_of

        end_runs_if_unlocked(location)
        settings = get_current_settings()
        log.info("The next night is at %s.", first.strftime("%Y-%m-%d %H:%M %Z"))
        print(
            f"Prefect's UI: {settings.ui_url or str(settings.api.url).removesuffix('/api')}",
            flush=True,
        )
        if login:
            log.info("Sign in as %s, with the password in %s", USER, login.file)
        order = {
            "name": name,
            "parameters": {
                "spec": str(file.resolve()),
                "store": location,
                "workers": workers,
                "scheduler": scheduler and public_address(scheduler),
            },
            "cron": cron,
            "timezone": timezone,
            "missed": missed,
            "tag": tag_of(location),
        }
        env = settings.to_environment_variables(exclude_unset=True)
        env["PREFECT_PROFILE"] = "ephemeral"  # Prefect's default. The user's is in those settings.
        # Prefect imports the flow with its folder on the path, so that must not be the user's.
        env["PYTHONSAFEPATH"] = "1"
        env[SCHEDULER_VARIABLE] = scheduler or ""
        process = spawn("flows.schedule", [json.dumps(order)], env, cwd=neutral, stdout=2)
        try:
            process.wait()
            raise ClusterError(f"Prefect's runner ended with status {process.returncode}")
        finally:
            process.send_signal(signal.SIGINT)  # Time to pause the schedule.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(5)
            end(process)
            with contextlib.suppress(
                Exception
            ):  # The server may have gone. The next start does it.
                end_runs_if_unlocked(location)


def _serve(
    name: str, parameters: dict[str, Any], cron: str, timezone: str, missed: bool, tag: str
) -> None:
    """The runner's process. Nights are its children, so they too end with the command."""
    import asyncio

    from prefect import get_client
    from prefect.runner import Runner
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    from flows.nightly import run_nightly

    # The runner's files would go in a folder that all users share, and outlast a kill.
    tempfile.tempdir = str(Path.cwd())

    async def serve() -> None:
        # One night at a time. A limit kept on the server could stay jammed after a kill.
        runner = Runner(name, limit=1)
        deployment = await runner.aadd_flow(
            run_nightly,
            name,
            schedule=Cron(cron, timezone=timezone),
            parameters=parameters,
            tags=[tag],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        if missed:
            async with get_client() as client:
                await client.create_flow_run_from_deployment(deployment, name="catch-up")
        await runner.start()

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve())


if __name__ == "__main__":
    hold()
    _serve(**json.loads(sys.argv[1]))
