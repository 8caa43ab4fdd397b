"""Tabulated zonal kernels."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.compiling import compiled

_NODES = np.cos(np.pi * (np.arange(6) + 0.5) / 6) / 2 + 0.5


class ZonalTable:
    """A profile of u = 1 − x·y as piecewise polynomials on a geometric grid."""

    def __init__(self, profile: Callable[[Array], Array], resolution: int = 64) -> None:
        self._resolution = resolution
        local = 1 + (np.arange(resolution)[:, None] + _NODES) / resolution
        u = 2.0 ** np.arange(-44, 1)[:, None, None] * local
        values = profile(u.ravel()).reshape(-1, 6)
        self._pieces = np.ascontiguousarray(np.linalg.solve(np.vander(_NODES), values.T).T)

    def __call__(self, u: ArrayLike) -> Array:
        u = np.array(u, dtype=float, order="C")
        _apply(self._pieces, self._resolution, u.reshape(-1))
        return u

    def sum(self, centers: ArrayLike, weights: ArrayLike, x: ArrayLike) -> Array:
        y, w, x = (np.ascontiguousarray(a, dtype=float) for a in (centers, weights, x))
        columns = w.reshape(len(w), -1)
        out = np.zeros((len(x), columns.shape[1]))
        _sum(self._pieces, self._resolution, y, columns, x, out)
        return out if w.ndim == 2 else out[:, 0]


@compiled
def _apply(pieces: Array, resolution: int, u: Array) -> None:
    bits = u.view(np.int64)
    for i in range(len(u)):
        u[i] = min(max(u[i], 2.0**-44), 2 - 2.0**-52)
        s = (bits[i] & (2**52 - 1)) * 2.0**-52 * resolution
        piece = ((bits[i] >> 52) - 1023 + 44) * resolution + int(s)
        s -= int(s)
        value = 0.0
        for k in range(6):
            value = value * s + pieces[piece, k]
        u[i] = value


@compiled
def _sum(pieces: Array, resolution: int, y: Array, w: Array, x: Array, out: Array) -> None:
    u = np.empty(len(x))
    for j in range(len(y)):
        for i in range(len(x)):
            u[i] = 0
            for c in range(x.shape[1]):
                u[i] += (x[i, c] - y[j, c]) ** 2 / 2
        _apply(pieces, resolution, u)
        for c in range(w.shape[1]):
            for i in range(len(x)):
                out[i, c] += w[j, c] * u[i]
