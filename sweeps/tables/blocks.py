"""Cutting a file's rows into runs of numbers, each with the text above it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from sweeps.tables.names import name_key
from sweeps.tables.numbers import is_number, is_word, rough_value
from sweeps.tables.readings import Row
from sweeps.tables.table import Table

ROWS_TO_LEARN_SHAPE = 20
"""After this many rows, one that has its numbers in the usual places is not examined further."""


@dataclass(frozen=True)
class Block:
    """Rows with numbers, and the rows between them and the previous block."""

    above: list[Row]
    rows: list[Row]


@dataclass(frozen=True)
class Search:
    """What is known of the table that the user requested."""

    titles: Sequence[str]
    """A row that holds all of these is a header, even if its other cells are numbers."""
    is_grouped: bool
    """Whether columns tell curves or seeds apart, so that the sizes may start again."""


class TableLayout(Protocol):
    """A way of setting out tables."""

    def is_comment(self, cells: list[Any]) -> bool:
        """Whether the row is commented out. It may still be a header."""

    def is_data(self, cells: list[Any], previous: list[Any] | None) -> bool:
        """Whether the row goes on from the `previous` row of data, or may begin a table."""

    def holds(self, cells: list[Any], title: str) -> bool:
        """Whether the row has this title."""

    def arrange(self, block: Block) -> Table:
        """Put the block's cells and titles in their columns."""


def tables_in(rows: Iterable[Row], layout: TableLayout, search: Search) -> list[Table]:
    """The tables among these rows.

    Rows that resume after a line of text become a second table with the same header. So they
    are neither lost nor mixed with the first, which may be of another method.
    """
    tables: list[Table] = []
    earlier: tuple[Block, Table] | None = None
    stray: list[Row] = []
    for run in _blocks(rows, layout, search):
        block, stray = Block(stray + run.above, run.rows), []
        table = layout.arrange(block)
        if not _has_requested_titles(table, search):
            if earlier and _resumes(block, table, *earlier):
                earlier_block, earlier_table = earlier
                block = Block(earlier_block.above, block.rows)
                table = replace(layout.arrange(block), resumes_line=earlier_table.first_line)
            elif _is_stray(block):
                stray = [*run.above, *run.rows]
                continue
        tables.append(table)
        if not _is_log(block) or (table.header and earlier is None):
            earlier = block, table
    return tables


def _blocks(rows: Iterable[Row], layout: TableLayout, search: Search) -> Iterator[Block]:
    """Runs of data. Comments, and text that repeats what stands above a run, do not end it."""
    block: Block | None = None
    text: list[Row] = []
    known_text: set[tuple[Any, ...]] = set()
    is_usual: Callable[[list[Any]], bool] | None = None
    for row in rows:
        cells = row[1]
        if block and is_usual and not text and is_usual(cells):
            block.rows.append(row)
            continue
        has_titles = search.titles and all(layout.holds(cells, title) for title in search.titles)
        if has_titles or layout.is_comment(cells):
            text.append(row)
            continue
        goes_on = block is not None and layout.is_data(cells, block.rows[-1][1])
        if not goes_on and not layout.is_data(cells, None):
            text.append(row)
            continue
        is_new_text = any(tuple(c) not in known_text and not layout.is_comment(c) for _, c in text)
        if block and goes_on and not is_new_text and not (text and _restarts(cells, block, search)):
            block.rows.append(row)
            if len(block.rows) >= ROWS_TO_LEARN_SHAPE:
                is_usual = _same_shape_as(cells)
        else:
            if block:
                yield block
            block, is_usual = Block(text, [row]), None
            known_text = {tuple(above) for _, above in text}
        text = []
    if block:
        yield block


def _same_shape_as(model: list[Any]) -> Callable[[list[Any]], bool] | None:
    """A quick test for rows as long as the model, with its first and last number in place."""
    places = [place for place, cell in enumerate(model) if is_number(cell)]
    if not places:
        return None
    first, last = places[0], places[-1]
    return lambda cells: (
        len(cells) == len(model)
        and is_number(cells[first])
        and is_number(cells[last])
        and not str(cells[0]).startswith("#")
    )


def _first_number(cells: list[Any]) -> float:
    return rough_value(next(filter(is_number, cells), ""))


def _restarts(cells: list[Any], block: Block, search: Search) -> bool:
    """Whether the row goes back to the block's first size, as another table would."""
    first, last = _first_number(block.rows[0][1]), _first_number(block.rows[-1][1])
    return not search.is_grouped and _first_number(cells) == first != last


def _has_requested_titles(table: Table, search: Search) -> bool:
    keys = {name_key(title) for row in table.header for title in row}
    return bool(search.titles) and all(name_key(title) in keys for title in search.titles)


def _resumes(block: Block, table: Table, earlier: Block, earlier_table: Table) -> bool:
    """Whether the block has rows shaped like the earlier one's, and no header of its own."""
    earlier_shapes = {_shape(cells) for _, cells in earlier.rows[-ROWS_TO_LEARN_SHAPE:]}
    fewest = min(shape.count("v") for shape in earlier_shapes)
    is_alike = any(
        shape in earlier_shapes
        or (re.fullmatch("w?vv+w?", shape) and shape.count("v") >= fewest - 1)
        for shape in {_shape(cells) for _, cells in block.rows[:ROWS_TO_LEARN_SHAPE]}
    )
    return is_alike and not _shares_title(table, earlier_table)


def _is_stray(block: Block) -> bool:
    """Whether it is a lone row with words: a log line, or the top of the next header."""
    is_lone = len(block.rows) == 1 and any(map(is_word, block.rows[0][1]))
    return is_lone and (_is_log(block) or not block.above)


def _is_log(block: Block) -> bool:
    """Whether the first row has no two values side by side, as a sentence seldom has."""
    return "vv" not in _shape(block.rows[0][1])


def _shape(cells: list[Any]) -> str:
    """A `v` for each value, and a `w` for each run of words."""
    return re.sub("w+", "w", "".join("w" if is_word(cell) else "v" for cell in cells))


def _shares_title(table: Table, other: Table) -> bool:
    """Whether a column has the same title in both, which a sentence above rows seldom gives."""
    return any(
        set(map(name_key, table.titles(place))) & set(map(name_key, other.titles(place)))
        for place in range(table.width)
    )
