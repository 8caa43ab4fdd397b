"""Signed measures that neurons are drawn from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from eignet.arrays import Array, Indices

Draw = Callable[[Indices, np.random.Generator], tuple[Array, Array]]
"""For each of some components, in rising order, a random point of it and the sign there."""

CHUNK = 1 << 16
"""Points are drawn so many at a time, so that no temporary is large. Streams depend on it."""


class SignedMeasure(ABC):
    """A signed measure ν."""

    variation: float
    """The total variation V."""

    @abstractmethod
    def chunks(self, count: int, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """What `draw` gives, `CHUNK` points at a time."""

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Independent points from |ν|/V, and the sign of ν at each."""
        return gathered(self.chunks(count, rng), count)


def gathered(chunks: Iterator[tuple[Array, Array]], count: int) -> tuple[Array, Array]:
    """The next chunks of points and of numbers, end to end, until there are `count` of each."""
    points, numbers, filled = np.empty((0, 0)), np.empty(count), 0
    while filled < count:
        some_points, some_numbers = next(chunks)
        if len(some_numbers) == count:
            return some_points, some_numbers
        if not filled:
            points = np.empty((count, some_points.shape[1]))
        rows = slice(filled, filled + len(some_numbers))
        points[rows], numbers[rows], filled = some_points, some_numbers, rows.stop
    return points, numbers


class Mixture(SignedMeasure):
    """Σ_i masses[i] ν_i, where each component ν_i has total variation 1."""

    def __init__(self, masses: Array, draw_components: Draw) -> None:
        self._masses = masses
        self._draw_components = draw_components
        self.variation = float(np.abs(masses).sum())

    def chunks(self, count: int, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """The points come out grouped by component."""
        chances = np.abs(self._masses) if self.variation else np.ones(len(self._masses))
        ends = rng.multinomial(count, chances / chances.sum()).cumsum()
        for start in range(0, count, CHUNK):
            stop = min(start + CHUNK, count)
            first, last = np.searchsorted(ends, [start, stop - 1], side="right")
            taken = np.diff(np.minimum(ends[first : last + 1], stop), prepend=start)
            points, signs = self._draw_components(np.repeat(np.arange(first, last + 1), taken), rng)
            yield points, signs * np.repeat(np.sign(self._masses[first : last + 1]), taken)


class Carried(SignedMeasure):
    """A measure moved to another space by a map of its points."""

    def __init__(self, measure: SignedMeasure, chart: Callable[[Array], Array]) -> None:
        self._measure = measure
        self._chart = chart
        self.variation = measure.variation

    def chunks(self, count: int, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        return ((self._chart(points), signs) for points, signs in self._measure.chunks(count, rng))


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
