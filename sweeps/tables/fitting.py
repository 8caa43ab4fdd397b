"""Fit each curve of a table."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from sweeps.errors import InputError
from sweeps.fitting.advice import SizeAxis
from sweeps.fitting.fit import Fits, Window, fit_curves
from sweeps.fitting.variables import none_if_nan
from sweeps.fitting.verdict import as_columns, judge_each
from sweeps.fitting.widths import is_width
from sweeps.tables.loading import TableCurves, load_curves

XKind = Literal["size", "width"]


class TableFit(NamedTuple):
    """One curve's exponent."""

    labels: dict[str, Any]
    fit: dict[str, Any]
    """The fields of `Fit`, with None for NaN; `x_is`; `left_out`, which names each row; and
    given a theory, `theory`, `predicted`, `verdict`, `reason`, `cause` and `advice`."""


def fit_table(
    table: str | os.PathLike[str],
    x: str | int,
    y: str | int | Sequence[str | int],
    *,
    by: Sequence[str | int] = (),
    seed: str | int | None = None,
    x_is: XKind | None = None,
    sheet: str | None = None,
    table_number: int | None = None,
    theory: float | None = None,
    kappa: float = 0,
    window: Window | None = None,
) -> list[TableFit]:
    """Fit y ∝ x^−s if x is a size, or y ∝ x^s if it is a mesh width.

    A column is a title, or a number counted from 1. With several columns as `y`, the label `y`
    says which one a fit is of. `table_number` chooses among a file's tables with these columns.
    Unless `x_is` says, x is a width if it has fractional values and the errors rise with it.
    Given the s that is claimed as `theory`, each fit gets a verdict too.
    """
    ys = [y] if isinstance(y, str | int) else y
    loaded = load_curves(table, x, ys, by, seed, sheet, table_number)
    return fit_loaded(loaded, x_is, theory, kappa, window)


def fit_loaded(
    loaded: TableCurves,
    x_is: XKind | None,
    theory: float | None,
    kappa: float,
    window: Window | None,
) -> list[TableFit]:
    """Fit curves that have been read from a table. The options are those of `fit_table`."""
    if theory is not None and not 0 < theory < math.inf:
        raise InputError(
            f"the claimed exponent is {theory:g}; it must be the positive s of "
            "error ∝ size^-s or error ∝ width^s"
        )
    x, curves = loaded.x, loaded.curves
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
            raise InputError(f"with a power of the logarithm, {x} must be {bound} 1")
        errors = np.array([curves[i].errors for i in members])
        fits = fit_curves(labels, sizes, errors, kappa=kappa, window=window)
        if theory is not None:
            fits |= _verdicts(fits, theory, SizeAxis(x, kind == "width", loaded.has_seeds))
        del fits["log_shift"], fits["steepening"]
        for row, i in enumerate(members):
            fit = {name: none_if_nan(values.item(row)) for name, values in fits.items()}
            extras = {"x_is": kind, "left_out": "; ".join(curves[i].left_out)}
            fitted[i] = TableFit(curves[i].labels, fit | extras)
    return [fitted[i] for i in range(len(curves))]


def _verdicts(fits: Fits, theory: float, axis: SizeAxis) -> Fits:
    claimed = dict.fromkeys(("theory", "predicted"), np.full(len(fits["model"]), float(theory)))
    return claimed | as_columns(judge_each(fits | claimed, axis))
