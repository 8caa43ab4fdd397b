"""From a file and the names of its columns to curves."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sweeps.errors import InputError
from sweeps.tables.columns import place_of, refuse_shifted_titles
from sweeps.tables.curves import TableCurve, curves_of
from sweeps.tables.finding import find_table
from sweeps.tables.names import ColumnName
from sweeps.tables.rates import refuse_rates
from sweeps.tables.table import Table
from sweeps.tables.values import read_errors, read_labels, read_sizes

TOTALS = {f(word) for word in ("total", "totals", "sum") for f in (str, str.title, str.upper)}


class TableCurves(NamedTuple):
    """A table's curves, and the names of the columns that they were read from."""

    x: str
    ys: list[str]
    has_seeds: bool
    curves: list[TableCurve]


def load_curves(
    path: str | os.PathLike[str],
    x: str | int,
    ys: Sequence[str | int],
    by: Sequence[str | int] = (),
    seed: str | int | None = None,
    sheet: str | None = None,
    table_number: int | None = None,
) -> TableCurves:
    """The curves of each column in `ys`. If there are several, the label `y` tells them apart."""
    try:
        if not ys:
            raise InputError("name at least one column of errors")
        values = [ColumnName.parse(given) for given in (x, *ys)]
        labels = [ColumnName.parse(given) for given in (*by, seed) if given is not None]
        table = find_table(Path(path), values, labels, sheet, table_number)
        return _curves(table, [*values, *labels], len(ys), len(by))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _curves(table: Table, names: list[ColumnName], y_count: int, by_count: int) -> TableCurves:
    places = [place_of(table, name) for name in names]
    if len(set(places)) < len(places):
        raise InputError("one column is named twice among --x, --y, --by and --seed")
    refuse_shifted_titles(table, names, places)
    (x_place, x_name), *others = zip(places, _shown_names(table, names, places), strict=True)
    ys = others[:y_count]
    table = _rows_of_data(table, places)
    x = read_sizes(table, x_place, x_name, errors=ys[0][0])
    labels = [read_labels(table, place, name) for place, name in others[y_count:]]
    by, seed = labels[:by_count], labels[by_count:]
    lines = [line for line, _ in table.rows]
    y_label = "y_column" if any(column.name == "y" for column in by) else "y"
    curves = []
    for place, name in ys:
        refuse_rates(table, place, name, x_place)
        for curve in curves_of(lines, x, read_errors(table, place, name, x_place), by, seed):
            labelled = curve._replace(labels={y_label: name} | curve.labels)
            curves.append(labelled if y_count > 1 else curve)
    return TableCurves(x_name, [name for _, name in ys], bool(seed), curves)


def _shown_names(table: Table, names: list[ColumnName], places: list[int]) -> list[str]:
    """A title as the user wrote it. For a number, the column's title if no other has it."""
    titles = [" ".join(table.titles(place)) for place in range(table.width)]
    shown = []
    for name, place in zip(names, places, strict=True):
        if name.title and name.number != place + 1:
            shown.append(name.title)
        elif titles[place] and titles.count(titles[place]) == 1:
            shown.append(titles[place])
        else:
            shown.append(f"column {place + 1}")
    return shown


def _rows_of_data(table: Table, places: list[int]) -> Table:
    """The table without rows that are empty in all these columns. A row of totals is refused."""
    x = places[0]
    rows = [
        row
        for row, size in zip(table.rows, table.column(x), strict=True)
        if size != "" or any(row[1][place] != "" for place in places if place < len(row[1]))
    ]
    if not rows:
        raise InputError(f"these columns have no value in any row\n{table.describe()}")
    line, last = rows[-1]
    if not TOTALS.isdisjoint(last) and all(TOTALS.isdisjoint(cells) for _, cells in rows[:-1]):
        raise InputError(f"line {line} looks like a row of totals; delete it")
    return replace(table, rows=rows)
