"""How a curve may leave its power law: by a pre-asymptotic head, a sharp floor, or both.

With u the log size scaled to [0, 1], every shape is

    log error = a − s·floor(u) + b·head(u),

where floor(u) follows u and then levels off, and head(u) dies away as u grows. Given where and
how sharply they bend, that is linear in (a, s, b), so all shapes can be fitted at once.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from eignet.arrays import Array, Indices

CORNER = 1e9
"""A sharpness at which a bend is a corner."""

HEAD_SHARPNESS = (CORNER, 12.0, 6.0)
FLOOR_SHARPNESS = (CORNER, 24.0, 12.0)
MOST_ANCHORS = 21
"""An *anchor* is a point of a curve at which it may bend, or its window may end."""

PRIOR = {"straight": 0.7, "head": 0.14, "floor": 0.06, "both": 0.02}
"""Prior weights, on the same scale as the other priors in `candidates`."""


@dataclass(frozen=True)
class Bends:
    """Bends of one kind. The first is no bend at all."""

    knots: Array
    """Where each lies, counted in anchors from the first."""
    sharpness: Array


@dataclass(frozen=True)
class Shapes:
    """Pairs of a head and a floor. The first is the straight line."""

    heads: Bends
    floors: Bends
    head: Indices
    floor: Indices
    log_prior: Array

    def regressors(self, u: Array, anchors: Indices) -> tuple[Array, Array]:
        """Evaluate the heads and floors at u (c, k), giving (c, heads, k) and (c, floors, k)."""
        places = np.take_along_axis(u, anchors, axis=1)
        return ramps(self.heads, u, places, -1), u[:, None] - ramps(self.floors, u, places, 1)


def anchor_points(u: Array) -> Indices:
    """The points at which a curve may bend or be cut: all, or some that are evenly spread in u."""
    k = u.shape[1]
    rank = np.arange(min(k, MOST_ANCHORS))
    skipped = (u[:, None] < (rank / rank[-1])[:, None]).sum(axis=2) - rank
    anchors: Indices = rank + np.minimum(np.maximum.accumulate(skipped, axis=1), k - len(rank))
    return anchors


def ramps(bends: Bends, u: Array, places: Array, direction: int) -> Array:
    """(c, bends, k): a rounded max(0, ±(u − knot)), with the anchors at `places` in u."""
    left = np.minimum(bends.knots.astype(int), places.shape[1] - 2)
    knots = places[:, left] + (bends.knots - left) * (places[:, left + 1] - places[:, left])
    sharpness = bends.sharpness[:, None]
    z = direction * sharpness * (u[:, None] - knots[..., None])
    ramp: Array = (np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))) / sharpness
    ramp[:, 0] = 0
    return ramp


@cache
def shapes(k: int) -> Shapes:
    """Every shape that k ≥ 4 anchors can tell from a line, with a point to spare."""
    end = k - 1
    fine = np.linspace(0, end, 2 * k - 1 if 2 * k - 1 <= MOST_ANCHORS else k)
    knots = dict.fromkeys(HEAD_SHARPNESS + FLOOR_SHARPNESS, fine[::2])
    knots[CORNER] = fine
    # A head must have died away by the end, or the slope after it is only extrapolated.
    heads = [
        (knot, sharpness)
        for sharpness in HEAD_SHARPNESS
        for knot in knots[sharpness]
        if (sharpness < CORNER or knot >= 1) and knot <= end - 2
        if sharpness * (1 - knot / end) >= 3.9
    ]
    floors = [
        (knot, sharpness)
        for sharpness in FLOOR_SHARPNESS
        for knot in knots[sharpness]
        if 2 <= knot < end
    ]
    both = [
        (h, f)
        for h, (start, _) in enumerate(heads, 1)
        for f, (stop, _) in enumerate(floors, 1)
        if stop - start >= max(3, end / 3) and k >= 6
    ]
    kinds = {
        "straight": [(0, 0)],
        "head": [(h + 1, 0) for h in range(len(heads))],
        "floor": [(0, f + 1) for f in range(len(floors))],
        "both": both,
    }
    head, floor = np.array([pair for pairs in kinds.values() for pair in pairs]).T
    prior = [PRIOR[kind] / len(pairs) for kind, pairs in kinds.items() for _ in pairs]
    return Shapes(
        Bends(*np.array([(0, CORNER), *heads]).T),
        Bends(*np.array([(0, CORNER), *floors]).T),
        head,
        floor,
        np.log(prior),
    )
