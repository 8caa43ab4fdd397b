"""Searching for the places where a function is largest."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array, Indices
from eignet.spaces.base import Continuum
from eignet.spectral.lattice import labels_of

Heights = Callable[[Array], Array]
"""Maps points (n, coordinates) to numbers (n,) that are not negative."""

_BATCH = 256  # From this many points at a time, large networks on S² are summed by a tree.
_CLIMBERS, _FINALISTS = 32, 4
_MOST_STEPS, _PATIENCE, _GAIN = 48, 3, 1.003
_LEAST_BUDGET = 2048
_HIGH_SHARE = 0.6


class _Generation(NamedTuple):
    """New points about the best so far. Lengths are in units of the spacing of the peaks."""

    share: float
    """Its share of the whole budget of points."""
    reach: float
    children: int
    apart: float
    """Only the best point in each cube of this side has children."""


_EVEN_SHARE = 0.1
_GENERATIONS = (
    _Generation(0.2, 48, 4, 4),
    _Generation(0.25, 32, 4, 4),
    _Generation(0.2, 12, 4, 4),
    _Generation(0.15, 4, 6, 3),
    _Generation(0.1, 1.5, 8, 2),
)


class Peaks(NamedTuple):
    """Points (n, coordinates), and a function's heights (n,) there."""

    points: Array
    heights: Array

    @classmethod
    def of(cls, function: Heights, points: Array) -> Peaks:
        """The points, with the function's heights there."""
        return cls(points, function(points) if len(points) else np.empty(0))

    def joined(self, other: Peaks) -> Peaks:
        """These peaks, followed by the others."""
        return Peaks(*map(np.concatenate, zip(self, other, strict=True)))

    def only(self, rows: Indices) -> Peaks:
        """The peaks in these rows."""
        return Peaks(self.points.take(rows, axis=0), self.heights[rows])

    def highest(self, count: int) -> Peaks:
        """At most `count` of them, from the highest down."""
        return self.only(_highest_rows(self.heights, count))


def _highest_rows(heights: Array, count: int) -> Indices:
    """The start of a stable argsort from the highest down, by NumPy's far quicker unstable ones."""
    depths, rows = -heights, np.arange(len(heights))
    if 0 < count < len(rows):
        rows = np.flatnonzero(~(depths > np.partition(depths, count - 1)[count - 1]))
    rows = rows[np.argsort(depths[rows])]
    depths = depths[rows]
    if (ties := depths[1:] == depths[:-1]).any():
        ranks = np.append(0, np.cumsum(~ties)) * len(heights)
        rows = np.sort(ranks + rows) - ranks
    return rows[:count]


def separated(space: Continuum, peaks: Peaks, count: int, distance: float) -> Indices:
    """The rows of the `count` highest points that are over `distance` from any higher one taken."""
    left = _highest_rows(peaks.heights, len(peaks.heights))
    points = peaks.points.take(left, axis=0)
    taken: list[int] = []
    while len(left) and len(taken) < count:
        taken.append(left[0])
        apart = space.distances(points, points[0]) > distance
        left, points = left[apart], points.compress(apart, axis=0)
    return np.array(taken, dtype=np.int64)


def _best_in_each_cube(peaks: Peaks, side: float) -> Peaks:
    """The first of the sorted peaks in each cube: cruder than `separated`, but quicker."""
    labels = labels_of(np.floor(peaks.points / side).astype(np.int64))
    order = np.argsort(labels)
    labels = labels[order]
    starts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))
    return peaks.only(np.sort(np.minimum.reduceat(order, starts)))


def explore(space: Continuum, function: Heights, seen: Peaks, spacing: float, budget: int) -> Peaks:
    """What is `seen`, and `budget` more points, for a function with a peak about every `spacing`.

    A few are spread evenly. High peaks come in regions where the function is large, so the rest
    are drawn about the best so far: far and wide at first, and then ever closer.
    """
    rng, budget = np.random.default_rng(1), max(budget, _LEAST_BUDGET)
    evenly = space.sample(max(int(_EVEN_SHARE * budget), _BATCH), rng)
    seen = seen.joined(Peaks.of(function, evenly))
    for share, reach, children, apart in _GENERATIONS:
        count = -(-max(int(share * budget), _BATCH) // children)
        parents = _best_in_each_cube(seen.highest(8 * count), apart * spacing * space.radian)
        starts = np.repeat(parents.points[:count], children, axis=0)
        radii = min(spacing * reach, 2) * 3 ** -rng.random((len(starts), 1))
        seen = seen.joined(Peaks.of(function, space.nearby(starts, radii, rng)))
    return seen


def step_up(
    space: Continuum,
    function: Heights,
    climbers: Peaks,
    radii: Array,
    trials: int,
    rng: np.random.Generator,
) -> tuple[Peaks, Array]:
    """Move each climber to the best of some random trials, and adapt its radius.

    `function` is given the trials of the first climber, then those of the second, and so on.
    """
    starts = np.repeat(climbers.points, trials, axis=0)
    lengths = np.repeat(radii, trials) * 16 ** -rng.random(len(starts))
    moved = space.nearby(starts, lengths[:, None], rng)
    # Half of the trials move only some coordinates, and those further. They can follow an edge of
    # a box, or go from one corner to the next.
    shares = starts.shape[1] ** -np.maximum(rng.uniform(-1, 1, (len(starts), 1)), 0)
    draws = rng.random(starts.shape)
    moving = (draws < shares) | (draws == draws.min(axis=1, keepdims=True))
    moves = space.displacement(starts, moved) * moving / np.sqrt(shares)
    tried = Peaks.of(function, space.settle(starts + moves))
    best = tried.heights.reshape(-1, trials).argmax(axis=1) + trials * np.arange(len(radii))
    better = tried.heights[best] > climbers.heights
    points = np.where(better[:, None], tried.points[best], climbers.points)
    heights = np.where(better, tried.heights[best], climbers.heights)
    return Peaks(points, heights), np.where(better, np.minimum(4 * lengths[best], 8), radii / 6)


def climb(space: Continuum, function: Heights, seen: Peaks, spacing: float) -> Peaks:
    """Local maxima, from the highest down, reached from the best points that lie apart.

    Ever fewer climbers go on, until the highest of them stops gaining.
    """
    rng = np.random.default_rng(2)
    seen = seen.highest(64 * _CLIMBERS)
    points, heights = seen.only(separated(space, seen, _CLIMBERS, min(spacing / 4, 0.2)))
    radii, records = np.full(len(heights), min(2 * spacing, 1.0)), [heights.max()]
    patience = _PATIENCE + space.dim // 10  # In many dimensions, each step gains little.
    for step in range(_MOST_STEPS + 2 * space.dim):
        active = np.argsort(-heights, kind="stable")[: max(_CLIMBERS >> (step // 2), _FINALISTS)]
        climbers, trials = Peaks(points[active], heights[active]), -(-_BATCH // len(active))
        climbers, radii[active] = step_up(space, function, climbers, radii[active], trials, rng)
        points[active], heights[active] = climbers
        records.append(heights.max())
        if step > patience and records[-1] <= _GAIN * records[-1 - patience]:
            break
    return Peaks(points, heights).highest(_CLIMBERS)


def search(
    space: Continuum,
    function: Heights,
    seen: Peaks,
    detail: float,
    budget: int,
    guide: Heights | None = None,
) -> Peaks:
    """The function's highest local maxima, starting from what has been `seen` of it.

    It may have about `detail` separate peaks, and `budget` points are spent on looking for them.
    A `guide` is close to the function and cheaper. It is what has been seen, and what is explored.
    """
    spacing = min(2 * detail ** (-1 / space.dim), 0.5)
    explored = explore(space, guide or function, seen, spacing, budget)
    if guide:
        # The guide's highest peak need not be the function's, so its other high places count too.
        high = np.flatnonzero(seen.heights > _HIGH_SHARE * seen.heights.max())
        others = seen.only(high[:: 1 + len(high) // (2 * _BATCH)])
        best = climb(space, guide, explored, spacing).joined(explored.highest(_BATCH))
        explored = Peaks.of(function, best.joined(others).points)
    return climb(space, function, explored, spacing)
