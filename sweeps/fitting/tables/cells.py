"""Find named columns in a CSV, TSV or xlsx file, wherever its header stands."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sweeps.errors import InputError
from sweeps.fitting.tables.readings import Rows, is_workbook, readings, tidy

HEADER_WITHIN = 100
"""Rows, not counting empty ones."""
TOTALS = {f(word) for word in ("total", "totals", "sum") for f in (str, str.title, str.upper)}


class Columns(NamedTuple):
    """The cells under the header: stripped text, or what a workbook holds."""

    lines: list[int]
    cells: list[list[Any]]
    """One list for each name asked for."""
    comma_separated: bool


def read_columns(path: Path, names: Sequence[str], sheet: str | None = None) -> Columns:
    """The header is the first row that holds every name; that also settles the delimiter."""
    ways, is_text = readings(path, sheet), not is_workbook(path)
    found, seen = {}, []
    for way, rows in ways.items():
        for _, row in islice(rows, HEADER_WITHIN):
            seen.append(row)
            if all(_key(name) in map(_key, row) for name in names):
                found[way] = row
                break
        if found and is_text:
            break
    if not found:
        raise InputError(_no_header(names, seen))
    if len(found) > 1:
        raise InputError(f"the sheets {', '.join(found)} all have these columns; give --sheet")
    ((way, header),) = found.items()
    # Beside a sheet's table there may be notes. In text, a cell too many shifts the others.
    rows = ways[way] if is_text else ((n, row[: len(header)]) for n, row in ways[way])
    return Columns(*_body(rows, header, names), is_text and way == ",")


def _key(name: Any) -> str:
    """Headers match whatever their case and spacing, and behind a comment sign."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", tidy(str(name))).lstrip("#").casefold()


def _no_header(names: Sequence[str], rows: list[list[Any]]) -> str:
    if not rows:
        return "it is empty"
    keys = {_key(name) for name in names}
    header = max(rows, key=lambda row: (len(keys & set(map(_key, row))), len(row)))
    missing = ", ".join(repr(name) for name in names if _key(name) not in map(_key, header))
    return f"it has no column {missing}; its header seems to be {str(header)[1:-1]:.300}"


def _place(name: str, header: list[Any]) -> int:
    exact = [i for i, title in enumerate(header) if title == tidy(name)]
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
        if row == header or is_comment or set(row) == {""}:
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
