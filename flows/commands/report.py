"""`eignet report`."""

from pathlib import Path
from typing import Annotated

import typer

from flows.hiding import hidden


@hidden("dask")
def report(
    store: Annotated[
        str, typer.Argument(help="A store, also during a run, or STORE/archive/NAME/n.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Its folder.")],
) -> None:
    """Write an HTML page, PDF figures, and the exponents as CSV and LaTeX."""
    from sweeps.report.writing import write_report

    print(write_report(store, output, pages=None))
