"""Tables with only spaces between their cells, whether or not the columns are aligned."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from sweeps.tables.aligned_header import (
    HeaderLine,
    header_by_position,
    header_in_order,
    header_line,
)
from sweeps.tables.blocks import Block, Search, tables_in
from sweeps.tables.boxed import RULE
from sweeps.tables.delimited import is_header_of_numbers
from sweeps.tables.names import name_key
from sweeps.tables.numbers import is_number, is_word
from sweeps.tables.positions import Span, columns_under, phrases, read_by_position, words_in
from sweeps.tables.rates import is_rate_title, looks_like_rates
from sweeps.tables.readings import Row, tidy
from sweeps.tables.split_cells import (
    flag_split_thousands,
    join_split_labels,
    join_suffixes,
)
from sweeps.tables.table import SAMPLE_ROWS, Table

MOST_LINES_ABOVE = 8
"""How far above its rows a header is looked for."""
LONE_BAR = re.compile(r"[│┃║]|(?<!\S)\|(?!\S)|(?<=\d)\||\|(?=\s*\d)")


def aligned_tables(text: str, search: Search) -> list[Table]:
    """The tables among lines of words."""
    if any(bar in text for bar in "|│┃║"):
        text = LONE_BAR.sub(" ", text)
    # A space of another kind within a number separates its thousands.
    text = re.sub(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}\b)", "'", text)
    lines = re.sub(r"[^\S\n ]", " ", text.expandtabs()).split("\n")
    rows = ((n, _word_texts(line)) for n, line in enumerate(lines, 1) if not RULE.fullmatch(line))
    return tables_in(rows, Aligned(lines), search)


@dataclass(frozen=True)
class Aligned:
    """The layout in which a row is a line's words, and a blank cell leaves no word."""

    lines: list[str]

    def is_comment(self, cells: list[Any]) -> bool:
        """Whether the line begins with the comment sign of NumPy, gnuplot or MATLAB."""
        return bool(cells[0].startswith(("#", "%")))

    def is_data(self, cells: list[Any], previous: list[Any] | None) -> bool:
        """Tell rows from log lines, which have more words and seldom two values side by side."""
        numbers, words = sum(map(is_number, cells)), sum(map(is_word, cells))
        if not numbers:
            return False
        if previous is None:
            return len(cells) - words > 1 or not words
        usual_words = sum(map(is_word, previous))
        begins_alike = is_word(cells[0]) == is_word(previous[0])
        if usual_words and not _has_adjacent_values(previous):
            is_table_after_log = words < usual_words and _has_adjacent_values(cells)
            return begins_alike and words <= usual_words and not is_table_after_log
        # One word may stand for a value, as in "64 diverged" or "64k 0.001".
        if len(cells) == len(previous) and words <= usual_words + 1:
            return True
        has_few_words = words <= usual_words + is_number(cells[0])
        return _has_adjacent_values(cells) or (begins_alike and has_few_words)

    def holds(self, cells: list[Any], title: str) -> bool:
        """Whether the line has every word of the title."""
        keys = {name_key(cell) for cell in cells}
        return all(name_key(word) in keys for word in title.split())

    def arrange(self, block: Block) -> Table:
        """Read the rows by position if they are aligned, and else by the order of their words."""
        table, rows = self._read(block), block.rows
        if not table.header and len(rows) > 1 and is_header_of_numbers(rows[0][1], rows[1][1]):
            table = self._read(Block(rows[:1], rows[1:]))
        if block.above and not table.header:
            line = block.above[-1][0]
            text = f"{tidy(self.lines[line - 1])!r:.100}"
            fault = f"the words of line {line}, {text}, cannot be matched to the columns"
            is_padded = len(phrases(header_line(self.lines[line - 1]).words)) > 1
            table = replace(table, header_fault=fault, has_ambiguous_numbering=is_padded)
        elif block.above:
            nearest = header_line(self.lines[block.above[-1][0] - 1])
            is_single_spaced = bool(nearest.words) and not nearest.is_padded
            table = replace(table, is_matched_by_count=is_single_spaced)
        table = join_suffixes(join_split_labels(table, self.lines), self.lines)
        return flag_split_thousands(table, self.lines)

    def _read(self, block: Block) -> Table:
        above = [header_line(self.lines[n - 1]) for n, _ in block.above[-MOST_LINES_ABOVE:]]
        reading = self._by_position(block.rows)
        if reading is None:
            return _in_order(above, block.rows)
        spans, rows = reading
        table = Table(header_by_position(above, spans, rows), rows)
        if above and not table.header:
            table = _with_empty_columns(above, spans, rows) or table
        if not table.header and all(len(cells) == len(block.rows[0][1]) for _, cells in block.rows):
            # Unaligned rows may leave a gap by chance, or hide a number in a longer label.
            in_order = _in_order(above, block.rows)
            if in_order.width > table.width or (in_order.header and in_order.width < table.width):
                return in_order
        return table

    def _by_position(self, rows: list[Row]) -> tuple[list[Span], list[Row]] | None:
        """The columns and the rows, or None if the lines are not aligned."""
        first = rows[:SAMPLE_ROWS]
        if all(len(cells) == len(rows[0][1]) for _, cells in rows):
            # If no row is short and the first rows have no blanks, the others need no positions.
            reading = read_by_position([words_in(self.lines[n - 1]) for n, _ in first])
            if reading is None:
                return None
            if reading[1] == [cells for _, cells in first]:
                return reading[0], rows
        elif not any(re.search(r"^ | {2}", self.lines[n - 1]) for n, _ in rows):
            # Without any padding, a short row lines up only by chance.
            return None
        reading = read_by_position([words_in(self.lines[n - 1]) for n, _ in rows])
        if reading is None:
            return None
        return reading[0], [(n, cells) for (n, _), cells in zip(rows, reading[1], strict=True)]


def _with_empty_columns(
    above: list[HeaderLine], spans: list[Span], rows: list[Row]
) -> Table | None:
    """The table with an empty column under each title that stands over none, if that fits."""
    titles = phrases(above[-1].words)
    empty = [Span(title.start, title.end) for title in titles if not columns_under(title, spans)]
    all_spans = sorted(spans + empty)
    if not empty or len(all_spans) != len(titles) or 2 * len(empty) > len(spans):
        return None
    if any(columns_under(title, all_spans) != [i] for i, title in enumerate(titles)):
        return None
    places = [spans.index(span) if span in spans else None for span in all_spans]
    filled = [(n, ["" if p is None else cells[p] for p in places]) for n, cells in rows]
    return Table([[tidy(title.text) for title in titles]], filled)


def _in_order(above: list[HeaderLine], rows: list[Row]) -> Table:
    """Take each word for a cell. A row with too few is refused unless it lacks only rates."""
    width = max(len(cells) for _, cells in rows)
    titles = header_in_order(above, width)
    complete = [cells for _, cells in rows[:SAMPLE_ROWS] if len(cells) == width]
    rates = [
        place
        for place, title in enumerate(titles)
        if is_rate_title(title) and looks_like_rates(["", *(cells[place] for cells in complete)])
    ]
    header = [titles] if titles else []
    full_rows: list[Row] = []
    for line, cells in rows:
        full = cells if len(cells) == width else _with_blanks(cells, width, rates, not full_rows)
        if full is None:
            fault = (
                f"line {line} has {len(cells)} values where others have {width}, and the lines "
                "are not aligned; write - in each empty cell, and quote labels with spaces"
            )
            return Table(header, rows, fault)
        full_rows.append((line, full))
    return Table(header, full_rows)


def _word_texts(line: str) -> list[str]:
    """The line's words. Most lines have none with a space in it, and are split more quickly."""
    if re.search(r"[^\w\s.,+\-]| x ", line):
        return [tidy(word.text) for word in words_in(line)]
    return line.split()


def _has_adjacent_values(cells: list[str]) -> bool:
    return any(not is_word(left) and not is_word(right) for left, right in pairwise(cells))


def _with_blanks(
    cells: list[str], width: int, rates: list[int], is_first: bool
) -> list[str] | None:
    """A short row with its blank cells put in, if they can belong in only one place."""
    if len(cells) == 1:
        return cells
    if not rates or len(cells) + len(rates) != width:
        return None
    if not is_first and rates[0] < len(cells):
        return None
    values = iter(cells)
    return ["" if place in rates else next(values) for place in range(width)]
