"""Exponents and progress for the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from sweeps.report import wording
from sweeps.report.columns import BRIEF_COLUMNS
from sweeps.report.progress import STATES, Failure, counts, failures, not_fitted
from sweeps.report.text_table import TextTable, experiment_tables

if TYPE_CHECKING:
    import xarray as xr

MOST_ROWS = 500
"""The rows that are shown of one table. Past them, only `slower` curves are."""

NARROW_SCREEN = 80
"""A table that would be wider has its columns set closer."""

STYLES = {"consistent": "green", "faster": "cyan", "slower": "bold red", "inconclusive": "yellow"}


def exponent_table(tree: xr.DataTree) -> RenderableType:
    """A table of exponents and verdicts for each experiment."""
    parts = [render(table) for table in experiment_tables(tree, BRIEF_COLUMNS)]
    if line := not_fitted(tree):
        parts.append(Text(line))
    return Group(*parts)


def render(text: TextTable) -> RenderableType:
    """Lay a table out. Every string is passed as `Text`, so none is read as markup."""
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
    verdicts = [row.fit.get("verdict", "") for row in text.rows] or [""] * len(text.cells)
    lines = list(zip(text.cells, verdicts, strict=True))
    slower = [(cells, verdict) for cells, verdict in lines[MOST_ROWS:] if verdict == "slower"]
    shown = lines[:MOST_ROWS] + slower[:MOST_ROWS]
    footnotes = text.footnotes
    if hidden := len(lines) - len(shown):
        footnotes = [f"{hidden:,} more rows; --format csv gives them all", *footnotes]
    for (*others, last), verdict in shown:
        table.add_row(*map(Text, others), Text(last, STYLES.get(verdict, "")))
    heading = Text.assemble((text.name, "bold"), f"  {text.caption}")
    return Group(heading, table, *(Text(footnote, "dim") for footnote in footnotes), Text())


def progress_table(tree: xr.DataTree) -> RenderableType:
    """Entries by status, and the reasons for those that have no error."""
    tally = counts(tree)
    header = ["experiment", *(state.name.lower() for state in STATES)]
    cells = [[wording.label(name), *(f"{n:,}" for n in by.values())] for name, by in tally.items()]
    table = render(TextTable("Progress", "in entries: a cell in one norm", header, cells))
    lines = [_failure_line(failure) for failure in failures(tree)]
    return Group(table, *lines, Text()) if lines else table


def _failure_line(failure: Failure) -> Text:
    entries = wording.count(failure.entries, "entry", "entries")
    style = "bold red" if failure.status == "failed" else "bold"
    line = Text.assemble(
        (f"{failure.experiment}: {entries} {failure.status}", style), f": {failure.reason}"
    )
    if failure.example:
        line.append(f" (first at {failure.example})", "dim")
    return line
