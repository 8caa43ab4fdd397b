"""The sum over every pair: a matrix product with the activation and the weights fused in.

A tile of `WIDTH` points lies across the lanes, a coordinate to a row, and meets four centres at a
time. The centres are read where they are, and no point's sum depends on the other points.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from eignet.arrays import Array
from eignet.summation.compiling import inlined, kernel
from eignet.summation.lanes import WIDTH, Lanes, aligned, full, load, splat, store

Activation = Callable[[Lanes, Array], Lanes]
"""An inlined function of lanes and of a table of its own making."""

Pairing = Callable[[Lanes, Lanes], Lanes]
"""An inlined function of a point's and a centre's coordinate, to be summed over coordinates."""

# A pass takes this many floats of points, and of centres, so that both stay in the second cache.
_POINT_FLOATS = 2**15
_CENTER_FLOATS = 2**14


@inlined
def product(x: Lanes, y: Lanes) -> Lanes:
    """Pair for the inner product."""
    return x * y


@inlined
def squared_difference(x: Lanes, y: Lanes) -> Lanes:
    """Pair for the squared distance, which stays accurate between close points."""
    difference = x - y
    return difference * difference


def sum_pairs(
    pairing: Pairing, activation: Activation, table: Array, centers: Array, weights: Array, x: Array
) -> Array:
    """Return Σ_j weights[j] activation(Σ_c pairing(x[c], centers[j, c])), of shape (n, k)."""
    add = _all_tiles(tile_adder(pairing, activation))
    block = _CENTER_FLOATS // (centers.shape[1] + weights.shape[1]) // 4 * 4 + 4
    return over_tiles(
        lambda tiles, sums: add(tiles, centers, weights, block, table, sums), x, weights.shape[1]
    )


def over_tiles(add: Callable[[Array, Array], None], x: Array, k: int) -> Array:
    """Have `add` fill tiles of sums (tiles·k, WIDTH) from tiles of points (tiles·d, WIDTH)."""
    n, d = x.shape
    out = np.empty((n, k))
    step = (_POINT_FLOATS // (WIDTH * (d + k)) + 1) * WIDTH
    for start in range(0, n, step):
        points = x[start : start + step]
        count = -(-len(points) // WIDTH)
        # The last tile is filled with repeats, since zeros would take the slow path of a power.
        points = np.take(points, np.arange(count * WIDTH), axis=0, mode="clip")
        tiles, sums = aligned(count * d, WIDTH), aligned(count * k, WIDTH)
        tiles.reshape(count, d, WIDTH)[:] = points.reshape(count, WIDTH, d).mT
        add(tiles, sums)
        out[start : start + step] = sums.reshape(count, k, WIDTH).mT.reshape(count * WIDTH, k)[
            : n - start
        ]
    return out


@inlined
def row_at(order: Any, place: int) -> Any:
    """Return order[place], or the place itself if `order` is None."""
    return np.uint64(place if order is None else order[np.uint64(place)])


@cache
def tile_adder(pairing: Pairing, activation: Activation) -> Callable[..., None]:
    """Return the inlined function that adds some centres' terms to one tile's sums."""

    @inlined
    def add_tile(
        x: Array, row: int, column: int,
        y: Array, w: Array, order: Any, start: int, stop: int,
        table: Array, sums: Array, sums_row: int,
    ) -> None:  # fmt: skip
        """The tile starts at x[row, column] and its sums at sums[sums_row, 0].

        The centres are order[start:stop], or range(start, stop) if `order` is None.
        """
        while start + 4 <= stop:
            j0, j1 = row_at(order, start), row_at(order, start + 1)
            j2, j3 = row_at(order, start + 2), row_at(order, start + 3)
            t0 = t1 = t2 = t3 = full(-0.0)
            for c in range(y.shape[1]):
                coordinate = load(x, row + c, column)
                t0 += pairing(coordinate, splat(y, j0, c))
                t1 += pairing(coordinate, splat(y, j1, c))
                t2 += pairing(coordinate, splat(y, j2, c))
                t3 += pairing(coordinate, splat(y, j3, c))
            t0, t1 = activation(t0, table), activation(t1, table)
            t2, t3 = activation(t2, table), activation(t3, table)
            for c in range(w.shape[1]):
                terms = t0 * splat(w, j0, c) + t1 * splat(w, j1, c)
                terms = terms + t2 * splat(w, j2, c) + t3 * splat(w, j3, c)
                store(sums, sums_row + c, 0, load(sums, sums_row + c, 0) + terms)
            start += 4
        while start < stop:
            j, t0 = row_at(order, start), full(-0.0)
            for c in range(y.shape[1]):
                t0 += pairing(load(x, row + c, column), splat(y, j, c))
            t0 = activation(t0, table)
            for c in range(w.shape[1]):
                store(sums, sums_row + c, 0, load(sums, sums_row + c, 0) + t0 * splat(w, j, c))
            start += 1

    return add_tile


@cache
def _all_tiles(add_tile: Callable[..., None]) -> Callable[..., None]:
    @kernel
    def add_all(x: Array, y: Array, w: Array, block: int, table: Array, sums: Array) -> None:
        d, k = y.shape[1], w.shape[1]
        for start in range(0, len(y), block):
            stop = start + block if start + block < len(y) else len(y)
            for tile in range(len(x) // d):
                add_tile(x, tile * d, 0, y, w, None, start, stop, table, sums, tile * k)

    return add_all
