"""Tabulated periodic activations."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.compiling import compiled

_NODES = np.cos(np.pi * (np.arange(6) + 0.5) / 6) / 2 + 0.5
_PIECES = 512


class PeriodicTable:
    """A 2π-periodic function as piecewise polynomials."""

    def __init__(self, profile: Callable[[Array], Array]) -> None:
        t = (np.arange(_PIECES)[:, None] + _NODES) * (2 * np.pi / _PIECES)
        values = profile(t.ravel()).reshape(-1, 6)
        self.pieces = np.ascontiguousarray(np.linalg.solve(np.vander(_NODES), values.T).T)

    def __call__(self, t: ArrayLike) -> Array:
        one = np.ones((1, 1))
        return periodic_sum([self], one, 0 * one, one[0], np.reshape(t, (-1, 1))).reshape(
            np.shape(t)
        )


def periodic_sum(
    tables: Sequence[PeriodicTable],
    modes: ArrayLike,
    shifts: ArrayLike,
    weights: ArrayLike,
    x: ArrayLike,
) -> Array:
    """Σ_j w_j Π_i tables[i](Σ_{c ≡ i mod q} modes[j,c]·x[c] − shifts[j,i])."""
    k, y, w, x = (np.ascontiguousarray(a, dtype=float) for a in (modes, shifts, weights, x))
    return _sum(np.stack([table.pieces for table in tables]), k, y, w, x)


@compiled
def _sum(tables: Array, modes: Array, shifts: Array, w: Array, x: Array) -> Array:
    out = np.zeros(len(x))
    for p in range(len(x)):
        for j in range(len(w)):
            term = w[j]
            for i in range(len(tables)):
                t = -shifts[j, i]
                for c in range(i, x.shape[1], len(tables)):
                    t += modes[j, c] * x[p, c]
                t *= _PIECES / (2 * np.pi)
                piece, s = int(np.floor(t)) % _PIECES, t - np.floor(t)
                value = 0.0
                for k in range(6):
                    value = value * s + tables[i, piece, k]
                term *= value
            out[p] += term
    return out
