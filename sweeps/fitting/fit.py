"""The fit of an error curve: a power law, one with a floor, or an exponential."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eignet.arrays import Array, Indices
from sweeps.errors import InputError
from sweeps.fitting import interval, laws
from sweeps.fitting.curves import Curves, batches, between
from sweeps.fitting.recognition import fit_given_window, fit_recognised_laws
from sweeps.fitting.window import FEWEST_SIZES

MOST_SIZES = 100_000

Window = tuple[float, float]
"""The least and the greatest size to fit."""


@dataclass(frozen=True)
class Fit:
    """The law of one curve on the window that it states. NaN if the data were too few."""

    model: str
    """The law: "power", "power+floor" or "exponential"; empty if there is no fit."""
    exponent: float
    """s in C · size^−s. An exponential has none."""
    low: float
    high: float
    """With `low`, the 95% interval."""
    prefactor: float
    """C."""
    floor: float
    """The error E at which a "power+floor" curve levels off, or that an exponential is added to."""
    floor_power: float
    """The floor joins the rest as (E^p + rest^p)^(1/p) with this p: 1, 2, or ∞ if it is sharp."""
    exponential_rate: float
    """c in C · exp(−c · size). If the decay has another form, its average over the window."""
    window_from: float
    window_to: float
    fitted_sizes: int
    """Distinct sizes in the window."""
    seeds: int
    misfit_share: float
    """The part of the interval's width, 0 to 1, that more seeds would not remove."""
    log_shift: float
    """What the exponent gains on this window for each unit of κ; with a floor, to first order."""
    steepening: float
    """By how much the local slope of a "power" curve clearly rises for each factor e in size."""
    window_reason: str
    """Why these sizes were fitted, or why there is no fit."""
    assumption: str
    """What the interval takes on trust, if anything."""


Fits = dict[str, NDArray[Any]]
"""The fields of `Fit`, each for many curves."""


def fit_exponent(
    sizes: ArrayLike, errors: ArrayLike, *, kappa: float = 0, window: Window | None = None
) -> Fit:
    """Fit error ≈ C · size^−exponent · (log size)^kappa.

    `sizes` is (k,) and `errors` is (k, seeds), or (k,) for one seed; NaN marks a missing error.
    A pre-asymptotic head, an error floor and convergence faster than any power are recognised,
    and `model` names the law. If `window` gives the least and the greatest size to fit, the
    result is the plain slope on those sizes.
    """
    x, y = np.asarray(sizes, dtype=float), np.asarray(errors, dtype=float)
    if y.ndim == 1:
        y = y[:, None]
    if x.ndim != 1 or y.ndim != 2 or len(y) != len(x):
        raise InputError(
            f"sizes must have the shape (k,) and errors (k, seeds), not {x.shape} and {y.shape}"
        )
    if len(bad_sizes := x[~(np.isfinite(x) & (x > 0))]):
        raise InputError(f"sizes must be positive and finite, but one is {bad_sizes[0]:g}")
    if len(bad_errors := np.argwhere((y <= 0) | np.isinf(y))):
        row, seed = bad_errors[0]
        raise InputError(
            f"the error at size {x[row]:g} is {y[row, seed]:g}, which has no logarithm; "
            "give NaN to leave it out"
        )
    fits = fit_curves(x, x[None], y[None], kappa=kappa, window=window)
    return Fit(**{name: values.item(0) for name, values in fits.items()})


def fit_curves(
    labels: Array,
    sizes: Array,
    errors: Array,
    *,
    kappa: float = 0,
    window: Window | None = None,
    floorless: ArrayLike = False,
    algebraic: ArrayLike = False,
    settled: ArrayLike = np.nan,
) -> Fits:
    """Fit `errors` (c, k, seeds) against `sizes` (c, k), leaving out whatever has no logarithm.

    Windows, given or found, are stated in `labels`, (k,) or (c, k): the sizes as they were
    requested. What is known of each curve narrows the search: a `floorless` one is given no
    floor, an `algebraic` one is not called exponential, and a head ends no later than the size
    from which the curve has `settled`.
    """
    _check(errors.shape[1], kappa, window)
    labels = np.broadcast_to(labels, sizes.shape)
    no_floor = np.broadcast_to(np.asarray(floorless, dtype=bool), len(sizes))
    no_exponential = np.broadcast_to(np.asarray(algebraic, dtype=bool), len(sizes))
    # Written as a negation, so that every size is early where `settled` is NaN.
    early = ~(labels > np.reshape(np.asarray(settled), (-1, 1)))
    usable = np.isfinite(sizes) & (sizes > (1 if kappa else 0))
    if window is not None:
        usable &= (labels >= window[0] * (1 - 1e-9)) & (labels <= window[1] * (1 + 1e-9))
    sizes = np.where(usable, sizes, 2)  # Any size that has a logarithm: its errors are left out.
    logs = np.log(np.where(usable[..., None] & (errors > 0), errors, np.nan))

    blank = {float: np.nan, int: 0, str: np.array("", dtype=object)}
    fits: Fits = {f.name: np.full(len(sizes), blank[f.type]) for f in fields(Fit)}  # type: ignore[index]
    fits["window_reason"][:] = _too_few(0, window)
    if not logs.size:
        return fits
    for curves in batches(sizes, logs, kappa):
        k = curves.x.shape[1]
        if k < FEWEST_SIZES:
            fits["window_reason"][curves.rows] = _too_few(k, window)
            fits["seeds"][curves.rows] = interval.seeds(curves, np.ones_like(curves.x))
            continue
        if window is None:
            latest_start = np.maximum(early[curves.rows[:, None], curves.first].sum(axis=1) - 1, 0)
            parts = fit_recognised_laws(
                curves, no_floor[curves.rows], no_exponential[curves.rows], latest_start
            )
        else:
            parts = fit_given_window(curves)
        for part, start, stop, columns in parts:
            for name, values in (columns | _window_columns(part, start, stop, labels)).items():
                fits[name][part.rows] = values
    return fits


def _check(count: int, kappa: float, window: Window | None) -> None:
    if count > MOST_SIZES:
        raise InputError(f"a curve has {count:,} sizes; the limit is {MOST_SIZES:,}")
    if not np.isfinite(kappa):
        raise InputError(f"kappa must be a finite number, not {kappa}")
    if window is not None and not (len(window) == 2 and 0 <= window[0] < window[1]):
        raise InputError(f"window must be the least and then the greatest size, not {window}")


def _too_few(count: int, window: Window | None) -> str:
    place = "" if window is None else f" in the given window, {window[0]:g} to {window[1]:g}"
    return f"no fit: it takes {FEWEST_SIZES} usable sizes{place}, and the curve has {count}"


def _window_columns(curves: Curves, start: Indices, stop: Indices, labels: Array) -> laws.Columns:
    rows = np.arange(len(start))
    ends = labels[curves.rows, [curves.first[rows, start], curves.last[rows, stop]]]
    seeds = interval.seeds(curves, between(start, stop, curves.x.shape[1]))
    return {
        "window_from": ends.min(axis=0),
        "window_to": ends.max(axis=0),
        "fitted_sizes": stop - start + 1,
        "seeds": seeds,
        "assumption": np.where(seeds > 1, "", "one seed: assumes independent noise").tolist(),
    }
