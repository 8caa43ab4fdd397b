"""`eignet fit`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from flows.commands.exponent_options import Format, Kappa, WindowText, parse_window, print_records


def fit(
    table: Annotated[Path, typer.Argument(help="CSV, TSV, aligned text, Markdown, LaTeX or xlsx.")],
    x: Annotated[str, typer.Option(metavar="COL", help="The size or the mesh width.")],
    y: Annotated[list[str], typer.Option(metavar="COL", help="The error. Repeatable.")],
    by: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Tells curves apart. Repeatable.")
    ] = None,
    seed: Annotated[str | None, typer.Option(metavar="COL", help="Tells repeats apart.")] = None,
    x_is: Annotated[
        Literal["size", "width"] | None,
        typer.Option(help="By default, a width if x has fractions and errors rise with it."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None,
    table_number: Annotated[
        int | None,
        typer.Option("--table", metavar="N", help="Which of the tables that have these columns."),
    ] = None,
    theory: Annotated[
        float | None, typer.Option(metavar="S", help="The exponent that you claim, for a verdict.")
    ] = None,
    kappa: Kappa = None,
    window: WindowText = None,
    format: Format = "table",
) -> None:
    """Fit the exponents of any table of errors. COL is a title, or a number counted from 1."""
    from rich.console import Console

    from sweeps.report.fitted_table import as_rows, fit_summary
    from sweeps.tables.fitting import fit_loaded
    from sweeps.tables.loading import load_curves

    ends, power = parse_window(window or "auto"), kappa or 0.0
    loaded = load_curves(table, x, y, by or (), seed, sheet, table_number)
    rows = as_rows(fit_loaded(loaded, x_is, theory, power, ends))
    for row in rows:
        if row.fit["left_out"]:
            print(f"{table}: left out {row.fit['left_out']}", file=sys.stderr)
    if format == "table":
        Console().print(fit_summary(rows, loaded.x, loaded.ys, power))
    else:
        print_records([row.record() for row in rows], format)
