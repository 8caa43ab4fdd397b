"""A user's function of one size and one random stream, as an `eignet.Method`."""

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
            # Or a method that draws from NumPy's or PyTorch's global generator would give the
            # same network for every seed.
            with self._sources.seeded(str(rng.bit_generator.state)):
                network = self._build(size, copy.deepcopy(rng))
            if not isinstance(network, eignet.Network):
                raise TypeError(f"`network` must return an eignet.Network, not {network!r:.60}")
            yield eignet.Approximant(network)
