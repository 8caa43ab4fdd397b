"""`eignet schedule`."""

from typing import Annotated

import typer

from flows.commands.run_options import Scheduler, SpecFile, StoreOption, Workers


def schedule(
    spec: SpecFile,
    cron: Annotated[str, typer.Option(help='When to run; "0 2 * * *" is 02:00 each day.')],
    timezone: Annotated[
        str | None, typer.Option(help="Such as Europe/Paris. By default, this machine's.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="For the UI, unless you have a Prefect server.")
    ] = 4200,
    store: StoreOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Serve `eignet nightly` as a Prefect deployment, until stopped."""
    from tzlocal import get_localzone_name

    from flows.schedule import serve_nightly

    zone = timezone or get_localzone_name() or "UTC"
    serve_nightly(spec, cron, zone, port, store, workers, scheduler)
