"""Stratified sampling that is exact for local polynomials: the idea behind Theorem 4.1."""

import itertools
import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.methods.cubature import Cubature
from eignet.rule import Rule
from eignet.series.base import Series
from eignet.series.ridges import RidgeSeries
from eignet.series.zonal import ZonalSeries
from eignet.targets.base import Target

Face = tuple[int, int]
"""The axis that is constant on it, and its value there."""

_MOST_EVALUATIONS = 1 << 31
_SLAB = 1 << 16
_AT_END = {-1: slice(0, 1), 1: slice(-1, None)}  # The nodes at each end of an axis.


def _slabs(rows: int, points_a_row: int) -> list[slice]:
    """Nearly equal runs of the rows of a grid, few enough points each to stay in the cache."""
    count = min(rows, 1 + rows * points_a_row // _SLAB)
    return [slice(rows * i // count, rows * (i + 1) // count) for i in range(count)]


def _project(face: Face, coordinates: Sequence[Array], out: Array) -> Array:
    """Write to `out` the directions z/|z| of points of a face, and return their lengths |z|.

    The free `coordinates` of z are broadcast against each other.
    """
    radius = np.sqrt(reduce(np.add, map(np.square, coordinates), np.ones(1)))
    directions = out.reshape(*radius.shape, out.shape[1])
    axis, side = face
    whole: list[Array | int] = [*coordinates[:axis], side, *coordinates[axis:]]
    for i, coordinate in enumerate(whole):
        np.divide(coordinate, radius, out=directions[..., i])
    return np.asarray(radius.ravel())


class Stratified(Cubature):
    """Cuts each face of the cube [−1, 1]^(q+1) into k^q cells.

    G_r is homogeneous, so on a face it is a piecewise power of an affine function. In each
    cell, nodes shared with its neighbours integrate the interpolant of degree ⌊r + 1/2⌋ in
    each variable, and one random point integrates the rest without bias. That is the least degree
    at which the cells away from the kink add no factor √log M to the error.
    """

    degrees_a_step = 2.0

    def __init__(self, kernel: Kernel, target: Target) -> None:
        super().__init__(kernel, target)
        if self.kernel.power is None:
            raise InadmissibleError("stratified needs the homogeneous kernel of the relu family")
        self._r = self.kernel.power
        self._degree = degree = math.floor(self._r + 0.5)
        # Chebyshev's extreme points in [0, 1], or for degree 0 the middle.
        self._nodes = (
            (1 - np.cos(np.linspace(0, np.pi, degree + 1))) / 2 if degree else np.array([0.5])
        )
        self._gauss_points = degree + 3
        places, weights = np.polynomial.legendre.leggauss(self._gauss_points)
        self._gauss = Rule((places + 1) / 2, weights)
        self._stride = max(degree, 1)  # From a cell's first node to the next cell's.
        self._latest: tuple[int, dict[Face, list[Array]]] | None = None

    def neurons(self, steps: int) -> int:
        cells = 2 * (self.q + 1) * steps**self.q
        side = self._degree * steps
        return int(
            cells + ((side + 1) ** (self.q + 1) - (side - 1) ** (self.q + 1) if side else cells)
        )

    def check_size(self, size: int) -> None:
        super().check_size(size)
        if 2 * (self.q + 1) * (self.steps(size) * self._gauss_points) ** self.q > _MOST_EVALUATIONS:
            raise InadmissibleError(
                f"the cells' integrals take too long at q = {self.q}: use quadrature"
            )

    def _lagrange(self, t: Array) -> list[Array]:
        """Each node's Lagrange polynomial, at positions t within a cell."""
        factors = [
            [(t - other) / (node - other) for other in self._nodes if other != node]
            for node in self._nodes
        ]
        return [reduce(np.multiply, each) if each else np.ones_like(t) for each in factors]

    def _density(self, on_sphere: Function, directions: Array, radius: Array) -> Array:
        """D(z/|z|) |z|^(−r−q−1) / ω_q, against which G_r(x·z) is integrated over a face."""
        q = self.q
        area = 2 * math.pi ** ((q + 1) / 2) / math.gamma((q + 1) / 2)
        return np.asarray(on_sphere(directions) * radius ** (-self._r - q - 1) / area)

    def _gauss_places(self, cells: slice, steps: int) -> Array:
        """The Gauss points of these cells along an axis, in [−1, 1]."""
        starts = np.arange(cells.start, cells.stop)[:, None]
        return np.asarray((starts + self._gauss.points) * (2 / steps) - 1).ravel()

    def _to_nodes(self, values: Array, steps: int) -> Array:
        """From values (n, Gauss points) along an axis, their integrals (nodes, n) against each
        node's piecewise Lagrange function."""
        local = np.array(self._lagrange(self._gauss.points)) * self._gauss.weights / steps
        by_node = local @ values.reshape(-1, self._gauss_points).T
        cells, stride = values.shape[1] // self._gauss_points, self._stride
        sums = np.zeros((stride * (cells - 1) + len(self._nodes), len(values)))
        for node, shares in enumerate(by_node):
            sums[node::stride][:cells] += shares.reshape(len(values), cells).T
        return sums

    def _integrals(self, on_sphere: Function, face: Face, steps: int, zonal: bool) -> Array:
        """The integral of each node's piecewise Lagrange function against the density on a face.

        A `zonal` density is even along every axis after the first, so half of each is evaluated.
        """
        q, stride, count = self.q, self._stride, steps * self._gauss_points
        evaluated = (count + 1) // 2 if zonal else count
        others = [self._gauss_places(slice(0, steps), steps)[:evaluated] for _ in range(q - 1)]
        integrals = np.zeros((stride * (steps - 1) + len(self._nodes),) * q)
        for cells in _slabs(steps, self._gauss_points * evaluated ** (q - 1)):
            first = self._gauss_places(cells, steps)
            directions = np.empty((len(first) * evaluated ** (q - 1), q + 1))
            radius = _project(face, np.ix_(first, *others), directions)
            values = self._density(on_sphere, directions, radius)
            for _ in others:  # Each pass sums the last axis and puts it first.
                values = values.reshape(-1, evaluated)
                mirrored = values[:, : count - evaluated][:, ::-1]
                values = self._to_nodes(np.hstack([values, mirrored]), steps)
            sums = self._to_nodes(values.reshape(-1, len(first)), steps)
            integrals[stride * cells.start :][: len(sums)] += sums.reshape(-1, *integrals.shape[1:])
        return integrals

    def _integrals_by_face(
        self, on_sphere: Series, faces: list[Face], steps: int
    ) -> dict[Face, list[Array]]:
        """For each face, arrays that add up to its `_integrals`.

        For a function of one coordinate, all faces are alike but the two across that axis.
        """
        if not isinstance(on_sphere, ZonalSeries | RidgeSeries):
            return {face: [self._integrals(on_sphere, face, steps, False)] for face in faces}
        ridges = on_sphere.ridges if isinstance(on_sphere, RidgeSeries) else [on_sphere]
        terms: dict[Face, list[Array]] = {face: [] for face in faces}
        for pole, ridge in enumerate(ridges):
            beside = self._integrals(ridge, (1, 1), steps, True)
            for axis, side in faces:
                if axis == pole:
                    terms[axis, side].append(self._integrals(ridge, (0, side), steps, True))
                else:
                    terms[axis, side].append(np.moveaxis(beside, 0, pole - (pole > axis)))
        return terms

    def _subtract_interpolants(self, fixed: Array, within: Array, masses: Array) -> None:
        """Take from the nodes' weights what each cell's random point, `within` it, adds to them."""
        bases, stride = [self._lagrange(t) for t in within], self._stride
        for node in itertools.product(range(len(self._nodes)), repeat=self.q):
            share = reduce(np.multiply, (b[n] for b, n in zip(bases, node, strict=True)), masses)
            ranges = zip(node, masses.shape, strict=True)
            fixed[tuple(slice(n, n + stride * cells, stride) for n, cells in ranges)] -= share

    def _draw(
        self,
        on_sphere: Function,
        face: Face,
        steps: int,
        fixed: Array,
        out: Rule,
        rng: np.random.Generator,
    ) -> None:
        """Fill `out` with a random neuron for each cell of a face, and correct the `fixed` ones."""
        q = self.q
        starts, cells_a_row = np.arange(float(steps)), steps ** (q - 1)
        for rows in _slabs(steps, cells_a_row):
            cells = np.ix_(starts[rows], *[starts] * (q - 1))
            shape = (rows.stop - rows.start, *[steps] * (q - 1))
            within = np.moveaxis(rng.random((*shape, q)), -1, 0).copy()
            drawn = [(cell + t) * (2 / steps) - 1 for cell, t in zip(cells, within, strict=True)]
            part = slice(rows.start * cells_a_row, rows.stop * cells_a_row)
            radius = _project(face, drawn, out.points[part])
            masses = self._density(on_sphere, out.points[part], radius) * (2 / steps) ** q
            out.weights[part] = masses * radius**self._r
            first_node = rows.start * self._stride
            self._subtract_interpolants(fixed[first_node:], within, masses.reshape(shape))

    def discretise(
        self, polynomial: Series, size: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        q, steps, on_sphere = self.q, self.steps(size), self.kernel.density(polynomial)
        faces = list(itertools.product(reversed(range(q + 1)), (-1, 1)))
        if self._latest is None or self._latest[0] != steps:
            self._latest = steps, self._integrals_by_face(on_sphere, faces, steps)
        fixed = {face: reduce(np.add, terms).copy() for face, terms in self._latest[1].items()}
        along = np.unique(np.arange(float(steps))[:, None] + self._nodes) * (2 / steps) - 1
        points, weights = np.empty((self.neurons(steps), q + 1)), np.empty(self.neurons(steps))
        filled = 0
        for face in faces:
            trimmed = face[0] if self._degree else 0
            axes = [along[1:-1]] * trimmed + [along] * (q - trimmed)
            nodes = slice(filled, filled + math.prod(map(len, axes)))
            drawn = slice(nodes.stop, nodes.stop + steps**q)
            out = Rule(points[drawn], weights[drawn])
            self._draw(on_sphere, face, steps, fixed[face], out, rng)
            kept = _hand_over_edges(fixed, face, trimmed)
            np.power(_project(face, np.ix_(*axes), points[nodes]), self._r, out=weights[nodes])
            weights[nodes] *= kept.ravel()
            filled = drawn.stop
        return points, weights


def _hand_over_edges(fixed: dict[Face, Array], face: Face, count: int) -> Array:
    """Move a face's weights on its edges to the faces of the first `count` axes, which share
    those nodes. Returns the weights that it keeps."""
    axis, side = face
    own = fixed.pop(face)
    for other, end in itertools.product(range(count), (-1, 1)):
        edge = np.moveaxis(own, other, 0)[_AT_END[end]]
        np.moveaxis(fixed[other, end], axis - 1, 0)[_AT_END[side]] += edge
        edge[:] = 0
    return own[(slice(1, -1),) * count]
