"""`eignet fit`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from flows.commands.exponent_options import Format, Kappa, WindowText, parse_window, print_records


def fit(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV or xlsx file with a header.")],
    x: Annotated[str, typer.Option(metavar="COL", help="The size or the mesh width.")],
    y: Annotated[str, typer.Option(metavar="COL", help="The error.")],
    by: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Tells curves apart. Repeatable.")
    ] = None,
    seed: Annotated[str | None, typer.Option(metavar="COL", help="Tells repeats apart.")] = None,
    x_is: Annotated[
        Literal["size", "width"] | None,
        typer.Option(help="By default, a width if x has fractions and errors rise with it."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None,
    theory: Annotated[
        float | None, typer.Option(metavar="S", help="The exponent that you claim, for a verdict.")
    ] = None,
    kappa: Kappa = None,
    window: WindowText = None,
    format: Format = "table",
) -> None:
    """Fit the exponents of any table of errors."""
    from rich.console import Console

    from sweeps.fitting.tables.fitting import fit_table
    from sweeps.report.fitted_table import as_rows, fit_summary

    ends, power = parse_window(window or "auto"), kappa or 0.0
    fits = fit_table(
        table,
        x,
        y,
        by=by or (),
        seed=seed,
        x_is=x_is,
        sheet=sheet,
        theory=theory,
        kappa=power,
        window=ends,
    )
    rows = as_rows(fits)
    for row in rows:
        if row.fit["left_out"]:
            print(f"{table}: left out {row.fit['left_out']}", file=sys.stderr)
    if format == "table":
        Console().print(fit_summary(rows, x, y, power))
    else:
        print_records([row.record() for row in rows], format)
