"""Sort centres by direction into boxes on the faces of a cube.

A centre y belongs to the face of its largest coordinate, its *lead*, and there has the position
z = (the other q coordinates) / lead in [−1, 1]^q. Each face is halved `depth` times, across each
axis in turn. Its boxes are numbered as a heap: 1 is the face, and box b has the halves 2b, 2b + 1.
Opposite centres share a box if the cube is *folded*, which doubles the density. Otherwise the faces
with a negative lead follow those with a positive one.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array, Indices
from eignet.summation.compiling import hot_loop, inlined
from eignet.summation.lanes import (
    ROUNDER,
    WIDTH,
    Lanes,
    aligned,
    first_lanes,
    full,
    load,
    magnitude,
    prefetch,
    splat,
    store,
    to_bits,
    where,
)
from eignet.summation.shuffles import gather
from eignet.summation.tiles import transpose

# Sorted copies are faster to read, and are kept up to this size.
_COPY_BYTES = 150e6
_PART = 2**17
_AHEAD = 96

Rows = NDArray[np.uint32]


class Cells(NamedTuple):
    """The boxes, and the centres in each."""

    middles: Array
    """The middle (q,) of each box of a face."""
    radii: Array
    """The half-widths (q,) of the boxes at each level."""
    centers: Array
    weights: Array
    order: Rows
    """The rows of `centers` and `weights`, by face and then by box."""
    scattered: bool
    """Whether the rows were left where they were, rather than copied in that order."""
    starts: Indices
    """Where each smallest box starts in `order`, and at last its length."""


def sort_into_cells(centers: Array, weights: Array, depth: int, *, folded: bool) -> Cells:
    """Sort in linear time."""
    count, d = centers.shape
    middles, radii, key_bits = boxes(d - 1, depth)
    leaves, tile = (d if folded else 2 * d) << depth, aligned(d, WIDTH)

    def leaves_of(part: Array) -> Rows:
        found = np.empty(len(part), np.uint32)
        _find_leaves(part, depth, leaves - (d << depth), key_bits, tile, found)
        return found

    tallies = np.zeros(leaves + 1, np.int64)
    if scattered := centers.nbytes + weights.nbytes > _COPY_BYTES:
        # Finding each leaf twice spares an array as long as the order.
        parts = np.array_split(centers, count // _PART + 1)
        for part in parts:
            _take_places(leaves_of(part), tallies[1:])
        starts, order, first = tallies.cumsum(), np.empty(count, np.uint32), 0
        free = starts.copy()
        for part in parts:
            places = leaves_of(part)
            _take_places(places, free)
            order[places] = np.arange(first, first := first + len(part), dtype=np.uint32)
    else:
        places = leaves_of(centers)
        _take_places(places.copy(), tallies[1:])
        starts = tallies.cumsum()
        _take_places(places, starts.copy())
        centers, weights = _moved(centers, places), _moved(weights, places)
        order = np.arange(count, dtype=np.uint32)
    return Cells(middles, radii, centers, weights, order, scattered, starts)


@inlined
def send_for(cells: Cells, start: int, stop: int) -> None:
    """Start fetching the centres and weights of order[start:stop], if they lie far apart."""
    for place in range(start, min(stop, len(cells.order)) if cells.scattered else start):
        j = cells.order[np.uint64(place)]
        prefetch(cells.centers, j, 0)
        prefetch(cells.centers, j, cells.centers.shape[1] - 1)
        prefetch(cells.weights, j, 0)


@inlined
def lay_out_positions(cells: Cells, leaf: int, start: int, tile: Array) -> tuple[Lanes, Lanes]:
    """Lay a leaf's centres, from a place in the order on, across the lanes.

    The first q rows take the positions in the leaf, scaled to [−1, 1], and the rows from d on
    the weights. Returns the leads, and the lanes that hold a centre other than the origin.
    """
    d, depth = cells.centers.shape[1], len(cells.radii) - 1
    face, box = (leaf >> depth) % d, (1 << depth) + (leaf & (1 << depth) - 1)
    count = min(WIDTH, cells.starts[leaf + 1] - start)
    send_for(cells, start + WIDTH, start + WIDTH + count)
    transpose(cells.centers, cells.order, start, count, tile, 0)
    transpose(cells.weights, cells.order, start, count, tile, d)
    lead = load(tile, face, 0)
    used = first_lanes(count) & (magnitude(lead) > 0.0)
    for c in range(d - 1):
        moved = load(tile, c + (c >= face), 0) / lead - splat(cells.middles, box, c)
        store(tile, c, 0, where(used, moved * (1 / cells.radii[depth, c]), 0.0))
    return lead, used


@lru_cache(maxsize=32)
def boxes(q: int, depth: int) -> tuple[Array, Array, Array]:
    """Return the middles and radii of a face's boxes, and the table that numbers them."""
    radii = 0.5 ** ((np.arange(depth + 1)[:, None] + q - 1 - np.arange(q)) // q)
    middles = np.zeros((2 << depth, q))
    # For each axis, a table from equal slices of [−1, 1] to their bits in a box's number.
    finest = -(-depth // q)
    slices = np.arange(1 << finest)
    key_bits = np.zeros((q, len(slices)), np.int64)
    for level in range(depth):
        axis = level % q
        children = middles[2 << level : 4 << level]
        children[:] = middles[1 << level : 2 << level].repeat(2, axis=0)
        children[0::2, axis] -= radii[level + 1, axis]
        children[1::2, axis] += radii[level + 1, axis]
        key_bits[axis] |= (slices >> (finest - 1 - level // q) & 1) << (depth - 1 - level)
    return middles, radii, key_bits.astype(float)


@hot_loop
def _find_leaves(
    y: Array, depth: int, opposite: int, key_bits: Array, tile: Array, leaves: Rows
) -> None:
    """A negative lead adds `opposite` to the leaf's number."""
    d, slices = y.shape[1], key_bits.shape[1]
    for start in range(0, len(y), WIDTH):
        count = min(WIDTH, len(y) - start)
        transpose(y, None, start, count, tile, 0)
        face, lead = full(0.0), load(tile, 0, 0)
        for c in range(1, d):
            larger = magnitude(load(tile, c, 0)) > magnitude(lead)
            face, lead = where(larger, float(c), face), where(larger, load(tile, c, 0), lead)
        key = face * (1 << depth) + where(lead < 0.0, float(opposite), 0.0)
        for c in range(d - 1):
            other = where(face > c, load(tile, c, 0), load(tile, c + 1, 0))
            position = (other / lead + 1.0) * (slices / 2)
            # The comparisons also catch the NaN of a centre at the origin.
            position = where(position > 0.5, position, 0.5)
            position = where(position < slices - 0.5, position, slices - 0.5)
            key += gather(key_bits, c, to_bits((position - 0.5) + ROUNDER) & (slices - 1))
        store(tile, 0, 0, key)
        for lane in range(count):
            leaves[np.uint64(start + lane)] = tile[0, lane]


@hot_loop
def _take_places(leaves: Rows, free: Indices) -> None:
    """Replace each leaf's number by its next free place. From zeros, this counts the centres."""
    for j in range(len(leaves)):
        leaf = leaves[j]
        leaves[j] = free[leaf]
        free[leaf] += 1


def _moved(rows: Array, places: Rows) -> Array:
    moved = np.empty(rows.shape)
    _move(rows, places, moved)
    moved.flags.writeable = False
    return moved


@hot_loop
def _move(rows: Array, places: Rows, moved: Array) -> None:
    for j in range(len(rows)):
        prefetch(moved, places[np.uint64(min(j + _AHEAD, len(rows) - 1))], rows.shape[1] - 1)
        place, c = places[j], np.uint64(0)
        while c < rows.shape[1]:
            moved[place, c] = rows[j, c]
            c += np.uint64(1)
