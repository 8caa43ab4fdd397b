"""Fit each curve of a table."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from eignet.arrays import Array
from sweeps.errors import InputError
from sweeps.fitting.advice import SizeAxis
from sweeps.fitting.fit import Fits, Window, fit_curves
from sweeps.fitting.tables.cells import Columns, read_columns
from sweeps.fitting.tables.numbers import decimal_marks, parse
from sweeps.fitting.variables import plain
from sweeps.fitting.verdict import as_columns, judge_each
from sweeps.fitting.widths import is_width

Kind = Literal["size", "width"]
Labels = tuple[Any, ...]
MOST_ENTRIES = 20_000_000
"""Sizes times seeds, in one curve."""


class TableCurve(NamedTuple):
    """The rows of a table that share their `by` columns."""

    labels: dict[str, Any]
    x: Array
    """(k,), rising."""
    errors: Array
    """(k, seeds)."""
    left_out: list[str]


class TableFit(NamedTuple):
    """One curve's exponent."""

    labels: dict[str, Any]
    fit: dict[str, Any]
    """The fields of `Fit`, with None for NaN; `x_is`; `left_out`, which names each row; and
    given a theory, `theory`, `predicted`, `verdict`, `reason`, `cause` and `advice`."""


def fit_table(
    table: str | os.PathLike[str],
    x: str,
    y: str,
    *,
    by: Sequence[str] = (),
    seed: str | None = None,
    x_is: Kind | None = None,
    sheet: str | None = None,
    theory: float | None = None,
    kappa: float = 0,
    window: Window | None = None,
) -> list[TableFit]:
    """Fit y ∝ x^−s if x is a size, or y ∝ x^s if it is a mesh width.

    Unless `x_is` says, x is a width if it has fractional values and the errors rise with it.
    Given the s that is claimed as `theory`, each fit gets a verdict too.
    """
    if theory is not None and not 0 < theory < math.inf:
        raise InputError(
            f"the claimed exponent is {theory:g}; it must be the positive s of "
            "error ∝ size^-s or error ∝ width^s"
        )
    try:
        names = [x, y, *by, *([] if seed is None else [seed])]
        curves = _curves(read_columns(Path(table), names, sheet), names, len(by))
    except InputError as error:
        raise InputError(f"{table}: {error}") from error
    kind = x_is or ("width" if is_width((c.x, c.errors) for c in curves) else "size")
    alike = defaultdict(list)
    for i, curve in enumerate(curves):
        alike[curve.errors.shape].append(i)
    fitted = {}
    for members in alike.values():
        labels = np.array([curves[i].x for i in members])
        sizes = labels if kind == "size" else 1 / labels
        if kappa and (sizes <= 1).any():
            bound = "over" if kind == "size" else "under"
            raise InputError(f"{table}: with a power of the logarithm, {x} must be {bound} 1")
        errors = np.array([curves[i].errors for i in members])
        fits = fit_curves(labels, sizes, errors, kappa=kappa, window=window)
        if theory is not None:
            fits |= _verdicts(fits, theory, SizeAxis(x, kind == "width", seed is not None))
        del fits["log_shift"], fits["steepening"]
        for row, i in enumerate(members):
            fit = {name: plain(values.item(row)) for name, values in fits.items()}
            extras = {"x_is": kind, "left_out": "; ".join(curves[i].left_out)}
            fitted[i] = TableFit(curves[i].labels, fit | extras)
    return [fitted[i] for i in range(len(curves))]


def _verdicts(fits: Fits, theory: float, axis: SizeAxis) -> Fits:
    claimed = dict.fromkeys(("theory", "predicted"), np.full(len(fits["model"]), float(theory)))
    return claimed | as_columns(judge_each(fits | claimed, axis))


def _likely_marks(columns: Columns, which: int) -> set[str]:
    """The decimal mark of a column whose own cells, such as 1.024, do not settle it."""
    texts = [cell for cell in columns.cells[which] if isinstance(cell, str)]
    marks = decimal_marks(columns.cells[1 - which])
    if not marks and columns.comma_separated and not any("," in text for text in texts):
        marks = {"."}
    # Sizes such as 256, 512, 1.024 are likelier to be thousands, whatever the errors use.
    if which == 0 and any(text.isdigit() for text in texts):
        return {mark for mark in marks if not any(mark in text for text in texts)}
    return marks


def _numbers(columns: Columns, which: int, name: str) -> list[float]:
    cells = columns.cells[which]
    marks = decimal_marks(cells) or _likely_marks(columns, which)
    values = []
    for line, cell in zip(columns.lines, cells, strict=True):
        try:
            values.append(parse(cell, marks))
        except ValueError as error:
            raise InputError(f"line {line}: {name} = {str(cell)!r:.60} {error}") from None
    return values


def _labels(cells: list[Any], lines: list[int], name: str) -> list[Any]:
    """A column's labels: numbers if all of them are, so that 1 and 1.0 are one curve."""
    if "" in cells:
        raise InputError(f"line {lines[cells.index('')]}: {name} is empty; fill it in on every row")
    distinct = set(cells)
    marks = decimal_marks(distinct) or {"."}
    try:
        values = {cell: parse(cell, marks) for cell in distinct}
    except ValueError:
        return list(map(str, cells))
    if not all(abs(value) < 2**53 or math.isinf(value) for value in values.values()):
        return list(map(str, cells))
    return [values[cell] for cell in cells]


def _curves(columns: Columns, names: Sequence[str], groups: int) -> list[TableCurve]:
    x, y, *others = names
    xs, ys = _numbers(columns, 0, x), _numbers(columns, 1, y)
    labels = [_labels(c, columns.lines, n) for c, n in zip(columns.cells[2:], others, strict=True)]
    entries: dict[Labels, dict[tuple[float, Labels], tuple[int, float]]] = defaultdict(dict)
    for line, size, error, *row in zip(columns.lines, xs, ys, *labels, strict=True):
        if not 0 < size < math.inf:
            found = "missing" if math.isnan(size) else f"{size:g}"
            raise InputError(f"line {line}: {x} is {found}, but must be positive and finite")
        curve, entry = entries[tuple(row[:groups])], (size, tuple(row[groups:]))
        if entry in curve:
            raise InputError(
                f"lines {curve[entry][0]} and {line} both have {x} = {size:g}; name the column "
                "that tells them apart with --by, or with --seed if they are repeats"
            )
        curve[entry] = line, error
    return [
        _curve(dict(zip(others, key, strict=False)), rows, x, y) for key, rows in entries.items()
    ]


def _curve(
    labels: dict[str, Any], rows: dict[tuple[float, Labels], tuple[int, float]], x: str, y: str
) -> TableCurve:
    sizes = {size: i for i, size in enumerate(sorted({size for size, _ in rows}))}
    seeds = {seed: j for j, seed in enumerate(sorted({seed for _, seed in rows}))}
    if len(sizes) * len(seeds) > MOST_ENTRIES:
        raise InputError(f"a curve has over {MOST_ENTRIES:,} pairs of size and seed")
    errors, left_out = np.full((len(sizes), len(seeds)), np.nan), []
    for (size, seed), (line, error) in rows.items():
        if 0 < error < math.inf:
            errors[sizes[size], seeds[seed]] = error
        else:
            fault = "zero" if error == 0 else "negative" if error < 0 else "infinite"
            left_out.append(
                f"line {line} ({x} = {size:g}): {y} is {'missing' if math.isnan(error) else fault}"
            )
    return TableCurve(labels, np.array(list(sizes)), errors, left_out)
