"""The rows of a CSV, TSV or xlsx file."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from sweeps.errors import InputError

DELIMITERS = ",;\t| "
MOST_BYTES = 200_000_000

Rows = Iterator[tuple[int, list[Any]]]
"""The line number and the cells of each row that is not empty."""


def is_workbook(path: Path) -> bool:
    """Whether its readings are sheets."""
    return path.suffix.lower() in (".xlsx", ".xlsm")


def readings(path: Path, sheet: str | None = None) -> dict[str, Rows]:
    """The ways to read a file: a workbook by each sheet, and text by each delimiter."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is over the limit of {MOST_BYTES // 10**6} MB")
        return _workbook(path, sheet) if is_workbook(path) else _text(path)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from error


def tidy(text: str) -> str:
    """Without surrounding space, and with accents in one form."""
    return unicodedata.normalize("NFC", text.strip())


def _filled(rows: Rows) -> Rows:
    for line, row in rows:
        cells = ["" if c is None else tidy(c) if isinstance(c, str) else c for c in row]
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
        try:
            for row in reader:
                yield reader.line_num, row
        except csv.Error as error:
            raise InputError(f"line {reader.line_num} cannot be read: {error}") from error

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
