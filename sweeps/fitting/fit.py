"""The fit of error ≈ C · size^−s · (log size)^κ."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eignet.arrays import Array
from sweeps.errors import InputError
from sweeps.fitting import interval
from sweeps.fitting.curves import Curves, batches, slope_weights
from sweeps.fitting.window import FEWEST_SIZES, Windows, search, whole

MOST_SIZES = 100_000

Window = tuple[float, float]


@dataclass(frozen=True)
class Fit:
    """The slope of one curve on the window that it states. NaN if the data were too few."""

    exponent: float
    low: float
    high: float
    """With `low`, the 95% interval."""
    prefactor: float
    """C."""
    window_from: float
    window_to: float
    fitted_sizes: int
    """Distinct sizes in the window."""
    seeds: int
    misfit_share: float
    """The part of the interval's width, 0 to 1, that more seeds would not remove."""
    log_shift: float
    """What the exponent gains on this window for each unit of κ."""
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
    A pre-asymptotic head and an error floor are found and left out, unless `window` gives the
    least and the greatest size to fit.
    """
    x, y = np.asarray(sizes, dtype=float), np.asarray(errors, dtype=float)
    if y.ndim == 1:
        y = y[:, None]
    if x.ndim != 1 or y.ndim != 2 or len(y) != len(x):
        raise InputError(
            f"sizes must have the shape (k,) and errors (k, seeds), not {x.shape} and {y.shape}"
        )
    for size in x[~(np.isfinite(x) & (x > 0))]:
        raise InputError(f"sizes must be positive and finite, but one is {size:g}")
    for row, seed in np.argwhere((y <= 0) | np.isinf(y)):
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
    settled: ArrayLike = np.nan,
) -> Fits:
    """Fit `errors` (c, k, seeds) against `sizes` (c, k), leaving out whatever has no logarithm.

    Windows, given or found, are stated in `labels`, (k,) or (c, k): the sizes as they were
    asked for. A curve that is known to be `floorless` is searched for a head alone, and
    a head ends no later than the size from which the curve is known to have `settled`.
    """
    _check(errors.shape[1], kappa, window)
    given = window is not None
    labels = np.broadcast_to(labels, sizes.shape)
    no_floor = np.broadcast_to(np.asarray(floorless, dtype=bool), len(sizes))
    early = ~(labels > np.reshape(np.asarray(settled), (-1, 1)))
    usable = np.isfinite(sizes) & (sizes > (1 if kappa else 0))
    if window is not None:
        usable &= (labels >= window[0] * (1 - 1e-9)) & (labels <= window[1] * (1 + 1e-9))
    sizes = np.where(usable, sizes, 2)
    logs = np.log(np.where(usable[..., None] & (errors > 0), errors, np.nan))
    if kappa:
        logs -= kappa * np.log(np.log(sizes))[..., None]

    blank = {float: np.nan, int: 0, str: np.array("", dtype=object)}
    fits: Fits = {f.name: np.full(len(sizes), blank[f.type]) for f in fields(Fit)}  # type: ignore[index]
    fits["window_reason"][:] = _too_few(0, window)
    for curves in batches(sizes, logs) if logs.size else ():
        k = curves.x.shape[1]
        if k < FEWEST_SIZES:
            fits["window_reason"][curves.rows] = _too_few(k, window)
            fits["seeds"][curves.rows] = interval.seeds(curves, np.ones_like(curves.x))
            continue
        latest = np.maximum(early[curves.rows[:, None], curves.first].sum(axis=1) - 1, 0)
        windows = whole(curves) if given else search(curves, no_floor[curves.rows], latest)
        for name, values in _fit(curves, windows, labels[curves.rows], given=given).items():
            fits[name][curves.rows] = values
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


def _fit(curves: Curves, windows: Windows, labels: Array, *, given: bool) -> dict[str, ArrayLike]:
    count, k = curves.x.shape
    inside = windows.inside(k)
    weights = slope_weights(curves.x, inside)
    exponent = -(weights * (curves.y - curves.y[:, :1])).sum(axis=1) + 0.0
    noise, misfit = interval.half_widths(curves, inside, weights)
    lasting = np.hypot(misfit, [windows.below, windows.above])
    below, above = np.hypot(noise, lasting)
    points, seeds = inside.sum(axis=1), interval.seeds(curves, inside)
    level = (inside * (curves.y + exponent[:, None] * curves.x)).sum(axis=1) / points
    log_log = np.log(np.where(curves.x > 0, curves.x, np.nan))
    rows = np.arange(count)
    ends = labels[rows, [curves.first[rows, windows.start], curves.last[rows, windows.stop]]]
    with np.errstate(over="ignore"):
        prefactor = np.exp(level)
    return {
        "exponent": exponent,
        "low": exponent - below,
        "high": exponent + above,
        "prefactor": prefactor,
        "window_from": ends.min(axis=0),
        "window_to": ends.max(axis=0),
        "fitted_sizes": points,
        "seeds": seeds,
        "misfit_share": lasting.sum(axis=0) / np.maximum(below + above, 1e-300),
        "log_shift": np.where(inside > 0, weights * log_log, 0).sum(axis=1),
        "window_reason": [
            "the given window" if given else _window_reason(head, floor, k)
            for head, floor in zip(windows.start, k - 1 - windows.stop, strict=True)
        ],
        "assumption": np.where(seeds > 1, "", "one seed: assumes independent noise").tolist(),
    }


def _window_reason(head: int, floor: int, k: int) -> str:
    parts = [
        f"{count} size{'s' * int(count > 1)} {place}"
        for count, place in ((head, "of a pre-asymptotic head"), (floor, "at an error floor"))
        if count
    ]
    if parts:
        return "left out " + " and ".join(parts)
    if k <= FEWEST_SIZES:
        return "all sizes: too few to look for a head or a floor"
    return "all sizes: no head or floor stands out"
