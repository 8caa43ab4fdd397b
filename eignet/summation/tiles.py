"""The sum over every pair: a matrix product with the activation and the weights fused in.

A tile of `WIDTH` points lies across the lanes, a coordinate to a row, and meets four centres at a
time. The centres are read where they are. When the points are too few to fill the lanes, the
centres lie across them instead.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from eignet.arrays import Array
from eignet.summation.blocks import sum_in_blocks
from eignet.summation.compiling import hot_loop, inlined
from eignet.summation.lanes import (
    WIDTH,
    Lanes,
    aligned,
    first_lanes,
    full,
    load,
    prefetch,
    splat,
    store,
    where,
)
from eignet.summation.threads import slices

Activation = Callable[[Lanes, Array], Lanes]
"""An inlined function of lanes and of a table of its own making."""

Pairing = Callable[[Lanes, Lanes], Lanes]
"""An inlined function of a point's and a centre's coordinate, to be summed over coordinates."""

# A pass takes this many floats of points, and of centres, so that both stay in the second cache.
_POINT_FLOATS = 2**15
_CENTER_FLOATS = 2**14
_FEW_POINTS = WIDTH // 4
# With this many points, a thread spends little of its time on fetching centres.
_BLOCK_POINTS = 256
_SECONDS_A_COORDINATE = 2e-11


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
    d, k = centers.shape[1], weights.shape[1]
    # These are looked up here, since two threads could each make and compile their own.
    add_lanes, add = (
        _across_centers(pairing, activation),
        _all_tiles(tile_adder(pairing, activation)),
    )
    step = _CENTER_FLOATS // (d + k) // 4 * 4 + 4

    def block(points: Array, part: slice) -> Array:
        y, w = centers[part], weights[part]
        if len(points) > _FEW_POINTS:
            return over_tiles(lambda tiles, sums: add(tiles, y, w, step, table, sums), points, k)
        sums = aligned(len(points) * k, WIDTH)
        add_lanes(points, y, w, table, aligned(d + k, WIDTH), sums)
        return np.asarray(sums.sum(axis=1).reshape(len(points), k))

    # Even against very few of the others, a point or a centre must be read and laid out.
    pairs = (len(x) + _FEW_POINTS) * (len(centers) + WIDTH)
    # An activation that needs a table costs as much as a dozen coordinates.
    seconds = pairs * (d + k + 12 * (table.size > 1)) * _SECONDS_A_COORDINATE
    parts = partial(slices, len(centers), multiple=WIDTH)
    return sum_in_blocks(block, parts, x, seconds=seconds, least_points=_BLOCK_POINTS)


def over_tiles(add: Callable[[Array, Array], None], x: Array, k: int) -> Array:
    """Have `add` fill tiles of sums (tiles·k, WIDTH) from tiles of points (tiles·d, WIDTH)."""
    n, d = x.shape
    needed = -(-n // WIDTH)
    step = min(_POINT_FLOATS // (WIDTH * (d + k)), needed) + 1
    tiles, sums = aligned(step * d, WIDTH), aligned(needed * k, WIDTH)
    for first in range(0, needed, step):
        count = min(step, needed - first)
        _lay_out(x[first * WIDTH : (first + count) * WIDTH], tiles)
        add(tiles[: count * d], sums[first * k : (first + count) * k])
    return sums.reshape(needed, k, WIDTH).mT.reshape(needed * WIDTH, k)[:n]


@inlined
def _row(order: Any, place: int) -> Any:
    return np.uint64(place if order is None else order[np.uint64(place)])


@inlined
def transpose(rows: Array, order: Any, start: int, count: int, tile: Array, first: int) -> None:
    """Lay `count` rows, from order[start] on, across the lanes of tile[first:].

    An `order` of None leaves the rows in theirs. Spare lanes repeat the last row, since zeros
    would take the slow path of a power.
    """
    for c in range(rows.shape[1]):
        if order is None:
            # Reading down columns defeats the processor's own look-ahead.
            for line in range(0, WIDTH, 8):
                prefetch(rows, start + WIDTH, c * WIDTH + line)
        if count < WIDTH:
            store(tile, first + c, 0, splat(rows, _row(order, start + count - 1), c))
        for lane in range(count):
            tile[np.uint64(first + c), lane] = rows[_row(order, start + lane), c]


@hot_loop
def _lay_out(x: Array, tiles: Array) -> None:
    for start in range(0, len(x), WIDTH):
        transpose(x, None, start, min(WIDTH, len(x) - start), tiles, start // WIDTH * x.shape[1])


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
            j0, j1 = _row(order, start), _row(order, start + 1)
            j2, j3 = _row(order, start + 2), _row(order, start + 3)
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
            j, t0 = _row(order, start), full(-0.0)
            for c in range(y.shape[1]):
                t0 += pairing(load(x, row + c, column), splat(y, j, c))
            t0 = activation(t0, table)
            for c in range(w.shape[1]):
                store(sums, sums_row + c, 0, load(sums, sums_row + c, 0) + t0 * splat(w, j, c))
            start += 1

    return add_tile


@cache
def _all_tiles(add_tile: Callable[..., None]) -> Callable[..., None]:
    @hot_loop
    def add_all(x: Array, y: Array, w: Array, block: int, table: Array, sums: Array) -> None:
        d, k = y.shape[1], w.shape[1]
        for start in range(0, len(y), block):
            stop = start + block if start + block < len(y) else len(y)
            for tile in range(len(x) // d):
                add_tile(x, tile * d, 0, y, w, None, start, stop, table, sums, tile * k)

    return add_all


@cache
def _across_centers(pairing: Pairing, activation: Activation) -> Callable[..., None]:
    @hot_loop
    def add_lanes(x: Array, y: Array, w: Array, table: Array, tile: Array, sums: Array) -> None:
        d, k = y.shape[1], w.shape[1]
        for start in range(0, len(y), WIDTH):
            count = min(WIDTH, len(y) - start)
            transpose(y, None, start, count, tile, 0)
            transpose(w, None, start, count, tile, d)
            for i in range(len(x)):
                t = full(-0.0)
                for c in range(d):
                    t += pairing(splat(x, i, c), load(tile, c, 0))
                t = where(first_lanes(count), activation(t, table), 0.0)
                for c in range(k):
                    store(sums, i * k + c, 0, load(sums, i * k + c, 0) + t * load(tile, d + c, 0))

    return add_lanes
