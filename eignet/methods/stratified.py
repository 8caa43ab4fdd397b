"""Stratified sampling that is exact for local polynomials: the idea behind Theorem 4.1."""

import itertools
import math
from functools import reduce

import numpy as np
from scipy import sparse

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.methods.cubature import Cubature
from eignet.series.base import Series
from eignet.spaces.sphere import lengths
from eignet.targets.base import Target

Face = tuple[int, int]
"""The axis that is constant on it, and its value there."""

_MOST_EVALUATIONS = 1 << 31
_SLAB = 1 << 19
_AT_END = {-1: slice(0, 1), 1: slice(-1, None)}  # The nodes at each end of an axis.


def _grid(*axes: Array) -> Array:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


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
        self._latest: tuple[int, dict[Face, Array]] | None = None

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

    def _lagrange(self, t: Array) -> Array:
        """The nodes' Lagrange basis (len(t), nodes) at positions t within a cell."""
        to_monomials = np.linalg.inv(np.vander(2 * self._nodes - 1))
        return np.vander(2 * t - 1, len(self._nodes)) @ to_monomials

    def _integrals(self, density: Function, steps: int) -> Array:
        """The integral of each node's piecewise Lagrange function against a density on a face."""
        t, w = np.polynomial.legendre.leggauss(self._gauss_points)
        t, cells = (t + 1) / 2, np.arange(steps)
        axis = ((cells[:, None] + t) * (2 / steps) - 1).ravel()
        local = (self._lagrange(t) * w[:, None] / steps).T
        node, point, cell = np.indices((*local.shape, steps))
        where = (cell * max(self._degree, 1) + node).ravel(), (cell * len(t) + point).ravel()
        gather = sparse.csr_array((local[node, point].ravel(), where))
        slabs = []
        for first in np.array_split(axis, min(len(axis), 1 + len(axis) ** self.q // _SLAB)):
            values = density(_grid(first, *[axis] * (self.q - 1)))
            for _ in range(self.q - 1):  # Each pass sums the last axis and puts it first.
                values = gather @ values.reshape(-1, len(axis)).T
            slabs.append(values.reshape(-1, len(first)))
        return np.asarray(gather @ np.hstack(slabs).T).reshape((gather.shape[0],) * self.q)

    def _density_on(self, face: Face, on_sphere: Function) -> Function:
        """D(z/|z|) |z|^(−r−q−1) / ω_q, against which G_r(x·z) is integrated over the face."""
        q = self.q
        area = 2 * math.pi ** ((q + 1) / 2) / math.gamma((q + 1) / 2)

        def density(z: Array) -> Array:
            corners = np.insert(z, *face, axis=1)
            radius = lengths(corners)
            return np.asarray(
                on_sphere(corners / radius[:, None]) * radius ** (-self._r - q - 1) / area
            )

        return density

    def _subtract_interpolants(
        self, fixed: Array, within: Array, masses: Array, steps: int
    ) -> None:
        """Take from the nodes' weights what each cell's random point, `within` it, adds to them."""
        bases, stride = [self._lagrange(t) for t in within.T], max(self._degree, 1)
        for node in itertools.product(range(len(self._nodes)), repeat=self.q):
            share = reduce(np.multiply, (b[:, n] for b, n in zip(bases, node, strict=True)), masses)
            where = tuple(slice(n, n + stride * steps, stride) for n in node)
            fixed[where] -= share.reshape((steps,) * self.q)

    def discretise(
        self, polynomial: Series, size: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        q, steps, on_sphere = self.q, self.steps(size), self.kernel.density(polynomial)
        faces = list(itertools.product(reversed(range(q + 1)), (-1, 1)))
        if self._latest is None or self._latest[0] != steps:
            densities = {face: self._density_on(face, on_sphere) for face in faces}
            self._latest = steps, {face: self._integrals(densities[face], steps) for face in faces}
        fixed = {face: integrals.copy() for face, integrals in self._latest[1].items()}
        starts = np.arange(float(steps))
        along = np.unique(starts[:, None] + self._nodes) * (2 / steps) - 1
        cells = _grid(*[starts] * q)
        points, weights = np.empty((self.neurons(steps), q + 1)), np.empty(self.neurons(steps))
        filled = 0
        for face in faces:
            within = rng.random(cells.shape)
            drawn = (cells + within) * (2 / steps) - 1
            masses = self._density_on(face, on_sphere)(drawn) * (2 / steps) ** q
            self._subtract_interpolants(fixed[face], within, masses, steps)
            trimmed = face[0] if self._degree else 0
            kept = _hand_over_edges(fixed, face, trimmed)
            nodes = _grid(*[along[1:-1]] * trimmed, *[along] * (q - trimmed))
            part = slice(filled, filled + len(nodes) + len(drawn))
            corners, others = points[part], np.delete(np.arange(q + 1), face[0])
            corners[:, face[0]] = face[1]
            corners[: len(nodes), others], corners[len(nodes) :, others] = nodes, drawn
            del within, drawn, nodes  # At the largest sizes, each is tens of megabytes.
            radius = lengths(corners)
            corners /= radius[:, None]
            weights[part] = np.append(kept, masses) * radius**self._r
            filled = part.stop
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
