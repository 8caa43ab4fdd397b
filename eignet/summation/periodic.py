"""Translation networks on tori, from tables of their activations."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.compiling import inlined, kernel
from eignet.summation.inputs import matrix, weight_columns
from eignet.summation.lanes import ROUNDER, Lanes, aligned, full, load, splat, store, to_bits
from eignet.summation.pieces import Profile, evaluate, interpolate
from eignet.summation.shuffles import ROW
from eignet.summation.tiles import over_tiles

_PIECES = 512
_PIECES_PER_RADIAN = _PIECES / (2 * np.pi)
_BLOCK = 2048


class PeriodicTable:
    """A vectorised 2π-periodic `profile` as 512 polynomials, with knots at the multiples of π/2.

    Between those, harmonics up to the eighth are matched to 1e-12.
    """

    def __init__(self, profile: Profile) -> None:
        self.pieces = interpolate(profile, np.linspace(0, 2 * np.pi, _PIECES + 1), 1.0)

    def __call__(self, t: ArrayLike) -> Array:
        """Evaluate the table at angles of any shape."""
        t = np.asarray(t)
        return periodic_sum([self], [[1.0]], [[0.0]], [1.0], t.reshape(-1, 1)).reshape(t.shape)


def periodic_sum(
    tables: Sequence[PeriodicTable],
    modes: ArrayLike,
    shifts: ArrayLike,
    weights: ArrayLike,
    x: ArrayLike,
) -> Array:
    """Return Σ_j w_j Π_i tables[i](Σ_{c ≡ i mod q} modes[j, c]·x[c] − shifts[j, i]).

    There are q tables, modes (M, Q), shifts (M, q), weights (M,) and points x (n, Q).
    """
    k = matrix(modes, "modes")
    y = matrix(shifts, "shifts", len(k), len(tables))
    w = matrix(weight_columns(weights, len(k)), "weights", columns=1)
    pieces = aligned(len(tables) * _PIECES, ROW)
    np.concatenate([table.pieces for table in tables], out=pieces)
    points = matrix(x, "x", columns=k.shape[1])
    return over_tiles(lambda tiles, sums: _add(tiles, k, y, w, pieces, sums), points, 1)[:, 0]


@inlined
def _look_up(angle: Lanes, pieces: Array, table: int) -> Lanes:
    position = angle * _PIECES_PER_RADIAN
    rounded = (position - 0.5) + ROUNDER
    index = to_bits(rounded) & (_PIECES - 1) | table * _PIECES
    return evaluate(pieces, index, position - (rounded - ROUNDER))


@kernel
def _add(x: Array, modes: Array, shifts: Array, w: Array, pieces: Array, sums: Array) -> None:
    d, q = modes.shape[1], shifts.shape[1]
    for start in range(0, len(w), _BLOCK):
        for tile in range(len(sums)):
            partial = full(0.0)
            for j in range(start, min(start + _BLOCK, len(w))):
                term = splat(w, j, 0)
                for i in range(q):
                    angle, c = 0.0 - splat(shifts, j, i), i
                    while c < d:
                        angle += load(x, tile * d + c, 0) * splat(modes, j, c)
                        c += q
                    term *= _look_up(angle, pieces, i)
                partial += term
            store(sums, tile, 0, load(sums, tile, 0) + partial)
