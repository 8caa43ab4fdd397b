"""Functions at the fixed points that all measurements share."""

from __future__ import annotations

from functools import cache, lru_cache

import numpy as np

from eignet.arrays import Array, Function
from eignet.rule import Rule
from eignet.spaces.base import Space

FIRST_ROUND, ROUNDS = 6144, 8  # Each round doubles the total, to 786,432 points.


def magnitudes_of(values: Array) -> Array:
    """Absolute values of numbers, or lengths of vectors."""
    return np.abs(values) if values.ndim == 1 else np.asarray(np.linalg.norm(values, axis=1))


def measuring_stream(*key: int) -> np.random.Generator:
    """Random numbers that no method draws from."""
    return np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2**31, *key)))


@lru_cache(maxsize=2 * ROUNDS)
def probes(space: Space, stage: int) -> Rule:
    """The points that a round of measuring adds."""
    return _shared(space.probes(FIRST_ROUND << max(stage - 1, 0), measuring_stream(stage)))


@lru_cache(maxsize=16)
def few_probes(space: Space, count: int) -> Rule:
    """A rule of its own for each `count`, for the rest that a split error leaves to points."""
    return _shared(space.probes(count, measuring_stream(ROUNDS, count)))


def _shared(rule: Rule) -> Rule:
    for array in rule:
        array.flags.writeable = False
    return rule


class Tabulated:
    """A function that keeps its values at the probes, and at the places that a search starts from.

    Those are the space's landmarks, and any `features` of the function itself.
    """

    def __init__(self, space: Space, function: Function, features: Array | None = None) -> None:
        def places(count: int) -> Array:
            landmarks = space.landmarks(count)
            return landmarks if features is None else np.vstack([landmarks, features])

        # No reference back to self, or a finished target would wait for the cycle collector.
        self.space, self.function, self.places = space, function, places
        self.at_probes = cache(lambda stage: function(probes(space, stage).points.copy()))
        self.at_few_probes = cache(lambda count: function(few_probes(space, count).points.copy()))
        self.at_places = lru_cache(maxsize=32)(lambda count: function(places(count)))


class Magnitudes:
    """|exact − approximation|, or the length of that vector."""

    def __init__(self, exact: Tabulated, approximation: Function | None = None) -> None:
        self.space = exact.space
        self._exact, self._approximation = exact, approximation
        self._at_probes: dict[int, Array] = {}

    def against(self, exact: Tabulated) -> Magnitudes:
        """The magnitudes of the same approximation's error against another function."""
        return Magnitudes(exact, self._approximation)

    def _given(self, exact: Array, x: Array) -> Array:
        return magnitudes_of(
            exact if self._approximation is None else exact - self._approximation(x)
        )

    def __call__(self, x: Array) -> Array:
        return self._given(self._exact.function(x), x)

    def at_probes(self, stage: int) -> Array:
        """The magnitudes at the points that this round of measuring adds."""
        if stage not in self._at_probes:
            points = probes(self.space, stage).points
            self._at_probes[stage] = self._given(self._exact.at_probes(stage), points)
        return self._at_probes[stage]

    def at_places(self, count: int) -> tuple[Array, Array]:
        """Where a search starts, with `count` places along a line, and the magnitudes there."""
        points = self._exact.places(count)
        return points, self._given(self._exact.at_places(count), points)
