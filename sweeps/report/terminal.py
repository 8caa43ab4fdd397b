"""Exponents and progress for the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from sweeps.report import wording
from sweeps.report.columns import Sheet, about, sheet
from sweeps.report.progress import STATES, counts, not_fitted, problems
from sweeps.report.records import experiments, rows

if TYPE_CHECKING:
    import xarray as xr

MOST_ROWS = 500
"""Of one table. Past them, only `slower` curves are shown."""

NARROW_SCREEN = 80
"""A table that would be wider has its columns set closer."""

STYLES = {"consistent": "green", "faster": "cyan", "slower": "bold red", "inconclusive": "yellow"}


def exponent_table(tree: xr.DataTree) -> RenderableType:
    """A table of exponents and verdicts for each experiment."""
    columns = ("exponent", "95% interval", "law", "theory", "predicted", "window", "verdict")
    return Group(
        *(
            render(sheet(name, about(results, exponents), rows(name, exponents), columns))
            for name, results, exponents in experiments(tree)
        ),
        *([Text(line)] if (line := not_fitted(tree)) else []),
    )


def render(text: Sheet) -> RenderableType:
    """Lay a sheet out. Every string is passed as `Text`, so none is read as markup."""
    widths = [max(map(len, column)) for column in zip(text.header, *text.cells, strict=True)]
    is_wide = sum(widths) + 2 * (len(widths) - 1) > NARROW_SCREEN
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0 if is_wide else 1),
        collapse_padding=True,
    )
    for title in text.header:
        table.add_column(Text(title), overflow="fold")
    slower = [line for line in text.cells[MOST_ROWS:] if line[-1].startswith("slower")]
    shown = text.cells[:MOST_ROWS] + slower[:MOST_ROWS]
    notes = text.footnotes
    if hidden := len(text.cells) - len(shown):
        notes = [f"{hidden:,} more rows; --format csv gives them all", *notes]
    for line in shown:
        table.add_row(*(Text(cell, STYLES.get(cell.rstrip("⁰¹²³⁴⁵⁶⁷⁸⁹"), "")) for cell in line))
    heading = Text.assemble((text.name, "bold"), f"  {text.caption}")
    return Group(heading, table, *(Text(note, "dim") for note in notes), Text())


def progress_table(tree: xr.DataTree) -> RenderableType:
    """Entries by status, and the reasons for those that have no error."""
    tally = counts(tree)
    header = ["experiment", *(state.name.lower() for state in STATES)]
    cells = [[wording.label(name), *(f"{n:,}" for n in by.values())] for name, by in tally.items()]
    lines = []
    for problem in problems(tree):
        entries = wording.count(problem.entries, "entry", "entries")
        style = "bold red" if problem.status == "failed" else "bold"
        lines.append(
            Text.assemble(
                (f"{problem.experiment}: {entries} {problem.status}", style),
                f": {problem.reason}",
                (f" (first at {problem.example})" * bool(problem.example), "dim"),
            )
        )
    table = render(Sheet("Progress", "in entries: a cell in one norm", header, cells, [], []))
    return Group(table, *lines, *[Text()] * bool(lines))
