"""A table of exponents as plain text, from which the terminal, the page and LaTeX set theirs."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sweeps.fitting.flat_results import FlatResults
from sweeps.report import wording
from sweeps.report.columns import COLUMNS, FOOTNOTES
from sweeps.report.records import Row, experiments, rows, split_axes

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class TextTable:
    """A table of plain text."""

    name: str
    subject: str
    """What the table is of, such as an experiment's family and method."""
    header: list[str]
    cells: list[list[str]]
    details: list[str] = field(default_factory=list)
    """What else all rows share."""
    rows: list[Row] = field(default_factory=list)
    """The curve behind each line of `cells`, in a table of exponents."""
    footnotes: list[str] = field(default_factory=list)

    @property
    def caption(self) -> str:
        """The subject and the details on one line."""
        return "; ".join([self.subject, *self.details])


def experiment_tables(tree: xr.DataTree, columns: Collection[str]) -> list[TextTable]:
    """A table with these `COLUMNS` for each fitted experiment."""
    tables = []
    for name, results, exponents in experiments(tree):
        subject = ", ".join(filter(None, [results.attrs["family"], results.attrs["method"]]))
        details = []
        if (against := FlatResults(results).against) not in ("neurons", "M"):
            details.append(f"against {wording.label(against)}")
        if kappa := exponents.attrs["kappa"]:
            details.append(f"fitted with κ = {kappa:g}")
        members = rows(name, results, exponents)
        tables.append(tabulate(name, wording.label(subject), details, members, columns))
    return tables


def tabulate(
    name: str, subject: str, details: list[str], members: list[Row], columns: Collection[str]
) -> TextTable:
    """Tabulate rows. Shared coordinates join the `details`, and an empty column is dropped.

    The verdict, if it is among the `columns`, must come last.
    """
    shared, varying = split_axes(members)
    table = [
        (wording.symbol(axis), [wording.label(row.coordinates[axis]) for row in members])
        for axis in varying
    ]
    table += [(title, [COLUMNS[title].text(row.fit) for row in members]) for title in columns]
    table = [(title, cells) for title, cells in table if any(cells) or title == "exponent"]
    lines = [list(line) for line in zip(*(cells for _, cells in table), strict=True)]

    signs = {sign for title in columns for row in members for sign in COLUMNS[title].signs(row.fit)}
    footnotes = [f"{sign} {text}" for sign, text in FOOTNOTES.items() if sign in signs]
    numbers: dict[str, str] = {}
    for row, line in zip(members, lines, strict=True):
        if explanation := wording.explanation(row.fit):
            line[-1] += numbers.setdefault(explanation, wording.raised(len(numbers) + 1))
    footnotes += [f"{number} {explanation}" for explanation, number in numbers.items()]

    if shared:
        details = [*details, wording.describe(shared)]
    header = [title for title, _ in table]
    return TextTable(wording.label(name), subject, header, lines, details, members, footnotes)
