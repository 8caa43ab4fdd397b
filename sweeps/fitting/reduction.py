"""From a results group to its exponents and verdicts."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from storage.status import Status
from sweeps.fitting.advice import SizeAxis
from sweeps.fitting.expected import ExpectedCurves
from sweeps.fitting.fit import Fits, Window, fit_curves
from sweeps.fitting.flat_results import FlatResults
from sweeps.fitting.forecasts import lacks_prediction, read_expected, read_predicted
from sweeps.fitting.networks import fit_networks
from sweeps.fitting.predicted import PredictedCurves, tolerance
from sweeps.fitting.variables import (
    NEEDS,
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

    The datasets are the groups `NAME`, `NAME/theory`, and those of the same names under
    `exponents/NAME`. `kappa` is the power of log size to take out, and `window` the least and the
    greatest label of the size axis to fit. The result can serve as `theory` in a later call.
    """
    whole = FlatResults(results)
    is_requested = whole.is_requested()
    # The curves that no one has requested all come out alike, so the first stands for the rest.
    stand_in = np.argmin(is_requested)
    flat = FlatResults(results, np.union1d(np.flatnonzero(is_requested), [stand_in]))
    columns = _columns(flat, theory, expected, predicted_curves, kappa, window)
    if not is_requested.all():
        rows = np.searchsorted(flat.curves, np.where(is_requested, whole.curves, stand_in))
        columns = {name: columns[name][rows] for name in VARIABLES | NEEDS} | _theory(whole, theory)
        columns["onset"][~is_requested], columns["size_limit"][~is_requested] = np.nan, np.inf

    settings: dict[str, Any] = {
        "size": flat.size,
        "against": flat.against,
        "kappa": float(kappa),
    }
    if window is not None:
        # JSON has no infinity, so an open window ends at the greatest float.
        settings["window"] = np.nan_to_num(np.array(window, dtype=float)).tolist()
    dims, shape = tuple(flat.shape), tuple(flat.shape.values())
    return xr.Dataset(
        {
            stored_name(name, dims): (dims, columns[name].reshape(shape), {"long_name": meaning})
            for name, meaning in (VARIABLES | NEEDS).items()
        },
        coords={
            name: (coordinate.dims, coordinate.values, coordinate.attrs)
            for name, coordinate in results.coords.items()
            if set(coordinate.dims) <= set(dims)
        },
        attrs=settings,
    )


def _columns(
    flat: FlatResults,
    theory: xr.Dataset | None,
    expected: xr.Dataset | None,
    predicted_curves: xr.Dataset | None,
    kappa: float,
    window: Window | None,
) -> Fits:
    """Every variable of the exponents, for the curves of `flat`."""
    exact = None if expected is None else read_expected(flat, expected)
    shapes = None if predicted_curves is None else read_predicted(flat, predicted_curves)
    columns = _theory(flat, theory)
    if flat.is_network:
        columns |= fit_networks(flat, columns, exact, shapes, kappa=kappa, window=window)
    else:
        columns |= fit_curves(flat.labels, flat.sizes, flat.errors, kappa=kappa, window=window)
    # What the exponent would gain if the theorem's logarithm were taken out instead of `kappa`.
    worth = (columns["theory_kappa"] - kappa) * columns["log_shift"]
    columns |= {f"{name}_with_log": columns[name] + worth for name in ("exponent", "low", "high")}
    columns["logarithm_worth"] = np.nan_to_num(worth)
    columns |= _expectation(flat, exact, columns, kappa)
    columns |= _prediction(flat, shapes, columns, kappa)
    awaiting = lacks_prediction(flat, predicted_curves) & np.isfinite(columns["theory"])
    columns["awaits_prediction"] = awaiting
    columns["window_reason"][awaiting] += f"; {PROVISIONAL}"
    columns |= _verdicts(flat, columns, exact)
    columns["size_limit"] = columns.get("largest_size", np.full(len(flat.errors), np.inf))
    columns["left_out"] = _left_out(flat)
    return columns


def _texts(texts: list[str]) -> NDArray[Any]:
    return np.array(texts, dtype=object)


def _theory(flat: FlatResults, theory: xr.Dataset | None) -> Fits:
    """What is proved or claimed of each curve, with NaN or "" where nothing is."""
    known = flat.aligned(xr.Dataset() if theory is None else theory).variables
    columns = {
        name: flat.per_curve(known.get(name, xr.Variable((), np.nan)))
        for name in THEORY_NUMBERS | THEORY_TEXTS
    }
    texts = {name: columns[name].astype(object) for name in THEORY_TEXTS}
    for column in texts.values():
        column[(column != column) | np.equal(column, np.array(None))] = ""
    return {name: columns[name].astype(float) for name in THEORY_NUMBERS} | texts


def _in_window(flat: FlatResults, fits: Fits) -> NDArray[np.bool_]:
    """(curves, k): the sizes that were fitted."""
    inside = flat.measured & (flat.labels >= fits["window_from"][:, None])
    return np.asarray(inside & (flat.labels <= fits["window_to"][:, None]))


def _expectation(flat: FlatResults, exact: ExpectedCurves | None, fits: Fits, kappa: float) -> Fits:
    """The exact expected curve's slope on the window, and its onset."""
    if exact is None:
        nothing = np.full(len(flat.errors), np.nan)
        return {"expected_exponent": nothing, "onset": nothing}
    slope = exact.slope(flat.labels, _in_window(flat, fits).astype(float))
    own = np.where(flat.is_plain_l2(), slope + _declared_shift(fits, kappa), np.nan)
    return {"expected_exponent": own, "onset": exact.onset}


def _declared_shift(fits: Fits, kappa: float) -> NDArray[Any] | float:
    """What a slope on the window gains from the power of the logarithm that the fit takes out."""
    return kappa * fits["log_shift"] if kappa else 0.0


def _prediction(
    flat: FlatResults, shapes: PredictedCurves | None, fits: Fits, kappa: float
) -> Fits:
    """The predicted curves' slope on the window; without them, the theorem's with its logarithm."""
    theory = fits["theory"]
    line = np.where(np.isnan(fits["window_from"]), np.nan, theory - fits["logarithm_worth"])
    if shapes is None:
        return {"predicted": line}
    slope = shapes.slope(flat.sizes, _in_window(flat, fits)) + _declared_shift(fits, kappa)
    # An error that has not begun to fall need only begin; any other must catch up with the theorem.
    needed = np.where(slope < MARGIN, theory / 2, line - tolerance(line))
    return {
        "predicted": np.where(np.isnan(slope), line, slope),
        "reaches_from": shapes.reaches_from(theory),
        "falls_by": shapes.falls_by(np.maximum(needed, 2 * MARGIN), fits["window_to"]),
        "largest_size": np.nan_to_num(shapes.largest_size, nan=np.inf),
    }


def _verdicts(flat: FlatResults, columns: Fits, exact: ExpectedCurves | None) -> Fits:
    """The fields of each curve's `Verdict`."""
    if exact is not None:
        # A limit is evidence only if the expected curve is seen to reach it.
        unseen = exact.known & np.isnan(exact.onset) & (columns["limit_cause"] == "")
        columns = columns | {"limit": np.where(unseen, np.nan, columns["limit"])}
    later = flat.labels > columns["window_to"][:, None]
    unresolved = (flat.status[Status.UNRESOLVED].any(axis=2) & later).any(axis=1)
    columns = columns | {"is_unresolved_later": np.asarray(unresolved)}
    axis = SizeAxis(flat.size, flat.size_is_width, has_seeds="seed" in flat.results.dims)
    verdicts = judge_each(columns, axis)
    unfinished = flat.status[Status.PENDING].any(axis=(1, 2)) | columns["awaits_prediction"]
    for i in np.flatnonzero(unfinished).tolist():
        if verdicts[i].advice:
            verdicts[i] = verdicts[i]._replace(advice="finishing the run")
    for i, verdict in _never_computed(flat).items():
        verdicts[i] = verdict
    return as_columns(verdicts)


def _never_computed(flat: FlatResults) -> dict[int, Verdict]:
    """The verdicts of the curves whose entries are all inadmissible or unrequested."""
    inadmissible = flat.status[Status.INADMISSIBLE]
    curves = np.flatnonzero((flat.status[Status.UNREQUESTED] | inadmissible).all(axis=(1, 2)))
    if not len(curves):
        return {}
    reasons, verdicts = flat.entries("reason"), {}
    for i in curves.tolist():
        given = reasons[i][inadmissible[i]]
        verdicts[i] = Verdict("inadmissible", str(given[-1])) if len(given) else Verdict("", "")
    return verdicts


def _left_out(flat: FlatResults) -> NDArray[Any]:
    """For each curve, a count of the entries that stay out of its fit: "1 pending, 2 failed"."""
    not_done = (Status.PENDING, Status.FAILED, Status.UNRESOLVED, Status.INADMISSIBLE)
    kinds = {status.name.lower(): flat.status[status] for status in not_done}
    kinds["with no positive `neurons`"] = flat.lacks_neurons
    kinds["with no positive, finite error"] = (
        flat.status[Status.DONE] & np.isnan(flat.errors) & ~flat.lacks_neurons
    )
    counts = np.stack([entries.sum(axis=(1, 2)) for entries in kinds.values()], axis=1).tolist()
    return _texts(
        [
            ", ".join(f"{n} {kind}" for n, kind in zip(row, kinds, strict=True) if n)
            for row in counts
        ]
    )
