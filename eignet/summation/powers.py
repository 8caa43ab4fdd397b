"""Sums of powers of inner products."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.compiling import compiled

Sides = Literal["positive", "even", "odd"]


class PowerSum:
    """Σ_j w_j φ(x·y_j)."""

    def __init__(self, centers: ArrayLike, weights: ArrayLike, power: float, sides: Sides) -> None:
        self._centers = np.ascontiguousarray(np.transpose(centers), dtype=float)
        self._weights = np.ascontiguousarray(np.transpose(weights), dtype=float)
        self._power = float(power)
        self._mirror = {"positive": 0.0, "even": 1.0, "odd": -1.0}[sides]

    def __call__(self, x: ArrayLike) -> Array:
        x = np.ascontiguousarray(x, dtype=float)
        weights = np.atleast_2d(self._weights)
        out = np.zeros((len(x), len(weights)))
        _sum(self._centers, weights, self._power, self._mirror, x, out)
        return out if self._weights.ndim == 2 else out[:, 0]


@compiled(fastmath={"reassoc", "contract", "nsz"})
def _sum(y: Array, w: Array, power: float, mirror: float, x: Array, out: Array) -> None:
    t = np.empty(512)
    for start in range(0, y.shape[1], 512):
        m = min(512, y.shape[1] - start)
        for i in range(len(x)):
            t[:] = 0
            for c in range(len(y)):
                row, factor = y[c, start : start + m], x[i, c]
                for j in range(m):
                    t[j] += factor * row[j]
            if power == 1:
                for j in range(m):
                    t[j] = max(t[j], 0) + mirror * max(-t[j], 0)
            elif power == 2:
                for j in range(m):
                    t[j] = max(t[j], 0) ** 2 + mirror * max(-t[j], 0) ** 2
            else:
                for j in range(m):
                    if t[j] != 0:
                        t[j] = abs(t[j]) ** power * (1.0 if t[j] > 0 else mirror)
            for c in range(len(w)):
                row, total = w[c, start : start + m], 0.0
                for j in range(m):
                    total += row[j] * t[j]
                out[i, c] += total
