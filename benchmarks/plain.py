"""A ReLU^r network in cache-blocked NumPy: the baseline of several benchmarks."""

import numpy as np

from eignet.arrays import Array

BLOCKS = [
    (32, 512),
    (64, 256),
    (128, 512),
    (256, 256),
    (512, 128),
    (16, 4096),
    (512, 512),
    (1, 2**17),
]
"""Shapes (points, neurons) of a block. A benchmark uses whichever is fastest."""


def blocked_network(
    r: float, centers: Array, weights: Array, x: Array, block: tuple[int, int] = (128, 512)
) -> Array:
    """Return Σ_j w_j G_r(x·y_j), working in place on one block at a time."""
    rows, columns = block
    out = np.zeros(len(x))
    buffer, zeros = np.empty(rows * columns), np.zeros(rows * columns)
    for j in range(0, len(centers), columns):
        y, w = centers[j : j + columns].T, weights[j : j + columns]
        y = np.ascontiguousarray(y) if len(x) > rows else y
        for i in range(0, len(x), rows):
            points = x[i : i + rows]
            flat = buffer[: len(points) * len(w)]
            t = np.matmul(points, y, out=flat.reshape(len(points), len(w)))
            if r % 1 == 0:
                # NumPy vectorises the maximum of two arrays better than that with a scalar.
                np.maximum(flat, zeros[: len(flat)], out=flat)
                if r > 1:
                    flat **= r
            else:
                with np.errstate(divide="ignore"):
                    np.log(np.abs(flat, out=flat), out=flat)
                flat *= r
                np.exp(flat, out=flat)
            out[i : i + rows] += t @ w
    return out
