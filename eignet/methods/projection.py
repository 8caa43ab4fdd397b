"""The orthogonal projection of a target on a growing set of atoms."""

import copy

import numpy as np
from scipy import linalg

from eignet.arrays import Array
from eignet.kernels.base import Vectors

_INDEPENDENT = 1e-6  # An atom must leave the span by this share of a typical atom's norm.


class Projection:
    """The residual against the `chosen` centres, and how well each of a `pool` would fit it."""

    def __init__(self, vectors: Vectors, chosen: list[Array], pool: Array, capacity: int) -> None:
        self.vectors, self.chosen, self.pool = vectors, list(chosen), pool
        self._basis = np.empty((capacity, len(vectors.values)))
        self._triangle = np.zeros((capacity, capacity))
        if count := len(chosen):
            basis, triangle = linalg.qr(vectors.atoms(np.array(chosen)).T, mode="economic")
            self._basis[:count], self._triangle[:count, :count] = basis.T, triangle
        self.residual = vectors.values - (self._span @ vectors.values) @ self._span
        self._pool_atoms = vectors.atoms(pool)
        self._floor = _INDEPENDENT**2 * _squares(self._pool_atoms).mean()
        self.overlaps, self._outside = self._overlaps_and_outside(self._pool_atoms)

    @property
    def _span(self) -> Array:
        return self._basis[: len(self.chosen)]

    def fork(self) -> "Projection":
        """A copy that can grow on its own."""
        shared = self.vectors, self.pool, self._pool_atoms
        return copy.deepcopy(self, {id(part): part for part in shared})

    def _overlaps_and_outside(self, atoms: Array) -> tuple[Array, Array]:
        return atoms @ self.residual, _squares(atoms) - _squares(atoms @ self._span.T)

    def gains(self, centers: Array | None = None) -> Array:
        """By how much each centre, of the pool by default, would cut the squared residual."""
        overlaps, outside = self.overlaps, self._outside
        if centers is not None:
            overlaps, outside = self._overlaps_and_outside(self.vectors.atoms(centers))
        return np.where(outside > self._floor, overlaps**2 / np.maximum(outside, self._floor), 0)

    def add(self, center: Array) -> bool:
        """Project on one more atom, unless it is all but in the span already."""
        atom, count = self.vectors.atoms(center[None])[0], len(self.chosen)
        column = np.zeros(count)
        for _ in range(2):  # The second pass restores orthogonality to rounding.
            inside = self._span @ atom
            atom, column = atom - inside @ self._span, column + inside
        if (square := atom @ atom) <= self._floor / 2:
            return False
        self._basis[count] = unit = atom / np.sqrt(square)
        self._triangle[: count + 1, count] = np.append(column, np.sqrt(square))
        self.chosen.append(center)
        along, step = self._pool_atoms @ unit, unit @ self.residual
        self.residual -= step * unit
        self.overlaps -= step * along
        self._outside -= along**2
        return True

    def weights(self, count: int) -> Array:
        """Those of the best network on the first `count` centres."""
        triangle, along = self._triangle[:count, :count], self._basis[:count] @ self.vectors.values
        return np.asarray(linalg.lstsq(triangle, along, 1e-13, lapack_driver="gelsy")[0])


def _squares(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
