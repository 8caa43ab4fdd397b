"""Holding a user's method to what the built-in ones promise."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator

import numpy as np

import eignet
from sweeps.experiments.base import Sources

Build = Callable[[int, np.random.Generator], eignet.Network]


class OneAtATime(eignet.Method):
    """Calls `build` afresh for each size, so no network depends on the other sizes of the grid."""

    def __init__(
        self, kernel: eignet.Kernel, target: eignet.Target, build: Build, sources: Sources
    ) -> None:
        super().__init__(kernel, target)
        self._build, self._sources = build, sources

    def approximants(
        self, sizes: list[int], rng: np.random.Generator
    ) -> Iterator[eignet.Approximant]:
        for size in sizes:
            _seed_from(rng, self._sources)
            network = self._build(size, copy.deepcopy(rng))
            if not isinstance(network, eignet.Network):
                raise TypeError(f"`network` must return an eignet.Network, not {network!r:.60}")
            yield eignet.Approximant(network)


def checked_approximants(
    method: eignet.Method, sizes: list[int], rng: np.random.Generator, sources: Sources
) -> Iterator[eignet.Approximant]:
    """What a user's method builds for each size. Raises if it is no network of that size."""
    _seed_from(rng, sources)
    given = method.build_each(sizes, rng)
    built_in_turn = iter([given] if isinstance(given, eignet.Approximant) else given)
    for size in sizes:
        if not isinstance(built := next(built_in_turn, None), eignet.Approximant):
            raise TypeError("`approximants` must yield an eignet.Approximant for each size")
        if len(built.network) > size:
            raise ValueError(f"the network has {len(built.network):,} neurons, more than M")
        yield built


def _seed_from(rng: np.random.Generator, sources: Sources) -> None:
    """Or a method that draws from a global generator would give every seed the same network."""
    sources.seed_generators(str(rng.bit_generator.state))
