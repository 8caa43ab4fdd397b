"""Tables with bars between their cells: Markdown, Org, and the boxes that libraries draw."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from sweeps.tables.blocks import Block, Search, tables_in
from sweeps.tables.delimited import MOST_NOTES, Cells, holds_several_numbers
from sweeps.tables.markup import markdown_to_text
from sweeps.tables.numbers import is_number
from sweeps.tables.readings import Row
from sweeps.tables.table import SAMPLE_ROWS, Table

BAR = re.compile(r"[|│┃║](?<!\\.)")
RULE = re.compile(r"[\s#>|:+=_~*\-\u2500-\u257f]*")
"""A line that draws and holds no text, or an empty one."""


class Boxed(Cells):
    """Cells between bars, under a header that may have fewer bars or more."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines

    def arrange(self, block: Block) -> Table:
        """Cut each header row where the rows below have their bars, if the bars line up."""
        line, cells = max(block.rows[:SAMPLE_ROWS], key=lambda row: len(row[1]))
        model = self.lines[line - 1]
        nearest = block.above[-MOST_NOTES:]
        above = [(n, _titles(self.lines[n - 1], model) or titles) for n, titles in nearest]
        table = super().arrange(Block(above, block.rows))
        titles = table.header[-1] if table.header else []
        if len(titles) > len(cells) and (BAR.match(model.lstrip()) or "" in titles):
            fault = "the header has more cells than any row; if a title has a bar, write \\|"
            return replace(table, header=[], header_fault=fault)
        return table


def boxed_tables(text: str, search: Search) -> list[Table]:
    """The tables that have a bar between every two columns."""
    if not any(bar in text for bar in "|│┃║"):
        return []
    lines = text.split("\n")
    return [
        table
        for table in tables_in(_rows(lines), Boxed(lines), search)
        if any(sum(map(is_number, cells)) > 1 for _, cells in table.rows)
        and not holds_several_numbers(table)
    ]


def _rows(lines: list[str]) -> Iterator[Row]:
    """A line without bars is one cell of text, even if it is a number."""
    for has_bars, group in groupby(enumerate(lines, 1), lambda pair: bool(BAR.search(pair[1]))):
        filled = [(number, line) for number, line in group if not RULE.fullmatch(line)]
        if not has_bars:
            # The prefix keeps the cell from being read as a number.
            yield from ((number, [f"text: {line}"]) for number, line in filled)
            continue
        rows = [(number, _split(line.lstrip("> "))) for number, line in filled]
        # Without a frame, a row that begins with a bar has an empty first cell.
        is_framed = 2 * sum(not cells[0].strip() for _, cells in rows) > len(rows)
        for number, cells in rows:
            if is_framed and not cells[0].strip():
                cells = cells[1:] if cells[-1].strip() else cells[1:-1]
            yield number, [_text(cell) for cell in cells]


def _split(line: str) -> list[str]:
    # Most lines have plain bars and no escapes, and are split more quickly.
    return line.split("|") if line.isascii() and "\\" not in line else BAR.split(line)


def _text(cell: str) -> str:
    return markdown_to_text(cell.strip().strip('"'))


def _titles(line: str, model: str) -> list[str]:
    """The text over each cell of a framed row; none if the two lines' bars do not line up."""
    own, bars = ([bar.start() for bar in BAR.finditer(text)] for text in (line, model))
    shared = sorted(set(own) & set(bars))
    is_framed = (
        len(shared) > 1 and not model[: shared[0]].strip() and not model[shared[-1] + 1 :].strip()
    )
    if not is_framed or len(own) == len(bars) or shared not in (own, bars):
        return []
    titles = []
    for left, right in pairwise(shared):
        titles += [_text(line[left + 1 : right])] * (bars.index(right) - bars.index(left))
    return titles
