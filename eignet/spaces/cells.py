"""A space cut into cells of known measure, which can be made finer where a function is large."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from eignet.arrays import Array, Function, Indices
from eignet.rule import Rule
from eignet.spaces.base import Space
from eignet.spaces.box import Box
from eignet.spaces.sphere import Sphere
from eignet.spaces.torus import Torus

_THINNEST = 2.0**-40  # No cell gets thinner, and no probe comes nearer to a face.
_MOST_HALVINGS = 64


class Chart(NamedTuple):
    """A map from (0, 1)^dim to a space, which carries the uniform measure to the space's."""

    dim: int
    to_space: Function
    has_faces: bool = False


def chart_of(space: Space) -> Chart | None:
    """The chart of a box, a torus or a sphere. Other spaces have none."""
    if isinstance(space, Box):
        return Chart(space.dim, lambda u: space.low + space.width * u, has_faces=True)
    if isinstance(space, Torus):
        return Chart(space.dim, lambda u: 2 * np.pi * u)
    if not isinstance(space, Sphere):
        return None
    if space.dim <= 2:
        return Chart(space.dim, _by_longitude_and_height)
    # The direction of a Gaussian vector costs an axis more, but is far quicker than angles.
    return Chart(space.dim + 1, lambda u: space.settle(special.ndtri(u)))


def _by_longitude_and_height(u: Array) -> Array:
    """Points of S¹, or of S², where by Archimedes' theorem the height is uniform."""
    angles, heights = 2 * np.pi * u[:, :1], 2 * u[:, 1:] - 1
    radii = np.sqrt(1 - (heights**2).sum(axis=1, keepdims=True))
    return np.hstack([heights, radii * np.cos(angles), radii * np.sin(angles)])


@dataclass(frozen=True)
class Cells:
    """Boxes that tile a chart's cube, given by their lowest `corners` and `widths` (n, dim)."""

    chart: Chart
    corners: Array
    widths: Array

    @classmethod
    def whole(cls, chart: Chart) -> Cells:
        """One cell, which is the chart's whole cube."""
        return cls(chart, np.zeros((1, chart.dim)), np.ones((1, chart.dim)))

    def __len__(self) -> int:
        return len(self.corners)

    @property
    def volumes(self) -> Array:
        """The measure of each cell."""
        return np.asarray(self.widths.prod(axis=1))

    def rule(self, rng: np.random.Generator) -> Rule:
        """One random point in each cell, in random order, weighted by the cell's measure."""
        order = rng.permutation(len(self))
        return Rule(self.chart.to_space(self._draw(rng)[order]), self.volumes[order])

    def evenly_split(self, count: int) -> Cells:
        """These cells, each halved until its measure is under 2/`count`."""
        cells = self
        while (large := cells.volumes * count >= 2).any():
            cells = cells._select(~large)._join(cells._select(large)._halves())
        return cells

    def split_under(
        self, density: Function, share: float, most: int, rng: np.random.Generator
    ) -> tuple[Cells, Array]:
        """Cells of which none seems to hold more than this `share` of the integral of `density`.

        There are at most `most`. Also gives the density at one random point of each. A cell is
        judged by the largest value seen in it, so a peak that one point has hit is followed down.
        """
        cells = self
        values, peaks, places = cells._probe(density, rng)
        for _ in range(_MOST_HALVINGS):
            volumes = cells.volumes
            loads = volumes * peaks
            heavy = np.flatnonzero(loads > share * (volumes @ values))
            heavy = heavy[cells.widths[heavy].max(axis=1) > _THINNEST]
            heavy = heavy[np.argsort(-loads[heavy])][: max(most - len(cells), 0)]
            if len(heavy) == 0:
                break
            halves, parents = cells._select(heavy)._halves(), np.tile(heavy, 2)
            new_values, new_peaks, new_places = halves._probe(density, rng)
            inherits = halves._contain(places[parents]) & (peaks[parents] > new_peaks)
            new_peaks[inherits] = peaks[parents[inherits]]
            new_places[inherits] = places[parents[inherits]]
            light = np.delete(np.arange(len(cells)), heavy)
            cells = cells._select(light)._join(halves)
            values, peaks = np.append(values[light], new_values), np.append(peaks[light], new_peaks)
            places = np.vstack([places[light], new_places])
        return cells, values

    def _probe(self, density: Function, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """For each cell: the density at a random point, the largest seen, and where that is.

        A cell that lies close against the faces of a box is also tried on them, where layers and
        spikes sit.
        """
        places = self._draw(rng)
        touches = ((self.corners == 0) | (self.corners + self.widths == 1)) & (self.widths <= 1 / 4)
        outer = np.flatnonzero(touches.any(axis=1) & self.chart.has_faces)
        on_edge = np.where(touches, np.rint(places), places)[outer]
        on_edge = np.clip(on_edge, _THINNEST, 1 - _THINNEST)
        found = density(self.chart.to_space(np.vstack([places, on_edge])))
        values, edge_values = found[: len(self)], found[len(self) :]
        peaks, higher = values.copy(), edge_values > values[outer]
        peaks[outer[higher]], places[outer[higher]] = edge_values[higher], on_edge[higher]
        return values, peaks, places

    def _draw(self, rng: np.random.Generator) -> Array:
        return self.corners + self.widths * rng.random(self.widths.shape)

    def _contain(self, places: Array) -> Array:
        """Whether each cell holds the place in its row."""
        inside = (self.corners <= places) & (places <= self.corners + self.widths)
        return np.asarray(inside.all(axis=1))

    def _halves(self) -> Cells:
        """Each cell cut across its longest side: first all lower halves, then all upper ones."""
        longest = np.arange(self.chart.dim) == self.widths.argmax(axis=1)[:, None]
        steps = longest * self.widths / 2
        corners = np.vstack([self.corners, self.corners + steps])
        return Cells(self.chart, corners, np.tile(self.widths - steps, (2, 1)))

    def _select(self, which: Indices | NDArray[np.bool_]) -> Cells:
        return Cells(self.chart, self.corners[which], self.widths[which])

    def _join(self, other: Cells) -> Cells:
        corners = np.vstack([self.corners, other.corners])
        return Cells(self.chart, corners, np.vstack([self.widths, other.widths]))
