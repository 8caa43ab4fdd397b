"""A table as it was read, whatever its layout in the file."""

from dataclasses import dataclass
from typing import Any

from sweeps.tables.readings import Row

MOST_HEADER_ROWS = 3
MOST_COLUMNS_SHOWN = 30
SAMPLE_ROWS = 200
"""What a column holds is judged on this many rows."""


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header, which may have several rows or none."""

    header: list[list[str]]
    """From top to bottom. A title that spans several columns stands in each of them."""
    rows: list[Row]
    fault: str = ""
    """Why the cells cannot be trusted to be in their columns, if they cannot."""
    header_fault: str = ""
    """Why the line above the rows gave no titles. Column numbers still serve."""
    header_line: int | None = None
    """The line of the header's first row."""
    is_matched_by_count: bool = False
    """Whether single spaces part the titles, so that one of two words could pass for two."""
    has_ambiguous_numbering: bool = False
    """Whether a reader may count the columns otherwise, as when a label has a space in it."""
    resumes_line: int | None = None
    """If these rows go on from an earlier table after some text, that table's first line."""
    sheet: str = ""
    comma_separated: bool = False

    @property
    def width(self) -> int:
        """The number of columns."""
        return max(map(len, [*self.header, *(cells for _, cells in self.rows[:SAMPLE_ROWS])]))

    @property
    def first_line(self) -> int:
        """The line where the rows begin, before any text that interrupts them."""
        return self.resumes_line or self.rows[0][0]

    @property
    def location(self) -> str:
        """Where a reader finds the table."""
        first, last = self.rows[0][0], self.rows[-1][0]
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        return f"{lines} of sheet {self.sheet}" if self.sheet else lines

    def column(self, place: int, most_rows: int | None = None) -> list[Any]:
        """The cells of a column, which is counted from 0."""
        return [cells[place] if place < len(cells) else "" for _, cells in self.rows[:most_rows]]

    def titles(self, place: int) -> list[str]:
        """The different titles over a column, from top to bottom."""
        titles = (row[place] for row in self.header if place < len(row))
        return list(dict.fromkeys(filter(None, titles)))

    def describe(self) -> str:
        """Each column's number, title and first cells, for a message."""
        lines = [f"The columns of {self.location} were read as:"]
        for place in range(min(self.width, MOST_COLUMNS_SHOWN)):
            title = " ".join(self.titles(place))
            shown = f"{title!r:.60}" if title else "(no title)"
            cells = [f"{cell!s:.24}" or "(empty)" for cell in self.column(place, 3)]
            lines.append(f"  {place + 1:2}  {shown}: {'  '.join(cells)}")
        if self.width > MOST_COLUMNS_SHOWN:
            lines.append(f"  and {self.width - MOST_COLUMNS_SHOWN} more")
        return "\n".join(lines)
