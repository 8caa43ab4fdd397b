"""L^p norms of functions, from their values at points."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array, Function
from eignet.spaces.base import Rule, Space

TOLERANCE = 0.02
"""Points are added until two standard errors are under this share of the norm."""

_FIRST, _ROUNDS = 6144, 8  # Each round doubles the total, to 786,432 points.
_STARTS, _TRIALS, _STEPS = 12, 16, 9


class Measurement(NamedTuple):
    """A norm, two standard errors relative to it, and why it cannot be trusted, if so."""

    value: float
    uncertainty: float = float("nan")
    unresolved: str = ""


def sizes_of(values: Array) -> Array:
    """Absolute values of numbers, or lengths of vectors."""
    return np.abs(values) if values.ndim == 1 else np.asarray(np.linalg.norm(values, axis=1))


@lru_cache(maxsize=2 * _ROUNDS)
def probes(space: Space, stage: int) -> Rule:
    """The points that a round of measuring adds. No construction draws from their stream."""
    rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2**31, stage)))
    return space.probes(_FIRST << max(stage - 1, 0), rng)


def integral_norm(
    space: Space, sizes_at: Callable[[int], Array], p: float, features: float = 0
) -> Measurement:
    """The L^p norm for finite p, from the function's sizes at each round's `probes`.

    `features` is the number of patches in any one of which the norm might be concentrated:
    there will be several points for each, whatever the standard error suggests.
    """
    scale = float(sizes_at(0).max())
    if scale == 0 or not np.isfinite(scale):
        return Measurement(scale, 0.0)
    total = variance = count = 0.0
    for stage in range(_ROUNDS):
        weights = probes(space, stage).weights
        terms = len(weights) * weights * (sizes_at(stage) / scale) ** p
        total, count = total + terms.sum(), count + len(terms)
        variance += (np.diff(terms) ** 2).sum() / 2  # Neighbouring strata stand in for replicates.
        value, spread = scale * (total / count) ** (1 / p), 2 * np.sqrt(variance) / total
        if space.finite:
            return Measurement(float(value), 0.0)
        # A sum that rests on a few points has no meaningful standard error, however large p is.
        settled = spread < min(TOLERANCE * p, 0.25)
        if settled and count >= 4 * features:
            break
    doubt = "" if settled else f"{count:,.0f} points do not measure the error to {TOLERANCE:.0%}"
    return Measurement(float(value), float(spread / p), doubt)


def sup_norm(
    space: Space, function: Function, sizes: Array, suspects: Array | None, bandwidth: float
) -> Measurement:
    """A lower bound on the sup norm, given the function's `sizes` at the first `probes`.

    The search takes in the space's landmarks and any `suspects`, then climbs from the best
    places by ever smaller random steps.
    """
    if space.finite:
        return Measurement(float(sizes.max()), 0.0)
    marks = space.landmarks(int(np.clip(16 * bandwidth, 1024, 1 << 17)))
    extra = marks if suspects is None else np.vstack([marks, suspects])
    points = np.vstack([probes(space, 0).points, extra])
    sizes = np.append(sizes, sizes_of(function(extra)))
    # The best of each stretch, so that the starts do not all sit on one peak.
    leaders = np.array([i[sizes[i].argmax()] for i in np.array_split(np.arange(len(sizes)), 64)])
    starts = leaders[np.argsort(sizes[leaders])[-_STARTS:]]
    best, heights = points[starts], sizes[starts]
    rng = np.random.default_rng(0)
    radius = min(4 * _FIRST ** (-1 / space.dim), 0.5)
    for _ in range(_STEPS):
        radii = radius * 30 ** -rng.random((_STARTS * _TRIALS, 1))
        trials = space.nearby(np.repeat(best, _TRIALS, axis=0), radii, rng)
        found = sizes_of(function(trials))
        winners = found.reshape(_STARTS, _TRIALS).argmax(axis=1) + _TRIALS * np.arange(_STARTS)
        best = np.where((found[winners] > heights)[:, None], trials[winners], best)
        heights = np.maximum(heights, found[winners])
        radius *= 0.6
    return Measurement(float(heights.max()))


def norm(space: Space, function: Function, p: float = 2, *, bandwidth: float = 0) -> Measurement:
    """‖function‖_p for 1 ≤ p ≤ ∞. `bandwidth` tells how fine its detail is, if that is known."""

    def sizes_at(stage: int) -> Array:
        return sizes_of(function(probes(space, stage).points))

    if p == np.inf:
        return sup_norm(space, function, sizes_at(0), None, bandwidth)
    return integral_norm(space, sizes_at, p)
