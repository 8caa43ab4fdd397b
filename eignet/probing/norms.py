"""L^p norms of functions, from their values at points."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.probing.focus import Focus
from eignet.probing.latitudes import Latitudes
from eignet.probing.probes import (
    FIRST_ROUND,
    ROUNDS,
    Magnitudes,
    Tabulated,
    measuring_stream,
    probes,
)
from eignet.probing.scan import scan
from eignet.probing.search import Peaks, search
from eignet.spaces.base import Space, require_continuum

TOLERANCE = 0.02
"""Points are added until two standard errors are under this share of the norm."""

_TRIAL_POINTS = 128


class Measurement(NamedTuple):
    """A norm, two standard errors relative to it, and why it cannot be trusted, if so."""

    value: float
    uncertainty: float = float("nan")
    unresolved: str = ""


def check_exponent(p: float) -> None:
    """Raise `InadmissibleError` unless 1 ≤ p ≤ ∞."""
    if not p >= 1:
        raise InadmissibleError(f"norms need 1 ≤ p ≤ inf, not p = {p:g}")


def held_out_norm(magnitudes: Magnitudes, p: float) -> Measurement:
    """The norm over a finite space's held-out rows, taken as a sample of all its rows."""
    values = magnitudes.at_probes(0)
    scale = float(values.max())
    if p == np.inf or not 0 < scale < np.inf:
        return Measurement(scale)
    terms = (values / scale) ** p
    spread = 2 * terms.std(ddof=1) / (np.sqrt(len(terms)) * terms.mean())
    return Measurement(float(scale * terms.mean() ** (1 / p)), float(spread / p))


def find_peaks(
    magnitudes: Magnitudes,
    bandwidth: float,
    detail: float = 0,
    budget: int = 0,
    suspects: Sequence[Array] = (),
    guide: Magnitudes | None = None,
) -> Peaks:
    """`search` from the first probes, the landmarks and features, and any further `suspects`.

    A `guide`, which is close to the `magnitudes` and cheaper, does all but the last climb.
    """
    space, first = require_continuum(magnitudes.space), guide or magnitudes
    seen = Peaks(probes(space, 0).points, first.at_probes(0))
    seen = seen.joined(Peaks(*first.at_places(int(np.clip(16 * bandwidth, 1024, 1 << 17)))))
    for points in suspects:
        seen = seen.joined(Peaks.of(first, points))
    if not np.isfinite(seen.heights).all():
        return seen.only(np.flatnonzero(~np.isfinite(seen.heights))[:1])
    return search(space, magnitudes, seen, max(detail, FIRST_ROUND), budget, guide)


def _focus_on(magnitudes: Magnitudes, p: float, peaks: Peaks) -> Focus | None:
    """A law for extra points about the peaks. None if they hold too little of the norm."""
    space, top = require_continuum(magnitudes.space), peaks.heights.max()
    mean = probes(space, 0).weights @ (magnitudes.at_probes(0) / top) ** p
    # A set that holds under 2 probes on average may well hold none.
    if TOLERANCE * min(p, 4) * mean > 2 / FIRST_ROUND:
        return None
    return Focus(space, peaks._replace(heights=(peaks.heights / top) ** p), mean)


def _if_high_there(magnitudes: Magnitudes, p: float, law: Latitudes | None) -> Latitudes | None:
    """The law, if a trial finds the function over twice as high there as elsewhere."""
    if law is None:
        return None
    there = magnitudes(law.draw(_TRIAL_POINTS, measuring_stream(3))[0]) ** p
    mean = probes(magnitudes.space, 0).weights @ magnitudes.at_probes(0) ** p
    return law if there.mean() > 2 * mean else None


def _weighty(magnitudes: Magnitudes, p: float, stage: int) -> Array:
    """The magnitudes at a round's probes, but up to p = 2 only where those have any weight.

    At the poles of a high sphere, a long series is rounded to numbers whose squares overflow.
    """
    values, weights = magnitudes.at_probes(stage), probes(magnitudes.space, stage).weights
    return np.where(weights > 1e-200, values, 0) if p <= 2 else values


def _terms(
    magnitudes: Magnitudes,
    p: float,
    scale: float,
    stage: int,
    focus: Focus | Latitudes | None,
    ratio: float = 1 / 2,
) -> Array:
    """A round's terms. Their sum, over its number of probes, is a mean of (magnitudes/scale)^p.

    With a `focus`, it draws `ratio` more points for each probe. The two kinds share the integral
    in proportion to their densities, which is the balance heuristic.
    """
    points, weights = probes(magnitudes.space, stage)
    terms: Array = len(weights) * weights * (_weighty(magnitudes, p, stage) / scale) ** p
    if focus is None:
        return terms
    drawn, balls = focus.draw(int(ratio * len(weights)), measuring_stream(1, stage))
    focused = (magnitudes(drawn) / scale) ** p / (1 + ratio * focus.density(drawn))
    terms = np.append(terms / (1 + ratio * focus.density(points)), focused)
    focus.adapt(balls, focused)
    return terms


def integral_norm(
    magnitudes: Magnitudes,
    p: float,
    peaks: Peaks | None = None,
    patches: float = 0,
    rounds: int = ROUNDS,
    latitudes: Latitudes | None = None,
) -> Measurement:
    """The L^p norm for finite p, with further points about the function's `peaks` if they matter.

    `patches` is the number of places in any one of which the norm might be concentrated:
    there will be several points for each, whatever the standard error suggests. Without `peaks`,
    the further points come from `latitudes`, if the function is high where they crowd.
    """
    scale = float(_weighty(magnitudes, p, 0).max())
    if peaks is not None:
        scale = float(peaks.heights.max(initial=scale))
    if scale == 0 or not np.isfinite(scale):
        return Measurement(scale, 0.0)
    focus: Focus | Latitudes | None
    if peaks is None:
        focus, ratio = _if_high_there(magnitudes, p, latitudes), 1.0
    else:
        focus, ratio = _focus_on(magnitudes, p, peaks), 1 / 2
    total = variance = count = 0.0
    settled = False
    for stage in range(rounds):
        # Once the peaks are measured, further rounds are for the patches alone.
        terms = _terms(magnitudes, p, scale, stage, focus, 1 / 32 if settled else ratio)
        total, count = total + terms.sum(), count + len(magnitudes.at_probes(stage))
        variance += (np.diff(terms) ** 2).sum() / 2  # Neighbouring strata stand in for replicates.
        value = scale * (total / count) ** (1 / p)
        spread = 2 * np.sqrt(variance) / total if total else np.inf
        # A sum that rests on a few points has no meaningful standard error, however large p is.
        settled = spread < min(TOLERANCE * p, 0.25)
        if settled and count >= 4 * patches:
            break
    unresolved = ""
    if not settled:
        unresolved = f"{count:,.0f} points do not measure the error to {TOLERANCE:.0%}"
    if peaks is not None and np.isfinite(value):
        if value > (1 + TOLERANCE) * scale or (focus and focus.unseen > TOLERANCE * total / count):
            unresolved = unresolved or "the error has a peak that is too narrow to measure"
        value = min(value, scale)  # No norm is above the sup norm.
    return Measurement(float(value), float(spread / p), unresolved)


def relative_change(magnitudes: Magnitudes, other: Magnitudes, p: float, peaks: Peaks) -> float:
    """By what share the norm of `other` differs from that of `magnitudes`, whose `peaks` these are.

    Both are taken at the same points, so that few are enough.
    """
    scale = float(peaks.heights.max())
    if p == np.inf:
        return float(abs(other(peaks.points).max() / scale - 1))
    first, second = (
        _terms(each, p, scale, 0, _focus_on(magnitudes, p, peaks)).sum()
        for each in (magnitudes, other)
    )
    return float(abs((second / first) ** (1 / p) - 1))


def _guarded(function: Callable[[Array], Any]) -> Function:
    """A user's function, with its values checked and in double precision."""

    def call(x: Array) -> Array:
        values = np.asarray(function(x.copy()))  # It may well write to its argument.
        if values.shape[:1] != x.shape[:1] or values.ndim > 2:
            raise ValueError(
                f"the function returns the shape {values.shape} for an input of shape {x.shape}; "
                f"it must return ({len(x)},) or ({len(x)}, k)"
            )
        return values.astype(np.result_type(values, np.float64))

    return call


def _without_poles(function: Function) -> Function:
    """A search may hit a pole exactly, as at a face of a box, and one point adds to no integral."""

    def call(x: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.nan_to_num(function(x), posinf=0, neginf=0)

    return call


def norm(space: Space, function: Function, p: float = 2, *, bandwidth: float = 0) -> Measurement:
    """‖function‖_p for 1 ≤ p ≤ ∞. Its values may be real or complex, numbers or vectors.

    `bandwidth` tells how fine its detail is. If that is not known, it is scanned densely first.
    """
    check_exponent(p)
    function = _guarded(function)
    if space.finite:
        return held_out_norm(Magnitudes(Tabulated(space, function)), p)
    finite = _without_poles(function)
    features = None if bandwidth else scan(require_continuum(space), finite).features
    magnitudes = Magnitudes(Tabulated(space, function, features))
    if p == np.inf:
        return Measurement(float(find_peaks(magnitudes, bandwidth).heights.max()))
    peaks = find_peaks(Magnitudes(Tabulated(space, finite, features)), bandwidth)
    return integral_norm(magnitudes, p, peaks)
