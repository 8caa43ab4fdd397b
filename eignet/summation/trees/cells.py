"""Sort centres by direction into boxes on the faces of a cube.

A centre y belongs to the face of its largest coordinate, its *lead*, and there has the position
z = (the other q coordinates) / lead in [−1, 1]^q. Each face is halved `depth` times, across each
axis in turn. Its boxes are numbered as a heap: 1 is the face, and box b has the halves 2b, 2b + 1.
Opposite centres share a box if the cube is *folded*, which doubles the density. Otherwise the faces
with a negative lead follow those with a positive one.
"""

from functools import lru_cache
from itertools import accumulate, pairwise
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
from eignet.summation.threads import map_all, share_count, slices, thread_count
from eignet.summation.tiles import transpose

# Sorted copies are faster to read, and are kept up to this size.
_COPY_BYTES = 150e6
_PART = 2**17
_AHEAD = 96
_SECONDS_A_CENTER = 4e-9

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
    """Sort in linear time. The sort is stable, so it may be cut to suit the number of threads."""
    count, d = centers.shape
    middles, radii, key_bits = boxes(d - 1, depth)
    leaves = (d if folded else 2 * d) << depth
    scattered = centers.nbytes + weights.nbytes > _COPY_BYTES
    shares = slices(count, min(share_count(count * _SECONDS_A_CENTER), thread_count()))
    order = np.empty(count, np.uint32)
    copies = [] if scattered else [np.empty(centers.shape), np.empty(weights.shape)]

    def parts_of(share: slice) -> list[slice]:
        return [slice(i, min(i + _PART, share.stop)) for i in range(share.start, share.stop, _PART)]

    def leaves_of(part: slice) -> Rows:
        found = np.empty(part.stop - part.start, np.uint32)
        _find_leaves(
            centers[part], depth, leaves - (d << depth), key_bits, aligned(d, WIDTH), found
        )
        return found

    def tally(share: slice) -> Indices:
        tallies = np.zeros(leaves, np.int64)
        for part in parts_of(share):
            order[part] = found = leaves_of(part)
            _take_places(found, tallies)
        return tallies

    def place(index: int) -> None:
        for part in parts_of(shares[index]):
            # Finding each leaf twice spares an array as long as the order, which is being filled.
            places = leaves_of(part) if scattered else order[part]
            _take_places(places, free[index])
            numbers = np.arange(part.start, part.stop, dtype=np.uint32)
            if scattered:
                order[places] = numbers
            else:
                _move(centers[part], places, copies[0])
                _move(weights[part], places, copies[1])
                order[part] = numbers

    tallies = map_all(tally, shares)
    starts = np.zeros(leaves + 1, np.int64)
    np.cumsum(sum(tallies), out=starts[1:])
    # In each leaf, a share's centres follow those of the earlier shares.
    free = list(accumulate(tallies[:-1], initial=starts[:-1].copy()))
    map_all(place, range(len(shares)))
    for copy in copies:
        copy.flags.writeable = False
    y, w = copies or (centers, weights)
    return Cells(middles, radii, y, w, order, scattered, starts)


def leaf_ranges(cells: Cells, count: int) -> list[slice]:
    """Cut the leaves into at most `count` ranges, with about equal numbers of centres."""
    leaves = len(cells.starts) - 1
    if count == 1:
        return [slice(0, leaves)]
    cuts = np.searchsorted(cells.starts, np.arange(1, count) * len(cells.order) // count)
    return [slice(*ends) for ends in pairwise(sorted({0, *cuts.tolist(), leaves}))]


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
    # For each axis, a table from equal steps of [−1, 1] to their bits in a box's number.
    finest = -(-depth // q)
    steps = np.arange(1 << finest)
    key_bits = np.zeros((q, len(steps)), np.int64)
    for level in range(depth):
        axis = level % q
        children = middles[2 << level : 4 << level]
        children[:] = middles[1 << level : 2 << level].repeat(2, axis=0)
        children[0::2, axis] -= radii[level + 1, axis]
        children[1::2, axis] += radii[level + 1, axis]
        key_bits[axis] |= (steps >> (finest - 1 - level // q) & 1) << (depth - 1 - level)
    return middles, radii, key_bits.astype(float)


@hot_loop
def _find_leaves(
    y: Array, depth: int, opposite: int, key_bits: Array, tile: Array, leaves: Rows
) -> None:
    """A negative lead adds `opposite` to the leaf's number."""
    d, steps = y.shape[1], key_bits.shape[1]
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
            position = (other / lead + 1.0) * (steps / 2)
            # The comparisons also catch the NaN of a centre at the origin.
            position = where(position > 0.5, position, 0.5)
            position = where(position < steps - 0.5, position, steps - 0.5)
            key += gather(key_bits, c, to_bits((position - 0.5) + ROUNDER) & (steps - 1))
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


@hot_loop
def _move(rows: Array, places: Rows, moved: Array) -> None:
    for j in range(len(rows)):
        prefetch(moved, places[np.uint64(min(j + _AHEAD, len(rows) - 1))], rows.shape[1] - 1)
        place, c = places[j], np.uint64(0)
        while c < rows.shape[1]:
            moved[place, c] = rows[j, c]
            c += np.uint64(1)
