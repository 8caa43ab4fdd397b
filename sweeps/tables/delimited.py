"""Tables whose cells are already told apart: by a delimiter, by LaTeX or by a spreadsheet."""

import re
from dataclasses import dataclass, replace
from typing import Any

from sweeps.tables.blocks import Block, Search, tables_in
from sweeps.tables.names import name_key
from sweeps.tables.numbers import is_number, is_word
from sweeps.tables.readings import Row, delimited_rows, filled_width
from sweeps.tables.table import MOST_HEADER_ROWS, SAMPLE_ROWS, Table

MOST_NOTES = 20
"""Rows of one cell that may stand between a header and its table."""
UNSEPARATED_NUMBERS = re.compile(r"\d[\d.eE+-]*([,;| ]+-?\d[\d.eE+-]*)+")
MISTYPED_NUMBER = re.compile(r"(\\[a-z]+)?\W*\d\S*")


@dataclass(frozen=True)
class Cells:
    """The layout in which a cell's place in its row gives its column."""

    has_side_notes: bool = False
    """Beside a sheet's table there may be notes. In text, a cell too many shifts the others."""

    def is_comment(self, cells: list[Any]) -> bool:
        """A row of data may begin with a label such as #1, so a bare # is not enough."""
        first = str(cells[0])
        return first.startswith("# ") or (first.startswith("#") and not any(map(is_number, cells)))

    def is_data(self, cells: list[Any], previous: list[Any] | None) -> bool:
        """A row with a number is data, and so is one that seems to hold only mistyped numbers."""
        if any(map(is_number, cells)):
            return True
        if previous and UNSEPARATED_NUMBERS.fullmatch(str(cells[0])):
            return True
        pairs = zip(cells, previous or [], strict=False)
        under_numbers = [str(cell) for cell, above in pairs if is_number(above)]
        return len(under_numbers) > 1 and all(MISTYPED_NUMBER.fullmatch(c) for c in under_numbers)

    def holds(self, cells: list[Any], title: str) -> bool:
        """Whether a cell is this title."""
        return any(isinstance(c, str) and name_key(c) == name_key(title) for c in cells)

    def arrange(self, block: Block) -> Table:
        """Take the header from the rows above, or from the first row if its titles are numbers."""
        header, rows = _header(block.above), block.rows
        if not header and len(rows) > 1 and is_header_of_numbers(rows[0][1], rows[1][1]):
            header, rows = _header(rows[:1]), rows[1:]
        if not header:
            return Table([], rows)
        titles = [cells for _, cells in header]
        fault = "" if self.has_side_notes else _overlong_row(titles, rows)
        return Table(titles, rows, fault, header_line=header[0][0])


def delimited_tables(text: str, delimiter: str, search: Search) -> list[Table]:
    """The tables that this delimiter truly separates."""
    if delimiter not in text:
        return []
    tables = [
        table
        for table in tables_in(delimited_rows(text, delimiter), Cells(), search)
        if _has_titles(table, search) or _has_separate_numbers(table)
    ]
    if delimiter != "\t":
        return [replace(table, comma_separated=delimiter == ",") for table in tables]
    return [
        replace(table, has_ambiguous_numbering=_has_empty_column(table))
        for table in tables
        if not _is_padded(table)
    ]


def is_header_of_numbers(first: list[Any], second: list[Any]) -> bool:
    """Whether the first row is such as `N 1 2 3`, or pandas' `0 1 2`, rather than data."""
    titles = [str(cell) for cell in first if cell != ""]
    counts_columns = len(titles) > 1 and titles == [str(n) for n in range(len(titles))]
    return counts_columns or (is_word(first[0]) and is_number(second[0]))


def holds_several_numbers(table: Table) -> bool:
    """Whether a cell is a list of numbers, which shows that something else separates them."""
    for _, cells in table.rows[:3]:
        for cell in filter(is_word, cells):
            parts = re.split(r"[\s;]+", str(cell))
            if sum(map(is_number, parts)) > 1 and not any(map(is_word, parts)):
                return True
    return False


def _overlong_row(header: list[list[str]], rows: list[Row]) -> str:
    """A message about the first row that goes beyond the header, if one does."""
    width, titled = max(map(len, header)), max(map(filled_width, header))
    for line, cells in rows:
        if len(cells) > width and filled_width(cells) > titled:
            return (
                f"line {line} has {filled_width(cells)} cells under a header of {titled}; "
                "name every column, and quote any number that holds a comma"
            )
    return ""


def _has_titles(table: Table, search: Search) -> bool:
    holds = Cells().holds
    return len(search.titles) > 1 and any(
        all(holds(row, title) for title in search.titles) for row in table.header
    )


def _has_separate_numbers(table: Table) -> bool:
    counts = [sum(map(is_number, cells)) for _, cells in table.rows[:SAMPLE_ROWS]]
    return max(counts) > 1 and not holds_several_numbers(table)


def _is_padded(table: Table) -> bool:
    """Whether runs of tabs only line columns up, as is likely if no row fills every column."""
    rows = [*table.header, *(cells for _, cells in table.rows[:SAMPLE_ROWS])]
    filled = [{place for place, cell in enumerate(cells) if cell} for cells in rows]
    return max(map(len, filled)) < len(set().union(*filled))


def _has_empty_column(table: Table) -> bool:
    """Whether a column has neither title nor values, so that a reader would not count it."""
    places = range(filled_width(table.rows[0][1]))
    return any(not table.titles(p) and not any(table.column(p, SAMPLE_ROWS)) for p in places)


def _header(above: list[Row]) -> list[Row]:
    """The last row with several titles, and the rows of its length that adjoin it."""
    header: list[Row] = []
    for line, cells in reversed(above[-MOST_NOTES:]):
        titles = [str(cell) for cell in cells]
        titles[0] = titles[0].removeprefix("# ")
        is_note = len(set(titles)) == 1
        if header:
            line_below, below = header[0]
            # A rule may stand between the rows of a header.
            is_apart = line_below - line > 2 or (len(titles) < len(below) and titles[0])
            if is_note or is_apart or len(header) == MOST_HEADER_ROWS:
                break
            titles = _spread(titles, below)
        if not is_note:
            header.insert(0, (line, titles))
    return header


def _spread(titles: list[str], below: list[str]) -> list[str]:
    """Let each title of an upper row span the empty cells after it, as a merged cell does."""
    spread = titles + [""] * (len(below) - len(titles))
    for place in range(1, len(below)):
        if not spread[place] and below[place]:
            spread[place] = spread[place - 1]
    return spread
