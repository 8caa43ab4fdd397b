"""Find named columns in a CSV, TSV or xlsx file, wherever its header stands."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from sweeps.errors import InputError

DELIMITERS = ",;\t| "
MOST_BYTES = 200_000_000
HEADER_WITHIN = 100
"""Rows, not counting empty ones."""
TOTALS = {f(word) for word in ("total", "totals", "sum") for f in (str, str.title, str.upper)}

Rows = Iterator[tuple[int, list[Any]]]


class Columns(NamedTuple):
    """The cells under the header: stripped text, or what a workbook holds."""

    lines: list[int]
    cells: list[list[Any]]
    """One list for each name asked for."""
    comma_separated: bool


def read_columns(path: Path, names: Sequence[str], sheet: str | None = None) -> Columns:
    """The header is the first row that holds every name; that also settles the delimiter."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is over the limit of {MOST_BYTES // 10**6} MB")
        is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
        readings = _workbook(path, sheet) if is_workbook else _text(path)
        found, nearest = {}, []
        for way, rows in readings.items():
            for _, (_, row) in zip(range(HEADER_WITHIN), rows, strict=False):
                nearest.append(row)
                if all(_key(name) in map(_key, row) for name in names):
                    found[way] = row
                    break
            if found and not is_workbook:
                break
        if not found:
            raise InputError(_no_header(names, nearest))
        if len(found) > 1:
            raise InputError(f"the sheets {', '.join(found)} all have these columns; give --sheet")
        ((way, header),) = found.items()
        return Columns(*_body(readings[way], header, names), not is_workbook and way == ",")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except csv.Error as error:
        raise InputError(f"cannot be read as a table: {error}") from error


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _filled(rows: Rows) -> Rows:
    for line, row in rows:
        cells = ["" if c is None else _tidy(c) if isinstance(c, str) else c for c in row]
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            yield line, cells


def _text(path: Path) -> dict[str, Rows]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8 or as .xlsx") from error
    # NumPy and gnuplot write the header as a comment, whose sign is no column.
    text = re.sub(r"(?m)^# +(?=[^\s,;|])", "#", text)

    def rows(delimiter: str) -> Rows:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            yield reader.line_num, row

    return {delimiter: _filled(rows(delimiter)) for delimiter in DELIMITERS}


def _workbook(path: Path, sheet: str | None) -> dict[str, Rows]:
    try:
        from openpyxl import load_workbook
    except ImportError as error:
        raise InputError("reading a workbook needs the extra `xlsx` (openpyxl)") from error
    try:
        book = load_workbook(path, data_only=True)
    except (BadZipFile, KeyError) as error:
        raise InputError("it is not an xlsx workbook; save it as .xlsx or as CSV") from error
    if sheet is not None and sheet not in book.sheetnames:
        raise InputError(f"it has no sheet {sheet!r}, only {', '.join(book.sheetnames)}")
    return {
        page.title: _filled(enumerate(page.iter_rows(values_only=True), 1))
        for page in book.worksheets
        if sheet in (None, page.title)
    }


def _key(name: Any) -> str:
    """Headers match whatever their case and spacing, and behind a comment sign."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", _tidy(str(name))).lstrip("#").casefold()


def _no_header(names: Sequence[str], rows: list[list[Any]]) -> str:
    if not rows:
        return "it is empty"
    keys = {_key(name) for name in names}
    header = max(rows, key=lambda row: (len(keys & set(map(_key, row))), len(row)))
    missing = ", ".join(repr(name) for name in names if _key(name) not in map(_key, header))
    return f"it has no column {missing}; its header seems to be {str(header)[1:-1]:.300}"


def _place(name: str, header: list[Any]) -> int:
    exact = [i for i, title in enumerate(header) if title == _tidy(name)]
    places = exact or [i for i, title in enumerate(header) if _key(title) == _key(name)]
    if len(places) > 1:
        numbers = " and ".join(str(i + 1) for i in places)
        raise InputError(f"columns {numbers} are both called {name!r}; rename one")
    return places[0]


def _body(rows: Rows, header: list[Any], names: Sequence[str]) -> tuple[list[int], list[list[Any]]]:
    places = [_place(name, header) for name in names]
    if len(set(places)) < len(places):
        raise InputError("one column is named twice among --x, --y, --by and --seed")
    lines: list[int] = []
    cells: list[list[Any]] = [[] for _ in places]
    totals: list[int] = []
    for line, row in rows:
        is_comment = len(row) != len(header) and str(row[0]).startswith("#")
        if row == header or is_comment:
            continue
        if len(row) > len(header):
            raise InputError(
                f"line {line} has {len(row)} cells under a header of {len(header)}; name every "
                "column, and quote any number that holds a comma"
            )
        lines.append(line)
        if any(cell in TOTALS for cell in row):
            totals.append(line)
        for column, place in zip(cells, places, strict=True):
            column.append(row[place] if place < len(row) else "")
    if not lines:
        raise InputError("it has no rows under its header")
    if totals == lines[-1:]:
        raise InputError(f"line {totals[0]} looks like a row of totals; delete it")
    return lines, cells
