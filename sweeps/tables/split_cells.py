"""Cells of spaced text that a space within them has cut into two columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sweeps.tables.numbers import is_number, is_word
from sweeps.tables.table import SAMPLE_ROWS, Table

POWER_OF_TEN = re.compile(r"\([+-]?\d+\)|[x×*·] ?10|[eEdD][+-]\d")


def may_be_one_label(left: Sequence[Any], right: Sequence[Any]) -> bool:
    """Whether a column of words is followed by words, or by numbers that repeat as labels do."""
    return all(map(is_word, left)) and (any(map(is_word, right)) or len(set(right)) < len(right))


def join_split_labels(table: Table, lines: list[str]) -> Table:
    """Join the columns of a label such as "degree 2" if one title stands over both.

    If the titles leave it open whether they are one label, the numbering is ambiguous.
    """
    for place in reversed(range(table.width - 1)):
        left, right = table.column(place, SAMPLE_ROWS), table.column(place + 1, SAMPLE_ROWS)
        if not may_be_one_label(left, right):
            continue
        if table.titles(place) and table.titles(place) == table.titles(place + 1):
            table = _with_next_column_joined(table, place)
        elif f"{left[0]} {right[0]}" in lines[table.rows[0][0] - 1]:
            is_headed = bool(table.header or table.header_fault)
            table = replace(table, has_ambiguous_numbering=is_headed)
            if table.header and _has_one_narrow_gap(table, lines):
                fault = f'"{left[0]} {right[0]}" may be one label or two; if one, put it in quotes'
                table = replace(table, fault=fault)
    return table


def join_suffixes(table: Table, lines: list[str]) -> Table:
    """Join untitled text to the number just before it, so that "2.5 (-3)" is not read as 2.5."""
    for place in reversed(range(table.width - 1)):
        suffixes = [
            cells[place + 1]
            for line, cells in table.rows[:SAMPLE_ROWS]
            if place + 1 < len(cells)
            and is_word(cells[place + 1])
            and is_number(cells[place])
            and f"{cells[place]} {cells[place + 1]}" in lines[line - 1]
        ]
        if table.header:
            is_split = bool(suffixes) and table.titles(place + 1) in ([], table.titles(place))
        else:
            is_split = any(map(POWER_OF_TEN.match, suffixes))
        if is_split:
            table = replace(_with_next_column_joined(table, place), has_ambiguous_numbering=True)
    return table


def flag_split_thousands(table: Table, lines: list[str]) -> Table:
    """Give the table a fault if two columns may be the thousands and the rest of 16 384."""
    for place in range(table.width - 1):
        pairs = [
            (line, f"{cells[place]} {cells[place + 1]}")
            for line, cells in table.rows[:SAMPLE_ROWS]
            if place + 1 < len(cells) and cells[place]
        ]
        if not pairs or not all(
            re.fullmatch(r"[1-9]\d{0,2} \d{3}", pair) and pair in lines[line - 1]
            for line, pair in pairs
        ):
            continue
        has_leading_zero = any(" 0" in pair for _, pair in pairs)
        both_titled = table.titles(place) and table.titles(place + 1)
        is_headed = table.header or table.header_fault
        if has_leading_zero or (is_headed and not both_titled):
            line, pair = pairs[0]
            fault = f"the {pair} on line {line} may be one number or two; if one, remove its space"
            return replace(table, fault=fault)
    return table


def _has_one_narrow_gap(table: Table, lines: list[str]) -> bool:
    """Whether each row has wide gaps between all its words but two."""
    texts = [lines[line - 1] for line, _ in table.rows[:SAMPLE_ROWS]]
    return all(len(re.findall(r"\S (?=\S)", text)) == 1 for text in texts)


def _with_next_column_joined(table: Table, place: int) -> Table:
    header = [[*row[: place + 1], *row[place + 2 :]] for row in table.header]
    rows = [
        (line, [*row[:place], " ".join(row[place : place + 2]).strip(), *row[place + 2 :]])
        for line, row in table.rows
    ]
    return replace(table, header=header, rows=rows)
