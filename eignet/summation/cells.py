"""Sort centres by direction into boxes on the faces of a cube.

A centre y belongs to the face of its largest coordinate, its *lead*, and there has the position
z = (the other q coordinates) / lead in [−1, 1]^q. Each face is halved `depth` times, across each
axis in turn. Its boxes are numbered as a heap: 1 is the face, and box b has the halves 2b, 2b + 1.

Faces 0 to q have a positive lead. The opposite faces follow them, unless the cube is *folded*:
then y and −y share a box, which suits an even or odd function and doubles the density.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array, Indices
from eignet.summation.compiling import inlined, kernel
from eignet.summation.lanes import prefetch

# Sorted copies are faster to read, and are kept up to this size.
_COPY_BYTES = 150e6
_AHEAD = 32


class Cells(NamedTuple):
    """The boxes, and the centres in each."""

    middles: Array
    """The middle (q,) of each box of a face."""
    radii: Array
    """The half-widths (q,) of the boxes at each level."""
    centers: Array
    weights: Array
    order: NDArray[np.uint32]
    """The rows of `centers` and `weights`, by face and then by box."""
    starts: Indices
    """Where each smallest box starts in `order`, and at last its length."""


def sort_into_cells(centers: Array, weights: Array, faces: int, depth: int) -> Cells:
    """Sort in linear time. The cube is folded if there are as many faces as coordinates."""
    count, d = centers.shape
    middles, radii, key_bits = _boxes(d - 1, depth)
    places = np.empty(count, np.uint32)
    starts = np.zeros((faces << depth) + 2, np.int64)
    _find_places(centers, faces, depth, key_bits, places, starts)
    order = np.arange(count, dtype=np.uint32)
    if centers.nbytes + weights.nbytes <= _COPY_BYTES:
        centers, weights = _moved(centers, places), _moved(weights, places)
    else:
        _invert(places, order)
    return Cells(middles, radii, centers, weights, order, starts[:-1])


@inlined
def send_for(cells: Cells, start: int, stop: int) -> None:
    """Start fetching the centres and weights of order[start:stop], which may lie far apart."""
    for place in range(start, min(stop, len(cells.order))):
        j = cells.order[np.uint64(place)]
        prefetch(cells.centers, j, 0)
        prefetch(cells.centers, j, cells.centers.shape[1] - 1)
        prefetch(cells.weights, j, 0)


@lru_cache(maxsize=32)
def _boxes(q: int, depth: int) -> tuple[Array, Array, Indices]:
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
    return middles, radii, key_bits


@kernel
def _find_places(
    y: Array, faces: int, depth: int, key_bits: Indices,
    places: NDArray[np.uint32], starts: Indices,
) -> None:  # fmt: skip
    d, slices = y.shape[1], key_bits.shape[1]
    for j in range(len(y)):
        # Arithmetic stands in for branches, which random centres would defeat.
        axis, largest = 0, abs(y[j, 0])
        for c in range(1, d):
            axis += (c - axis) * (abs(y[j, c]) > largest)
            largest = max(largest, abs(y[j, c]))
        opposite = (faces > d) & (y[j, axis] < 0)
        lead = y[j, axis] * (1 - 2 * opposite) + (largest == 0)
        key = (axis + d * opposite) << depth
        for c in range(d - 1):
            position = (y[j, c + (c >= axis)] / lead + 1) * (slices / 2)
            key += key_bits[c, min(int(position), slices - 1)]
        places[j] = key
        starts[key + 2] += 1
    for key in range(2, len(starts)):
        starts[key] += starts[key - 1]
    for j in range(len(y)):
        key = places[j] + 1
        places[j] = starts[key]
        starts[key] += 1


def _moved(rows: Array, places: NDArray[np.uint32]) -> Array:
    moved = np.empty(rows.shape)
    _move(rows, places, moved)
    moved.flags.writeable = False
    return moved


@kernel
def _move(rows: Array, places: NDArray[np.uint32], moved: Array) -> None:
    for j in range(len(rows)):
        prefetch(moved, places[min(j + _AHEAD, len(rows) - 1)], rows.shape[1] - 1)
        for c in range(rows.shape[1]):
            moved[places[j], c] = rows[j, c]


@kernel
def _invert(places: NDArray[np.uint32], order: NDArray[np.uint32]) -> None:
    for j in range(len(places)):
        order[places[j]] = j
