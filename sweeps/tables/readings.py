"""The text of a file, and the rows of delimited text or of a workbook."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from sweeps.errors import InputError

MOST_BYTES = 200_000_000
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")

Row = tuple[int, list[Any]]
"""A line's number and its cells: stripped text, or what a workbook holds."""


def is_workbook(path: Path) -> bool:
    """Whether the file has sheets, rather than text."""
    return path.suffix.lower() in (".xlsx", ".xlsm")


def tidy(text: str) -> str:
    """The text with single plain spaces, no invisible marks, and composed accents."""
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    visible = re.sub("[\0\u00ad\u200b\u2060\ufeff]", "", text)
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, without a terminal's colour codes."""
    try:
        text = _read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8 or as .xlsx") from error
    return TERMINAL_COLOUR.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def delimited_rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not empty, with quotes read as in CSV."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := list(map(tidy, row))):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} cannot be read: {error}") from error


def sheet_rows(path: Path, sheet: str | None = None) -> dict[str, list[Row]]:
    """The rows that are not empty, of the named sheet or of each one."""
    try:
        from openpyxl import load_workbook
    except ImportError as error:
        raise InputError("reading a workbook needs the extra `xlsx` (openpyxl)") from error
    try:
        book = load_workbook(io.BytesIO(_read_bytes(path)), data_only=True)
    except (BadZipFile, KeyError) as error:
        raise InputError("it is not an xlsx workbook; save it as .xlsx or as CSV") from error
    if sheet is not None and sheet not in book.sheetnames:
        raise InputError(f"it has no sheet {sheet!r}, only {', '.join(book.sheetnames)}")
    return {
        page.title: list(_rows(page)) for page in book.worksheets if sheet in (None, page.title)
    }


def filled_width(cells: list[Any]) -> int:
    """The number of cells up to the last one that is not empty."""
    width = len(cells)
    while width and cells[width - 1] == "":
        width -= 1
    return width


def _rows(page: Any) -> Iterator[Row]:
    for line, row in enumerate(page.iter_rows(values_only=True), 1):
        cells = ["" if c is None else tidy(c) if isinstance(c, str) else c for c in row]
        if filled_width(cells):
            yield line, cells


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is over the limit of {MOST_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from error
