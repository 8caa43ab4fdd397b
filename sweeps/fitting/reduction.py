"""From a results group to its exponents and verdicts."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from sweeps.fitting.expected import ExpectedCurves
from sweeps.fitting.fit import Fits, Window, fit_curves
from sweeps.fitting.layout import Layout
from sweeps.fitting.variables import PROVISIONAL, THEORY_NUMBERS, THEORY_TEXTS, VARIABLES
from sweeps.fitting.verdict import Claim, Verdict, judge
from sweeps.fitting.window import FEWEST_SIZES

AWAITED = "its expected curve, which a run computes last, is not in the store yet"


def reduce_results(
    results: xr.Dataset,
    theory: xr.Dataset | None = None,
    expected: xr.Dataset | None = None,
    *,
    kappa: float = 0,
    window: Window | None = None,
) -> xr.Dataset:
    """Fit and judge every curve, giving the whole `exponents/NAME` group.

    `window` is in the size axis. The result can serve as `theory` in a later call.
    """
    layout = Layout(results)
    curves = None if expected is None else layout.expected(expected)
    columns = _fits(layout, curves, kappa, window)
    columns |= _theory(layout, theory)
    shift = (columns["theory_kappa"] - kappa) * columns["log_shift"]
    columns |= {f"{name}_with_log": columns[name] + shift for name in ("exponent", "low", "high")}
    columns |= _expectation(layout, curves, columns, kappa)
    columns["window_reason"][columns["early"] == AWAITED] += f"; {PROVISIONAL}"
    columns |= _verdicts(layout, columns)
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
            name: (dims, columns[name].reshape(shape), {"long_name": meaning})
            for name, meaning in VARIABLES.items()
        },
        coords={
            name: (coordinate.dims, coordinate.values, coordinate.attrs)
            for name, coordinate in results.coords.items()
            if set(coordinate.dims) <= set(dims)
        },
        attrs=settings,
    )


def _fits(
    layout: Layout, curves: ExpectedCurves | None, kappa: float, window: Window | None
) -> Fits:
    """Fit every curve, letting its exact expectation tell bends from wiggles."""
    fit = partial(
        fit_curves, layout.labels, layout.sizes, layout.errors, kappa=kappa, window=window
    )
    if curves is None:
        return fit()
    # Before its onset the exact curve is a staircase, and one step says less than the whole range.
    past_onset = np.isfinite(layout.errors).any(axis=2) & (layout.labels >= curves.onset[:, None])
    unsettled = curves.known & (past_onset.sum(axis=1) <= FEWEST_SIZES)
    settled = np.where(unsettled, 0, np.where(layout.is_plain_l2(), curves.onset, np.nan))
    fits = fit(floorless=curves.known & (curves.limit > 0), settled=settled)
    whole = np.array([reason.startswith("all sizes") for reason in fits["window_reason"]], bool)
    fits["window_reason"][unsettled & whole] = "all sizes: too few lie past the expected onset"
    return fits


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


def _expectation(layout: Layout, curves: ExpectedCurves | None, fits: Fits, kappa: float) -> Fits:
    count = len(layout.errors)
    early = _texts([""] * count)
    if "expected_error" in layout.results.data_vars:
        awaited = np.isfinite(layout.entries("expected_error")).any(axis=(1, 2))
        early[awaited if curves is None else awaited & ~curves.known] = AWAITED
    if curves is None:
        nothing = np.full(count, np.nan)
        return {"expected_exponent": nothing, "l2_slope": nothing, "onset": nothing, "early": early}
    labels, limit = layout.labels, curves.limit
    inside = np.isfinite(layout.errors).any(axis=2)
    inside &= (labels >= fits["window_from"][:, None]) & (labels <= fits["window_to"][:, None])
    slope = curves.slope(labels, inside.astype(float))
    start = curves.onset
    arrived = (fits["window_from"] >= start) & ~(slope < limit - curves.tolerance)
    for i in np.flatnonzero(curves.known & ~arrived):
        early[i] = _early(layout.size, slope[i], limit[i], start[i], fits["window_from"][i])
    own = np.where(layout.is_plain_l2(), slope + kappa * fits["log_shift"], np.nan)
    return {"expected_exponent": own, "l2_slope": slope, "onset": start, "early": early}


def _early(size: str, slope: float, limit: float, start: float, window_from: float) -> str:
    here = "" if np.isnan(slope) else f" has the slope {slope:.3f} here and"
    goal = "a limit" if np.isnan(limit) else f"its limit {limit:.3f}"
    if np.isnan(start):
        return f"the expected L² curve{here} does not reach {goal} as far as it is known"
    if window_from >= start:
        return f"the expected L² curve{here} keeps to {goal} only over longer ranges"
    return f"the expected L² curve{here} keeps to {goal} only from {size} = 2^{np.log2(start):.0f}"


def _verdicts(layout: Layout, columns: Fits) -> Fits:
    claims = zip(*(columns[name].tolist() for name in Claim._fields), strict=True)
    verdicts = [judge(Claim(*claim), layout.size) for claim in claims]
    for i in np.flatnonzero(
        layout.status["pending"].any(axis=(1, 2)) | (columns["early"] == AWAITED)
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
    return {name: _texts([v[i] for v in verdicts]) for i, name in enumerate(Verdict._fields)}


def _left_out(layout: Layout) -> NDArray[Any]:
    kinds = {
        name: layout.status[name] for name in ("pending", "failed", "unresolved", "inadmissible")
    }
    kinds["with no positive, finite error"] = layout.status["done"] & np.isnan(layout.errors)
    counts = np.stack([entries.sum(axis=(1, 2)) for entries in kinds.values()], axis=1).tolist()
    return _texts(
        [
            ", ".join(f"{n} {kind}" for n, kind in zip(row, kinds, strict=True) if n)
            for row in counts
        ]
    )
