"""The curves that a table's columns hold."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from eignet.arrays import Array
from sweeps.errors import InputError
from sweeps.tables.values import Column

Labels = tuple[Any, ...]
Entries = dict[tuple[float, Labels], tuple[int, float]]
"""The line and the error of each size and seed."""
MOST_ENTRIES = 20_000_000
"""The limit on sizes times seeds in one curve."""


class TableCurve(NamedTuple):
    """The errors of one column, in the rows that share their `by` columns."""

    labels: dict[str, Any]
    x: Array
    """(k,), rising."""
    errors: Array
    """(k, seeds)."""
    left_out: list[str]


def curves_of(
    lines: list[int], x: Column, y: Column, by: Sequence[Column], seed: Sequence[Column]
) -> list[TableCurve]:
    """One curve for each combination of the `by` columns. `seed` has one column or none."""
    entries: dict[Labels, Entries] = defaultdict(dict)
    at_zero: dict[Labels, list[str]] = defaultdict(list)
    labels, groups = [column.values for column in (*by, *seed)], len(by)
    for line, size, error, *row in zip(lines, x.values, y.values, *labels, strict=True):
        key, entry = tuple(row[:groups]), (size, tuple(row[groups:]))
        curve = entries[key]
        if size == 0:
            at_zero[key].append(f"line {line}: {x.name} is zero")
        elif not 0 < size < math.inf:
            found = "missing" if math.isnan(size) else f"{size:g}"
            raise InputError(f"line {line}: {x.name} is {found}, but must be positive and finite")
        # A training logger gives each metric of a step a row of its own, with the others empty.
        elif entry not in curve or math.isnan(curve[entry][1]):
            curve[entry] = line, error
        elif not math.isnan(error):
            raise InputError(
                f"lines {curve[entry][0]} and {line} both have {x.name} = {size:g}; name the "
                "column that tells them apart with --by, or with --seed if they are repeats"
            )
    if not all(entries.values()):
        raise InputError(f"{x.name} is zero in every row of a curve")
    resumed = {line for before, line in pairwise(lines) if line > before + 1}
    if resumed and not seed:
        for curve in entries.values():
            _refuse_two_tables(curve, resumed, x.name)
    names = [column.name for column in by]
    return [
        _curve(dict(zip(names, key, strict=True)), curve, x.name, y.name, at_zero[key])
        for key, curve in entries.items()
    ]


def _refuse_two_tables(curve: Entries, resumed: set[int], x: str) -> None:
    """Refuse sizes that are in order except where they turn back after a break in the table."""
    rows = sorted((line, size) for (size, _), (line, _) in curve.items())
    rises = [(line, size > before) for (_, before), (line, size) in pairwise(rows)]
    turns = [line for line, rise in rises if rise != rises[0][1]]
    if turns and resumed.issuperset(turns) and 2 * len(turns) < len(rises):
        raise InputError(
            f"{x} starts again on line {turns[0]}, after a break in the table; tell the parts "
            "apart with --by, or if they are one curve, sort the rows"
        )


def _curve(
    labels: dict[str, Any], rows: Entries, x: str, y: str, left_out: list[str]
) -> TableCurve:
    sizes = {size: i for i, size in enumerate(sorted({size for size, _ in rows}))}
    seeds = {seed: j for j, seed in enumerate(sorted({seed for _, seed in rows}))}
    if len(sizes) * len(seeds) > MOST_ENTRIES:
        raise InputError(f"a curve has over {MOST_ENTRIES:,} pairs of size and seed")
    errors = np.full((len(sizes), len(seeds)), np.nan)
    for (size, seed), (line, error) in rows.items():
        if 0 < error < math.inf:
            errors[sizes[size], seeds[seed]] = error
        else:
            fault = "zero" if error == 0 else "negative" if error < 0 else "infinite"
            left_out.append(
                f"line {line} ({x} = {size:g}): {y} is {'missing' if math.isnan(error) else fault}"
            )
    return TableCurve(labels, np.array(list(sizes)), errors, left_out)
