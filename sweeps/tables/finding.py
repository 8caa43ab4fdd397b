"""Finding the one table of a file that has the requested columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sweeps.errors import InputError
from sweeps.tables.aligned import aligned_tables
from sweeps.tables.blocks import Search, tables_in
from sweeps.tables.boxed import boxed_tables
from sweeps.tables.columns import absent_columns, holds_numbers
from sweeps.tables.delimited import Cells, delimited_tables
from sweeps.tables.latex import latex_tables
from sweeps.tables.names import ColumnName
from sweeps.tables.readings import is_workbook, read_text, sheet_rows
from sweeps.tables.table import Table

MOST_TABLES_LISTED = 10
TEXT_READERS: list[Callable[..., list[Table]]] = [
    latex_tables,
    boxed_tables,
    *(partial(delimited_tables, delimiter=delimiter) for delimiter in "\t;,"),
    aligned_tables,
]
"""From the most distinctive layout to the least. Each reads the lines that the others left."""


def find_table(
    path: Path,
    values: Sequence[ColumnName],
    labels: Sequence[ColumnName],
    sheet: str | None,
    table_number: int | None,
) -> Table:
    """The table with these columns of numbers and of labels, or the numbered one among several."""
    names = [*values, *labels]
    titles = [name.title for name in names if name.title and name.number is None]
    search = Search(titles, is_grouped=bool(labels))
    tables = _in_workbook(path, sheet, search) if is_workbook(path) else _in_text(path, search)
    matches = [
        table
        for table in tables
        if not absent_columns(table, names) and all(holds_numbers(table, name) for name in values)
    ]
    # Every part of an interrupted table is listed, so that none is passed over in silence.
    starts = {(table.sheet, table.first_line) for table in matches}
    found = [table for table in tables if (table.sheet, table.first_line) in starts]
    if not found:
        raise InputError(_not_found(tables, names))
    if table_number is None and len(found) > 1:
        raise InputError(_several_found(found))
    if table_number is not None and not 1 <= table_number <= len(found):
        raise InputError(f"--table must be from 1 to {len(found)}, the tables with these columns")
    table = found[(table_number or 1) - 1]
    if table not in matches:
        raise InputError(_not_found([table], names))
    if table.fault:
        raise InputError(f"{table.fault}\n{table.describe()}")
    return table


def _in_workbook(path: Path, sheet: str | None, search: Search) -> list[Table]:
    return [
        replace(table, sheet=name)
        for name, rows in sheet_rows(path, sheet).items()
        for table in tables_in(rows, Cells(has_side_notes=True), search)
    ]


def _in_text(path: Path, search: Search) -> list[Table]:
    text = read_text(path)
    if not text.strip():
        raise InputError("it is empty")
    tables: list[Table] = []
    for read in TEXT_READERS:
        # Rows without titles are left to a later reader, which may find their header.
        found = [
            table
            for table in read(text, search=search)
            if table.header or table.header_fault or not search.titles or read is aligned_tables
        ]
        if found:
            tables += found
            text = _without(text, found)
    return sorted(tables, key=lambda table: table.rows[0][0])


def _without(text: str, tables: list[Table]) -> str:
    """The text with the tables' rows left empty, so that the other lines keep their numbers."""
    lines = text.split("\n")
    for table in tables:
        first, last = table.header_line or table.rows[0][0], table.rows[-1][0]
        lines[first - 1 : last] = [""] * (last + 1 - first)
    return "\n".join(lines).rstrip()


def _not_found(tables: list[Table], names: Sequence[ColumnName]) -> str:
    if not tables:
        return "it has no rows of numbers in columns"
    table = min(tables, key=lambda table: (len(absent_columns(table, names)), -len(table.rows)))
    absent = ", ".join(map(str, absent_columns(table, names)))
    if not absent:
        return f"the columns given for --x and --y must hold numbers\n{table.describe()}"
    cause = table.fault or table.header_fault
    advice = "give a title or a number from this list"
    return f"it has no column {absent}; {cause or advice}\n{table.describe()}"


def _several_found(tables: list[Table]) -> str:
    sheets = list(dict.fromkeys(table.sheet for table in tables))
    if len(sheets) > 1:
        return f"the sheets {', '.join(sheets)} all have these columns; give --sheet"
    listed = [f"  {n:2}  {table.location}" for n, table in enumerate(tables, 1)]
    return "\n".join(
        [
            f"{len(tables)} tables have these columns; choose one with --table N, or if they are "
            "one table, delete the text between them",
            *listed[:MOST_TABLES_LISTED],
        ]
    )
