"""Cells of spaced text that a space within them has cut into two columns."""

import re
from dataclasses import replace

from sweeps.fitting.tables.numbers import is_word
from sweeps.fitting.tables.table import SAMPLE_ROWS, Table


def join_split_labels(table: Table) -> Table:
    """Join a column of words to the next if one title stands over both, as over "degree 2"."""
    for place in reversed(range(table.width - 1)):
        titles = table.titles(place)
        shares_title = titles and titles == table.titles(place + 1)
        if shares_title and all(map(is_word, table.column(place, SAMPLE_ROWS))):
            header = [[*row[:place], *row[place + 1 :]] for row in table.header]
            rows = [
                (n, [*row[:place], " ".join(row[place : place + 2]).strip(), *row[place + 2 :]])
                for n, row in table.rows
            ]
            table = replace(table, header=header, rows=rows)
    has_labels = any(map(is_word, table.rows[0][1]))
    has_untitled = not all(table.titles(place) for place in range(table.width))
    if has_labels and has_untitled and (table.header or table.header_fault):
        return replace(table, has_doubtful_numbering=True)
    return table


def refuse_split_thousands(table: Table, lines: list[str]) -> Table:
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
