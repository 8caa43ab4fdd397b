"""`eignet run`."""

from typing import Annotated

import typer

from flows.commands.run_options import Only, Scheduler, SpecFile, StoreOption, Workers


def run(
    spec: SpecFile,
    store: StoreOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    recompute: Annotated[
        bool,
        typer.Option("--recompute", help="Archive changed experiments and compute them afresh."),
    ] = False,
    keep: Annotated[
        bool,
        typer.Option("--keep", help="Keep results across an edit, if a rebuilt sample agrees."),
    ] = False,
    only: Only = None,
) -> None:
    """Compute what is missing, fit, write the report and print the exponents."""
    from flows.foreground import in_foreground

    in_foreground("run_sweep", str(spec), store, workers, scheduler, recompute, keep, only)
