"""The orthogonal projection of a target on a growing set of atoms.

An *atom* is a neuron as a vector: its values at the training points, or its coefficients.
"""

import copy

import numpy as np
from scipy import linalg

from eignet.arrays import Array
from eignet.kernels.base import Vectors

_INDEPENDENT = 1e-6  # An atom must leave the span by this share of a typical atom's norm,
_FINELY_INDEPENDENT = 1e-10  # or in a fine projection, by this share of its own.
_CANCELLED = 1e-14  # A difference of squares under this share of them is mostly rounding.


class Projection:
    """The residual against the `chosen` centres, and how well each of a `pool` would fit it.

    A `fine` one admits the tiny and nearly dependent atoms that a thin layer needs. Otherwise
    they are left out, which keeps the weights small.
    """

    def __init__(
        self, vectors: Vectors, chosen: list[Array], pool: Array, capacity: int, *, fine: bool
    ) -> None:
        self.vectors, self.chosen, self.pool = vectors, list(chosen), pool
        self._basis = np.empty((capacity, len(vectors.values)))
        self._triangle = np.zeros((capacity, capacity))
        if count := len(chosen):
            basis, triangle = linalg.qr(vectors.atoms(np.array(chosen)).T, mode="economic")
            self._basis[:count], self._triangle[:count, :count] = basis.T, triangle
        self.residual = vectors.values - (self._span @ vectors.values) @ self._span
        self._pool_atoms = vectors.atoms(pool)
        self._pool_squares = _squares(self._pool_atoms)
        self._fine, self._typical_square = fine, float(self._pool_squares.mean())
        self.overlaps, self._outside = self._overlaps_and_outside(self._pool_atoms)

    @property
    def _span(self) -> Array:
        return self._basis[: len(self.chosen)]

    def fork(self) -> "Projection":
        """A copy that can grow on its own."""
        shared = self.vectors, self.pool, self._pool_atoms
        return copy.deepcopy(self, {id(part): part for part in shared})

    def _overlaps_and_outside(self, atoms: Array) -> tuple[Array, Array]:
        squares, inside = _squares(atoms), atoms @ self._span.T
        overlaps, outside = atoms @ self.residual, squares - _squares(inside)
        # Where that difference has cancelled, subtract the vectors instead.
        if self._fine and (close := outside < 100 * _CANCELLED * squares).any():
            rests = atoms[close] - inside[close] @ self._span
            overlaps[close], outside[close] = rests @ self.residual, _squares(rests)
        return overlaps, outside

    def _floor(self, squares: Array) -> Array:
        """The least square outside the span that atoms with these squared norms must have."""
        if self._fine:
            return _FINELY_INDEPENDENT**2 * squares + 1e-40 * self._typical_square
        return np.full_like(squares, _INDEPENDENT**2 * self._typical_square)

    def gains(self, centers: Array | None = None) -> Array:
        """By how much each centre, of the pool by default, would cut the squared residual."""
        if centers is None:  # The pool's running differences cannot be computed anew.
            overlaps, outside = self.overlaps, self._outside
            floor = np.maximum(self._floor(self._pool_squares), _CANCELLED * self._pool_squares)
        else:
            atoms = self.vectors.atoms(centers)
            overlaps, outside = self._overlaps_and_outside(atoms)
            floor = self._floor(_squares(atoms))
        return np.where(outside > floor, overlaps**2 / np.maximum(outside, floor), 0)

    def add(self, center: Array) -> bool:
        """Project on one more atom, unless it is all but in the span already."""
        atom, count = self.vectors.atoms(center[None])[0], len(self.chosen)
        column, floor = np.zeros(count), self._floor(atom @ atom)
        for _ in range(2):  # The second pass restores orthogonality to rounding.
            inside = self._span @ atom
            atom, column = atom - inside @ self._span, column + inside
        if (square := atom @ atom) <= floor / 2:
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
        """The weights of the best network on the first `count` centres."""
        triangle, along = self._triangle[:count, :count], self._basis[:count] @ self.vectors.values
        # Tiny atoms are scaled up, or the solver would take them for rounding.
        norms = np.linalg.norm(triangle, axis=0) if self._fine else 1
        return np.asarray(
            linalg.lstsq(triangle / norms, along, 1e-13, lapack_driver="gelsy")[0] / norms
        )


def _squares(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
