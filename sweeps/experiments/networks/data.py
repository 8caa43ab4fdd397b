"""Reading a matrix of numbers from a user's file."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from eignet.arrays import Array
from sweeps.errors import InputError
from sweeps.tables.numbers import decimal_marks, is_number, parse
from sweeps.tables.readings import (
    Row,
    delimited_rows,
    filled_width,
    is_workbook,
    read_text,
    sheet_rows,
)

_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$|#+$)")  # But not a spreadsheet's #N/A or #DIV/0!.

Lines = list[Row]


def read_array(path: Path, *, column: bool = False) -> Array:
    """A finite real matrix, from npy, xlsx or delimited text. Titles and a header are skipped.

    Whether a single `column` is expected settles if 1,5 is one number or two.
    """
    try:
        return _from_npy(path) if path.suffix.lower() == ".npy" else _from_table(path, column)
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def _from_npy(path: Path) -> Array:
    try:
        array = np.asarray(np.load(path, allow_pickle=False))
    except (ValueError, EOFError) as error:
        raise InputError("it is ragged, or not a plain array saved by numpy.save") from error
    if array.dtype.kind not in "fiub" or array.ndim not in (1, 2) or not array.size:
        raise InputError(f"it must be a real matrix, not {array.dtype} of the shape {array.shape}")
    matrix = array.astype(np.float64).reshape(len(array), -1)
    _check_finite(matrix, [f"row {i}" for i in range(len(matrix))])
    return matrix


def _check_finite(matrix: Array, places: list[str]) -> None:
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise InputError(f"{places[finite.argmin()]} has a missing or infinite value")


def _readings(path: Path) -> dict[str, Iterable[Row]]:
    """The ways to read a file: a workbook by each sheet, and text by each delimiter."""
    if is_workbook(path):
        return dict(sheet_rows(path))
    text = read_text(path)
    return {delimiter: delimited_rows(text, delimiter) for delimiter in ",;\t| "}


def _from_table(path: Path, column: bool) -> Array:
    bodies = {way: body for way, rows in _readings(path).items() if (body := _body(rows))}
    if not bodies:
        raise InputError("it has no rows of numbers")
    if is_workbook(path) and len(bodies) > 1:
        raise InputError(f"the sheets {', '.join(bodies)} all hold numbers; keep one")

    def fitness(body: Lines) -> tuple[bool, float]:
        """The right delimiter is the one that leaves numbers between its occurrences."""
        cells = [cell for _, row in body[-20:] for cell in row[:20]]
        return (len(body[-1][1]) == 1) == column, sum(map(is_number, cells)) / len(cells)

    return _matrix(max(bodies.values(), key=fitness))


def _body(rows: Iterable[Row]) -> Lines:
    """From the first row that holds a number, without comments."""
    lines = [(n, row[: filled_width(row)]) for n, row in rows if not _COMMENT.match(str(row[0]))]
    for start, (_, row) in enumerate(lines):
        is_title = len(row) != len(lines[-1][1]) and not is_number(row[0])
        if any(map(is_number, row)) and not is_title:
            return lines[start:]
    return []


def _matrix(body: Lines) -> Array:
    width = len(body[len(body) // 2][1])
    for line, row in body:
        if len(row) != width:
            raise InputError(f"it is ragged: line {line} has {len(row)} values, others {width}")
    try:
        matrix = np.array([row for _, row in body], dtype=np.float64)
    except (ValueError, TypeError):
        marks = decimal_marks(cell for _, row in body for cell in row)
        matrix = np.array([[_number(cell, marks, line) for cell in row] for line, row in body])
    _check_finite(matrix, [f"line {line}" for line, _ in body])
    for name, edge in (("column", matrix[:, 0]), ("row", matrix[0])):
        if (
            min(matrix.shape) > 1
            and edge[0] in (0, 1)
            and (np.diff(edge) == 1).all()
            and len(edge) > 2
        ):
            raise InputError(
                f"its first {name} counts {edge[0]:g}, {edge[1]:g}, …, like labels; remove it, "
                "or if it is data, save the file as .npy"
            )
    return matrix


def _number(cell: Any, marks: set[str], line: int) -> float:
    try:
        return parse(cell, marks)
    except ValueError as error:
        raise InputError(f"line {line}: {cell!r:.40} {error}") from error
