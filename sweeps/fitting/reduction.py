"""From a results group to its exponents and verdicts."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from sweeps.fitting.advice import SizeAxis
from sweeps.fitting.expected import ExpectedCurves
from sweeps.fitting.fit import Fits, Window, fit_curves
from sweeps.fitting.layout import Layout
from sweeps.fitting.networks import fit_networks
from sweeps.fitting.predicted import PredictedCurves, tolerance
from sweeps.fitting.variables import (
    PROVISIONAL,
    THEORY_NUMBERS,
    THEORY_TEXTS,
    VARIABLES,
    stored_name,
)
from sweeps.fitting.verdict import MARGIN, Verdict, as_columns, judge_each


def reduce_results(
    results: xr.Dataset,
    theory: xr.Dataset | None = None,
    expected: xr.Dataset | None = None,
    predicted_curves: xr.Dataset | None = None,
    *,
    kappa: float = 0,
    window: Window | None = None,
) -> xr.Dataset:
    """Fit and judge every curve, giving the whole `exponents/NAME` group.

    `window` is in the size axis. The result can serve as `theory` in a later call.
    """
    layout = Layout(results)
    exact = None if expected is None else layout.expected(expected)
    shapes = None if predicted_curves is None else layout.predicted(predicted_curves)
    columns = _theory(layout, theory)
    if layout.is_network:
        columns |= fit_networks(layout, columns, exact, shapes, kappa=kappa, window=window)
    else:
        columns |= fit_curves(
            layout.labels, layout.sizes, layout.errors, kappa=kappa, window=window
        )
    worth = (columns["theory_kappa"] - kappa) * columns["log_shift"]
    columns |= {f"{name}_with_log": columns[name] + worth for name in ("exponent", "low", "high")}
    columns["logarithm_worth"] = np.nan_to_num(worth)
    columns |= _expectation(layout, exact, columns, kappa)
    columns |= _prediction(layout, shapes, columns, kappa)
    columns["awaits_prediction"] = layout.awaits(predicted_curves) & np.isfinite(columns["theory"])
    columns["window_reason"][columns["awaits_prediction"]] += f"; {PROVISIONAL}"
    columns |= _verdicts(layout, columns, exact)
    columns["left_out"] = _left_out(layout)

    settings: dict[str, Any] = {
        "size": layout.size,
        "against": layout.against,
        "kappa": float(kappa),
    }
    if window is not None:
        # JSON has no infinity, so an open window ends at the greatest float.
        settings["window"] = np.nan_to_num(np.array(window, dtype=float)).tolist()
    dims, shape = tuple(layout.shape), tuple(layout.shape.values())
    return xr.Dataset(
        {
            stored_name(name, dims): (dims, columns[name].reshape(shape), {"long_name": meaning})
            for name, meaning in VARIABLES.items()
        },
        coords={
            name: (coordinate.dims, coordinate.values, coordinate.attrs)
            for name, coordinate in results.coords.items()
            if set(coordinate.dims) <= set(dims)
        },
        attrs=settings,
    )


def _texts(texts: list[str]) -> NDArray[Any]:
    return np.array(texts, dtype=object)


def _theory(layout: Layout, theory: xr.Dataset | None) -> Fits:
    known = layout.aligned(xr.Dataset() if theory is None else theory).variables
    columns = {
        name: layout.curves(known.get(name, xr.Variable((), np.nan)))
        for name in THEORY_NUMBERS | THEORY_TEXTS
    }
    return {name: columns[name].astype(float) for name in THEORY_NUMBERS} | {
        name: _texts([text if isinstance(text, str) else "" for text in columns[name].tolist()])
        for name in THEORY_TEXTS
    }


def _in_window(layout: Layout, fits: Fits) -> NDArray[np.bool_]:
    """(curves, k): the sizes that were fitted."""
    inside = layout.measured & (layout.labels >= fits["window_from"][:, None])
    return np.asarray(inside & (layout.labels <= fits["window_to"][:, None]))


def _expectation(layout: Layout, exact: ExpectedCurves | None, fits: Fits, kappa: float) -> Fits:
    if exact is None:
        nothing = np.full(len(layout.errors), np.nan)
        return {"expected_exponent": nothing, "onset": nothing}
    slope = exact.slope(layout.labels, _in_window(layout, fits).astype(float))
    own = np.where(layout.is_plain_l2(), slope + _declared_shift(fits, kappa), np.nan)
    return {"expected_exponent": own, "onset": exact.onset}


def _declared_shift(fits: Fits, kappa: float) -> NDArray[Any] | float:
    """What a slope on the window gains from the power of the logarithm that the fit takes out."""
    return kappa * fits["log_shift"] if kappa else 0.0


def _prediction(layout: Layout, shapes: PredictedCurves | None, fits: Fits, kappa: float) -> Fits:
    """The predicted curves' slope on the window; without them, the theorem's with its logarithm."""
    theory = fits["theory"]
    line = np.where(np.isnan(fits["window_from"]), np.nan, theory - fits["logarithm_worth"])
    if shapes is None:
        return {"predicted": line}
    slope = shapes.slope(layout.sizes, _in_window(layout, fits)) + _declared_shift(fits, kappa)
    # An error that has not begun to fall need only begin; any other must catch up with the theorem.
    wanted = np.where(slope < MARGIN, theory / 2, line - tolerance(line))
    return {
        "predicted": np.where(np.isnan(slope), line, slope),
        "reaches_from": shapes.reaches_from(theory),
        "falls_by": shapes.falls_by(np.maximum(wanted, 2 * MARGIN), fits["window_to"]),
        "largest_size": np.nan_to_num(shapes.largest_size, nan=np.inf),
    }


def _verdicts(layout: Layout, columns: Fits, exact: ExpectedCurves | None) -> Fits:
    if exact is not None:
        # A limit is evidence only if the expected curve is seen to reach it.
        unseen = exact.known & np.isnan(exact.onset) & (columns["limit_cause"] == "")
        columns = columns | {"limit": np.where(unseen, np.nan, columns["limit"])}
    later = layout.labels > columns["window_to"][:, None]
    unresolved = (layout.status["unresolved"].any(axis=2) & later).any(axis=1)
    columns = columns | {"is_unresolved_later": np.asarray(unresolved)}
    is_width = layout.against == f"1/{layout.size}"
    verdicts = judge_each(columns, SizeAxis(layout.size, is_width, "seed" in layout.results.dims))
    for i in np.flatnonzero(
        layout.status["pending"].any(axis=(1, 2)) | columns["awaits_prediction"]
    ):
        if verdicts[i].advice:
            verdicts[i] = verdicts[i]._replace(advice="finishing the run")
    unrequested, inadmissible = layout.status["unrequested"], layout.status["inadmissible"]
    barred = np.flatnonzero((unrequested | inadmissible).all(axis=(1, 2)))
    for i, reasons in zip(
        barred, layout.entries("reason")[barred] if len(barred) else (), strict=True
    ):
        given = reasons[inadmissible[i]]
        verdicts[i] = Verdict("inadmissible", str(given[-1])) if len(given) else Verdict("", "")
    return as_columns(verdicts)


def _left_out(layout: Layout) -> NDArray[Any]:
    kinds = {
        name: layout.status[name] for name in ("pending", "failed", "unresolved", "inadmissible")
    }
    kinds["with no positive `neurons`"] = lacking = layout.lacks_neurons
    kinds["with no positive, finite error"] = (
        layout.status["done"] & np.isnan(layout.errors) & ~lacking
    )
    counts = np.stack([entries.sum(axis=(1, 2)) for entries in kinds.values()], axis=1).tolist()
    return _texts(
        [
            ", ".join(f"{n} {kind}" for n, kind in zip(row, kinds, strict=True) if n)
            for row in counts
        ]
    )
