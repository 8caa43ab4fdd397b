"""The values of a column: sizes, errors or labels."""

import math
from typing import Any, NamedTuple

from sweeps.errors import InputError
from sweeps.tables.numbers import ANNOTATION, decimal_marks, is_number, parse
from sweeps.tables.table import SAMPLE_ROWS, Table


class Column(NamedTuple):
    """A value for each row of a table."""

    name: str
    values: list[Any]


def read_sizes(table: Table, place: int, name: str, errors: int) -> Column:
    """The numbers of x. If they do not settle their decimal mark, the `errors` column may."""
    cells = table.column(place)
    marks = decimal_marks(cells)
    texts = [cell for cell in cells if isinstance(cell, str) and not cell.isdigit()]
    if texts and not marks:
        marks = _likely_marks(table, cells, errors)
        # Sizes such as 256, 512, 1.024 are likelier to be thousands, whatever the errors use.
        if any(isinstance(cell, str) and cell.isdigit() for cell in cells):
            marks = {mark for mark in marks if not any(mark in text for text in texts)}
    return _numbers(table, cells, name, marks)


def read_errors(table: Table, place: int, name: str, sizes: int) -> Column:
    """The numbers of y. If they do not settle their decimal mark, the `sizes` column may."""
    cells = table.column(place)
    column = _numbers(
        table, cells, name, decimal_marks(cells) or _likely_marks(table, cells, sizes)
    )
    if all(map(math.isnan, column.values)):
        raise InputError(f"{name} has no value in any row\n{table.describe()}")
    return column


def read_labels(table: Table, place: int, name: str) -> Column:
    """A column's labels: numbers if all of them are, so that 1 and 1.0 are one curve."""
    cells = table.column(place)
    if "" in cells:
        line = table.rows[cells.index("")][0]
        raise InputError(f"line {line}: {name} is empty; fill it in on every row")
    distinct = set(cells)
    marks = decimal_marks(distinct) or {"."}
    try:
        values = {cell: parse(cell, marks) for cell in distinct}
    except ValueError:
        return Column(name, list(map(str, cells)))
    is_exact = all(abs(value) < 2**53 or math.isinf(value) for value in values.values())
    # What follows a value, as in "1 (0.5)", may be all that tells two labels apart.
    if not is_exact or any(isinstance(c, str) and ANNOTATION.search(c) for c in distinct):
        return Column(name, list(map(str, cells)))
    return Column(name, [values[cell] for cell in cells])


def _likely_marks(table: Table, cells: list[Any], other: int) -> set[str]:
    """The decimal mark of a column whose own cells, such as 1.024, do not settle it."""
    marks = decimal_marks(table.column(other))
    if not marks and table.comma_separated and not any("," in cell for cell in cells):
        return {"."}
    if not marks:
        sample = (cell for _, row in table.rows[:SAMPLE_ROWS] for cell in row)
        return decimal_marks(filter(is_number, sample))
    return marks


def _numbers(table: Table, cells: list[Any], name: str, marks: set[str]) -> Column:
    values = []
    for (line, _), cell in zip(table.rows, cells, strict=True):
        try:
            values.append(parse(cell, marks))
        except ValueError as error:
            problem = f"line {line}: {name} = {str(cell)!r:.60} {error}"
            raise InputError(f"{problem}\n{table.describe()}") from None
    return Column(name, values)
