"""Recognising the columns of convergence rates that solvers print beside their errors."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from eignet.arrays import Array
from sweeps.errors import InputError
from sweeps.tables.numbers import is_missing, rough_value
from sweeps.tables.readings import filled_width
from sweeps.tables.table import SAMPLE_ROWS, Table

RATE_TITLE = re.compile(r"(?<![a-z])(rates?|order|ord|eoc|ratio|slope)(?![a-z])", re.IGNORECASE)


def is_rate_title(title: str) -> bool:
    """Whether the title has a usual word for a convergence rate."""
    return bool(RATE_TITLE.search(title))


def looks_like_rates(cells: Sequence[Any]) -> bool:
    """Whether a column begins with a blank, a dash or 0, and goes on with short decimals."""
    others = [str(cell) for cell in cells[1:] if not is_missing(cell)]
    if is_missing(cells[0]):
        return all(re.fullmatch(r"\(?[+-]?(\d{1,3}([.,]\d+)?|inf|-+)\)?", c) for c in others)
    begins_at_zero = rough_value(cells[0]) == 0 or cells[0] in ("(-)", "(--)")
    return begins_at_zero and all(re.fullmatch(r"\(?-?\d{1,2}[.,]\d+\)?|0", c) for c in others)


def refuse_rates(table: Table, place: int, name: str, x_place: int) -> None:
    """Refuse errors that are really rates, or whose first row may be shifted past its rates."""
    line, first = table.rows[0]
    source = _source_of_rates(table, place, x_place)
    if source is not None and not _has_first_value(table, place):
        raise InputError(
            f"{name} holds the convergence rates of column {source + 1}, not errors\n"
            + table.describe()
        )
    if len(table.rows) < 2 or filled_width(first) >= filled_width(table.rows[1][1]):
        return
    for before in range(place):
        is_titled_rate = any(map(is_rate_title, table.titles(before)))
        is_rate = is_titled_rate or _source_of_rates(table, before, x_place) is not None
        if is_rate and _has_first_value(table, before):
            raise InputError(
                f"line {line} is short, and may have left out its rates or its last cells; "
                f"write - in each empty cell\n{table.describe()}"
            )


def _has_first_value(table: Table, place: int) -> bool:
    return abs(rough_value(table.column(place, 1)[0])) > 0


def _source_of_rates(table: Table, place: int, x_place: int) -> int | None:
    """The column just before this one whose successive ratios or orders it holds, if any.

    An order may be per halving of the mesh, or per size in one, two or three dimensions.
    """
    rates, sizes = abs(_values(table, place)[1:]), _values(table, x_place)
    for source in range(max(place - 2, 0), place):
        if source == x_place or len(rates) < 2:
            continue
        errors = _values(table, source)
        with np.errstate(all="ignore"):
            ratios = errors[:-1] / errors[1:]
            orders = np.log(ratios) / np.log(sizes[1:] / sizes[:-1])
            candidates = [ratios, np.log2(ratios), orders, 2 * orders, 3 * orders]
            if any(np.allclose(rates, abs(other), rtol=0.03, atol=0) for other in candidates):
                return source
    return None


def _values(table: Table, place: int) -> Array:
    return np.array([rough_value(cell) for cell in table.column(place, SAMPLE_ROWS)])
