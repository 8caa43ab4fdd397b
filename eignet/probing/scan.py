"""One dense look at a function, for the narrow features that a norm's own points would miss.

A *chord* is a short segment, and its *bend* is the function's second difference over it. Bends
are tiny where the function is smooth, so they show a bump on any slope, even from its far tail.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array, Function, Indices
from eignet.probing.probes import magnitudes_of, measuring_stream
from eignet.probing.search import Peaks, separated, step_up
from eignet.spaces.base import Continuum

_BLOCK = 1 << 14
_FOLLOWED, _KEPT, _APART = 512, 128, 1 / 16
_STEPS, _TRIALS = 8, 8
_PURSUED, _PURSUIT_STEPS = 16, 6
_SHORTEST, _OCTAVES = 2.0**-34, 16  # The Hölder exponent is read from the last octaves of a zoom.
_FEATURE_LEVELS = [0, 2, 4, 7, 10, 13]


class Scan(NamedTuple):
    """What is known of a function's sharpest features."""

    features: Array
    """Points on and around them."""
    surface_exponent: float
    """The least Hölder exponent along a chord: 0 at a jump, 1 at a kink, infinite if smooth."""
    point_exponent: float
    """The same at single points, which random chords miss."""
    thinnest_layer: float
    """The least width that holds half of a chord's change, as a share of the space's width.
    Infinite if none is much shorter than its chord."""


class _Chords(NamedTuple):
    """The segments from `starts` to `starts + spans`."""

    starts: Array
    spans: Array

    @classmethod
    def about(cls, space: Continuum, middles: Array, halves: Array) -> _Chords:
        """The chords `middles` ± `halves`, cut short where they would leave the space."""
        starts = space.settle(middles - halves)
        return cls(starts, space.displacement(starts, space.settle(middles + halves)))

    def only(self, rows: Indices) -> _Chords:
        return _Chords(self.starts[rows], self.spans[rows])

    def points(self, space: Continuum, count: int) -> Array:
        """The first of `count` even places on every chord, then the second, and so on."""
        shares = np.linspace(0, 1, count)
        return space.settle(np.vstack([self.starts + share * self.spans for share in shares]))

    def values(self, space: Continuum, function: Function, count: int) -> Array:
        """The function at those places, as (count, chords, components)."""
        return function(self.points(space, count)).reshape(count, len(self.starts), -1)


class _Level(NamedTuple):
    """Chords, with the function's bend over each, its range, and its largest size."""

    chords: _Chords
    bends: Array
    ranges: Array
    magnitudes: Array


def chord_count(dim: int) -> int:
    """How many chords to scan. Fewer past 8 dimensions, where none would find a narrow bump."""
    return _BLOCK * min(max(128 // dim, 1), 16)


def _bends(space: Continuum, function: Function, halves: Array, middles: Array) -> Array:
    first, middle, last = _Chords.about(space, middles, halves).values(space, function, 3)
    return magnitudes_of(first - 2 * middle + last)


def _most_bent(space: Continuum, function: Function, radius: float) -> tuple[Peaks, Array]:
    """The middles and bends of the random chords that bend most and lie apart, and their halves."""
    rng, count = measuring_stream(0, 1), chord_count(space.dim)
    blocks = []
    for _ in range(count // _BLOCK):
        middles = space.sample(_BLOCK, rng)
        halves = space.displacement(middles, space.nearby(middles, radius, rng))
        bends = _bends(space, function, halves, middles)
        best = np.argsort(bends)[-_BLOCK // 16 :]
        blocks.append((middles[best], halves[best], bends[best]))
    middles, halves, bends = map(np.concatenate, zip(*blocks, strict=True))
    rows = separated(space, Peaks(middles, bends), _FOLLOWED, _APART ** max(2 / space.dim, 1))
    return Peaks(middles, bends).only(rows), halves[rows]


def _zoom(space: Continuum, function: Function, chords: _Chords, count: int) -> list[_Level]:
    """Halve the chords again and again, keeping the left, middle or right half that bends most."""
    levels = []
    for _ in range(count):
        values = chords.values(space, function, 5)
        bends = np.linalg.norm(np.diff(values, 2, axis=0), axis=2)
        ranges = np.linalg.norm(values - values[0], axis=2).max(axis=0)
        levels.append(_Level(chords, bends.max(axis=0), ranges, np.abs(values).max(axis=(0, 2))))
        shifts = bends.argmax(axis=0)[:, None] / 4
        chords = _Chords(chords.starts + shifts * chords.spans, chords.spans / 2)
    return levels


def _sharpen(
    space: Continuum, function: Function, middles: Array, halves: Array, radius: float, steps: int
) -> Peaks:
    """Move chords, first by about `radius`, to where they bend most."""
    rng, radii = measuring_stream(0, 2), np.full(len(halves), radius)
    bent = Peaks(middles, _bends(space, function, halves, middles))
    bends_at = partial(_bends, space, function, np.repeat(halves, _TRIALS, axis=0))
    for _ in range(steps):
        bent, radii = step_up(space, bends_at, bent, radii, _TRIALS, rng)
    return bent


def _pursue(
    space: Continuum, function: Function, middles: Array, halves: Array, radius: float, count: int
) -> list[_Level]:
    """Like `_zoom`, but each half may move sideways too, and so close in on a single point."""
    levels = []
    for _ in range(count):
        levels += _zoom(space, function, _Chords.about(space, middles, halves), 1)
        halves, radius = halves / 2, radius / 2
        middles = _sharpen(space, function, middles, halves, 4 * radius, _PURSUIT_STEPS).points
    return levels


def _floors(levels: list[_Level], noise: float) -> Array:
    """For each chord, the size under which a bend may be mere rounding."""
    return 300 * noise + 1e-13 * levels[0].magnitudes


def _holder_exponent(levels: list[_Level], noise: float) -> float:
    coarse, fine = levels[-1 - _OCTAVES], levels[-1]
    # Rounding a coordinate moves a steep function by a share of its range over so short a chord.
    real = (fine.bends > _floors(levels, noise) + 1e-2 * fine.ranges) & (coarse.bends > 0)
    exponents = np.log2(coarse.bends[real] / fine.bends[real]) / _OCTAVES
    return float(exponents.min(initial=np.inf))


def _thinnest_layer(levels: list[_Level], noise: float, length: float) -> float:
    ranges = np.array([level.ranges for level in levels])
    holding = (ranges > np.maximum(ranges[0] / 2, _floors(levels, noise))).any(axis=1)
    halvings = np.flatnonzero(holding).max(initial=0)
    return float(length * 2.0**-halvings) if halvings > 3 else np.inf


def scan(space: Continuum, function: Function, noise: float = 0.0) -> Scan:
    """Look along `chord_count` random chords, and follow up those that bend most.

    `noise` is the level of rounding in the function's values, under which a jump is none.
    """
    radius = float(np.clip(2 * chord_count(space.dim) ** (-1 / space.dim), 2.0**-12, 0.25))
    bent, halves = _most_bent(space, function, radius)

    depth = int(np.log2(radius / _SHORTEST))
    crossings = _zoom(space, function, _Chords.about(space, bent.points, halves), depth)

    # A chord may only graze a bump, so move each to where it bends most.
    bent = _sharpen(space, function, bent.points, halves, 2 * radius, _STEPS)
    order = np.argsort(-bent.heights)
    sharpest = _Chords.about(space, bent.points, halves).only(order[:_KEPT])
    levels = _zoom(space, function, sharpest, max(_FEATURE_LEVELS) + 1)
    first = order[:_PURSUED]
    pursuit = _pursue(space, function, bent.points[first], halves[first], radius, depth)
    around = [levels[level] for level in _FEATURE_LEVELS] + pursuit[::3]
    return Scan(
        np.vstack([level.chords.points(space, 3) for level in around]),
        _holder_exponent(crossings, noise),
        _holder_exponent(pursuit, noise),
        _thinnest_layer(crossings, noise, radius / 2),
    )
