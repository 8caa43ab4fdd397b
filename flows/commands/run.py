"""`eignet run`."""

from typing import Annotated

import typer

from flows.commands.run_options import Scheduler, SpecFile, StoreOption, Workers


def run(
    spec: SpecFile,
    store: StoreOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    recompute: Annotated[
        bool,
        typer.Option("--recompute", help="Archive changed experiments and compute them afresh."),
    ] = False,
) -> None:
    """Compute what is missing, fit, write the report and print the exponents."""
    from flows.foreground import in_foreground

    in_foreground("run_sweep", str(spec), store, workers, scheduler, recompute)
