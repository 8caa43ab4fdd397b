"""`eignet reduce`."""

import logging
from typing import Annotated

import typer

from flows.commands.exponent_options import Kappa, WindowText, parse_window
from flows.hiding import hidden


@hidden("dask")
def reduce(
    store: Annotated[str, typer.Argument(help="A store that `eignet run` wrote.")],
    kappa: Kappa = None,
    window: WindowText = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also fit the stored entries outside the last spec.")
    ] = False,
) -> None:
    """Fit again, computing no cell. A setting that is not given stays as the store has it."""
    from rich.console import Console

    import sweeps
    from sweeps.report.terminal import exponent_table

    ends = None if window is None else parse_window(window) or ()
    sweeps.reduce_store(store, kappa=kappa, window=ends, everything=everything)
    logging.getLogger("sweeps").info("To bring a report up to date, run `eignet report`.")
    Console().print(exponent_table(sweeps.fitted_tree(store)))
