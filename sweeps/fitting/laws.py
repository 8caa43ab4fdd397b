"""The three laws, each fitted to the window that was found for it."""

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Indices
from sweeps.fitting import interval
from sweeps.fitting.curves import Curves, between, slope_weights
from sweeps.fitting.floors import fit_floor_laws, gram
from sweeps.fitting.variables import EXPONENTIAL, POWER, POWER_AND_FLOOR
from sweeps.fitting.window import FEWEST_SIZES, Windows

HIDDEN_BY_NOISE = 8
"""Bends of up to so many times the seeds' own half-width are ones that more seeds would settle."""

Columns = dict[str, ArrayLike]
"""Fields of `Fit`, for c curves."""


def power_law(curves: Curves, windows: Windows) -> Columns:
    """C · size^−s: the least-squares line. A sharp floor lies outside the window."""
    k = curves.x.shape[1]
    inside = between(windows.start, windows.stop, k)
    weights = slope_weights(curves.x, inside)
    exponent, level = _line(curves.x, curves.y, inside)
    residuals = curves.y - level[:, None] + exponent[:, None] * curves.x
    jacobian = np.stack([np.ones_like(curves.u), curves.u], axis=1)
    widths = interval.half_widths(curves, inside, weights, residuals, jacobian)
    nothing_left_out = "all sizes: no head or floor stands out"
    if k <= FEWEST_SIZES:
        nothing_left_out = "all sizes: too few to look for a head or a floor"
    return _exponent_columns(exponent, widths, windows) | {
        "model": np.where(np.isnan(windows.sharp_floor), POWER, POWER_AND_FLOOR).tolist(),
        "prefactor": _exp(level),
        "floor": windows.sharp_floor,
        "floor_power": np.where(np.isnan(windows.sharp_floor), np.nan, np.inf),
        "steepening": _steepening(curves, inside),
        "log_shift": _log_shift(curves, inside, weights),
        "window_reason": [
            _left_out(start, k - 1 - stop) or nothing_left_out
            for start, stop in zip(windows.start, windows.stop, strict=True)
        ],
    }


def power_law_with_floor(curves: Curves, windows: Windows, p: float) -> Columns:
    """(E^p + (C · size^−s)^p)^(1/p), by least squares on the log errors."""
    inside = between(windows.start, windows.stop, curves.x.shape[1])
    law = fit_floor_laws(curves, np.array([p]), inside[:, None])
    jacobian = law.jacobian[:, 0] * inside[:, None]
    exponent, floor = law.slope[:, 0] / curves.span[:, 0], _exp(law.log_floor[:, 0])
    weights = -np.linalg.solve(gram(jacobian), jacobian)[:, 2] / curves.span
    widths = interval.half_widths(curves, inside, weights, curves.y - law.values[:, 0], jacobian)
    added = "added" if p == 1 else "added in quadrature"
    return _exponent_columns(exponent, widths, windows) | {
        "model": POWER_AND_FLOOR,
        "prefactor": _exp(law.level[:, 0] + exponent * curves.x[:, 0]),
        "floor": floor,
        "floor_power": p,
        "steepening": 0,
        "log_shift": _log_shift(curves, inside, weights * law.power_share[:, 0]),
        "window_reason": [
            f"{_left_out(start, 0) or 'all sizes'}: a power law with a floor of {level:.3g} {added}"
            for start, level in zip(windows.start, floor, strict=True)
        ],
    }


def exponential_law(
    curves: Curves, start: Indices, stop: Indices, order: Array, floors: Array
) -> Columns:
    """C · exp(−c · size): the least-squares line of log error against the size itself.

    `floors` have been subtracted from the errors, unless they are NaN.
    """
    k = curves.x.shape[1]
    largest = curves.x[:, -1]
    rate, level = _line(np.exp(curves.x - largest[:, None]), curves.y, between(start, stop, k))
    rate /= np.exp(largest)
    reasons = []
    for c, theta, at_floor, floor in zip(rate, order, k - 1 - stop, floors, strict=True):
        reason = f"faster than any power, like exp(-{c:.3g} · size)"
        if theta != 1:
            change = "falls" if theta < 1 else "rises"
            reason += f" on average over the window, though that rate {change} with size"
        if not np.isnan(floor):
            reason += f", above a floor of {floor:.3g}"
        reasons.append(f"{reason}; {_left_out(0, at_floor)}" if at_floor else reason)
    of_a_power = ("exponent", "low", "high", "misfit_share", "log_shift", "steepening")
    return dict.fromkeys(of_a_power, np.nan) | {
        "model": EXPONENTIAL,
        "floor": floors,
        "floor_power": np.where(np.isnan(floors), np.nan, 1),
        "prefactor": _exp(level),
        "exponential_rate": rate,
        "window_reason": reasons,
    }


def _line(x: Array, y: Array, inside: Array) -> tuple[Array, Array]:
    """The s and a of y ≈ a − s·x."""
    # Adding 0 turns the −0 of a flat curve into 0.
    fall = -(slope_weights(x, inside) * (y - y[:, :1])).sum(axis=1) + 0.0
    return fall, (inside * (y + fall[:, None] * x)).sum(axis=1) / inside.sum(axis=1)


def _steepening(curves: Curves, inside: Array) -> Array:
    """−d² log error / d(log size)² of a parabola on the window, less two standard errors; or 0."""
    centred = curves.x - curves.x.mean(axis=1, keepdims=True)
    design = centred[:, None] ** np.arange(3)[:, None] * inside[:, None]
    weights = -2 * np.linalg.solve(gram(design), design)[:, 2]
    variance = ((weights[:, None] @ curves.errors_of_mean) ** 2).sum(axis=(1, 2))
    rise = (weights * (curves.y - curves.y[:, :1])).sum(axis=1)
    return np.asarray(np.maximum(rise - 2 * np.sqrt(variance), 0))


def _exp(logs: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.exp(logs)


def _exponent_columns(exponent: Array, widths: tuple[Array, Array], windows: Windows) -> Columns:
    """The exponent with its interval: seed noise, misfit and bends, added in quadrature."""
    noise, misfit = widths
    bends = np.array([windows.below, windows.above])
    below, above = np.hypot(noise, np.hypot(misfit, bends))
    lasting = np.hypot(misfit, np.maximum(bends - HIDDEN_BY_NOISE * noise, 0))
    return {
        "exponent": exponent,
        "low": exponent - below,
        "high": exponent + above,
        "misfit_share": lasting.sum(axis=0) / np.maximum(below + above, 1e-300),
    }


def _log_shift(curves: Curves, inside: Array, weights: Array) -> Array:
    """The slope of log log size on the window, which each unit of κ adds to the exponent."""
    log_log = np.log(np.where(curves.x > 0, curves.x, np.nan))
    return np.asarray(np.where(inside > 0, weights * log_log, 0).sum(axis=1))


def _left_out(head: int, floor: int) -> str:
    """In words, that so many sizes were left out before and after the window, if any were."""
    parts = [
        f"{count} {'size' if count == 1 else 'sizes'} {place}"
        for count, place in ((head, "of a pre-asymptotic head"), (floor, "at an error floor"))
        if count
    ]
    return "left out " + " and ".join(parts) if parts else ""
