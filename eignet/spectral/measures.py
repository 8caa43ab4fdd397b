"""Signed measures that neurons are drawn from."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from eignet.arrays import Array, Indices

Draw = Callable[[Indices, np.random.Generator], tuple[Array, Array]]
"""For each of some parts, in rising order, a random point of it and the sign there."""

_CHUNK = 1 << 16


class SignedMeasure(Protocol):
    """A signed measure ν."""

    @property
    def variation(self) -> float:
        """The total variation V."""

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Independent points from |ν|/V, and the sign of ν at each."""


class Mixture:
    """Σ_i masses[i] ν_i, where each part ν_i has total variation 1."""

    def __init__(self, masses: Array, draw_parts: Draw) -> None:
        self._masses = masses
        self._draw_parts = draw_parts
        self.variation = float(np.abs(masses).sum())

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Independent points from |ν|/V, and the sign of ν at each."""
        # Points come out grouped by part, in chunks, so that no temporary is as large as they.
        chances = np.abs(self._masses) if self.variation else np.ones(len(self._masses))
        ends = rng.multinomial(count, chances / chances.sum()).cumsum()
        points, signs = np.empty((0, 0)), np.empty(count)
        for start in range(0, count, _CHUNK):
            stop = min(start + _CHUNK, count)
            taken = np.diff(np.clip(ends, start, stop), prepend=start)
            parts = np.repeat(np.arange(len(ends)), taken)
            drawn, inner_signs = self._draw_parts(parts, rng)
            if start == 0:
                points = np.empty((count, drawn.shape[1]))
            points[start:stop] = drawn
            signs[start:stop] = inner_signs * np.sign(self._masses[parts])
        return points, signs


class Carried:
    """A measure moved to another space by a map of its points."""

    def __init__(self, measure: SignedMeasure, chart: Callable[[Array], Array]) -> None:
        self._measure = measure
        self._chart = chart
        self.variation = measure.variation

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Independent points from |ν|/V, and the sign of ν at each."""
        points, signs = self._measure.draw(count, rng)
        return self._chart(points), signs


def grid_measure(density: Array, chart: Callable[[Array], Array]) -> Mixture:
    """A density that is constant on each cell of a grid on the unit cube, carried by `chart`."""
    shape = density.shape

    def draw(cells: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
        corners = np.stack(np.unravel_index(cells, shape), axis=1)
        return chart((corners + rng.random(corners.shape)) / shape), np.ones(len(cells))

    return Mixture(density.ravel() / density.size, draw)


def cells_per_turn(bandwidth: float, dim: int, *, fine: bool) -> int:
    """How many cells go round a circle in a `grid_measure` for a polynomial.

    Cells of width h damp the frequency k by (kh)²/24. A fine grid keeps that under 0.2% of the
    highest frequencies, which the filter has all but removed, and near 1e-5 or less for the
    lowest. A coarse one is enough for the total variation. No grid passes 2^23 cells.
    """
    least = (2 ** (19 / dim), 32 * bandwidth) if fine else (2 ** (11 / dim), 12 * bandwidth)
    return 2 * int(min(max(least), 2 ** (23 / dim)) / 2)


def draw_phases(count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Angles with the density |cos|/4, and the sign of the cosine at each."""
    far = rng.integers(2, size=count)
    return np.arcsin(rng.uniform(-1, 1, count)) + np.pi * far, 1.0 - 2 * far
