"""Weighted sums of polynomials over points of a sphere, in one pass."""

from typing import NamedTuple

import numpy as np

from eignet.arrays import Array
from eignet.summation.compiling import hot_loop, inlined
from eignet.summation.inputs import matrix, weight_columns
from eignet.summation.lanes import (
    WIDTH,
    Lanes,
    aligned,
    first_lanes,
    full,
    load,
    magnitude,
    splat,
    store,
    where,
)
from eignet.summation.threads import map_all
from eignet.summation.tiles import transpose

_PIECE = 1 << 14  # Points that one thread takes at a time.


class SphereMoments(NamedTuple):
    """Sums over points y of S^q with weights w. P_k is Gegenbauer's polynomial, with P_k(1) = 1."""

    zonal: Array
    """Σ w P_k(y[i]) in row i and column k."""
    first: Array
    """Σ w y."""
    second: Array
    """Σ w y yᵀ."""


def sphere_moments(points: Array, weights: Array, axes: int, degrees: int) -> SphereMoments | None:
    """The moments about the first `axes` axes, for k < `degrees`.

    None unless the points are unit vectors, to rounding.
    """
    y = matrix(points, "centers")
    w, d = weight_columns(weights, len(y)), y.shape[1]
    k = np.arange(1.0, degrees)
    steps = np.stack([(2 * k + d - 2) / (k + d - 2), k / (k + d - 2)], axis=1)
    triangle = np.tril_indices(d)

    def of_piece(start: int) -> Array:
        sums, piece = aligned(1 + d + len(triangle[0]) + axes * degrees, WIDTH), start + _PIECE
        _add(y[start:piece], w[start:piece], steps, axes, aligned(d + 1, WIDTH), sums)
        return np.asarray(sums.sum(axis=1))

    sums = np.sum(map_all(of_piece, range(0, len(y), _PIECE)), axis=0)
    stray, first, products, zonal = np.split(sums, np.cumsum([1, d, len(triangle[0])]))
    if stray[0] > 1e-14 * np.abs(w).sum():
        return None
    second = np.empty((d, d))
    second[triangle] = second.T[triangle] = products
    return SphereMoments(zonal.reshape(axes, degrees), first, second)


@inlined
def _add_to(sums: Array, row: int, value: Lanes) -> None:
    store(sums, row, 0, load(sums, row, 0) + value)


@hot_loop
def _add(y: Array, w: Array, steps: Array, axes: int, tile: Array, sums: Array) -> None:
    """The rows of `sums` are Σ|w (|y|² − 1)|, then the first, second and zonal moments."""
    d = y.shape[1]
    for start in range(0, len(y), WIDTH):
        count = min(WIDTH, len(y) - start)
        transpose(y, None, start, count, tile, 0)
        transpose(w, None, start, count, tile, d)
        weight, excess, row = where(first_lanes(count), load(tile, d, 0), 0.0), full(-1.0), 1 + d
        for a in range(d):
            coordinate = load(tile, a, 0)
            excess += coordinate * coordinate
            weighted = weight * coordinate
            _add_to(sums, 1 + a, weighted)
            for b in range(a + 1):
                _add_to(sums, row + b, weighted * load(tile, b, 0))
            row += a + 1
        _add_to(sums, 0, magnitude(weight * excess))
        for axis in range(axes):
            t = load(tile, axis, 0)
            before, value = weight, weight * t
            _add_to(sums, row, weight)
            for k in range(len(steps)):
                _add_to(sums, row + 1 + k, value)
                before, value = value, splat(steps, k, 0) * t * value - splat(steps, k, 1) * before
            row += 1 + len(steps)
