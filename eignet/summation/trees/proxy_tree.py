"""Sum a zonal kernel on S¹ or S²: by pairs near each point, and by boxes' grids further off."""

from collections.abc import Callable
from functools import cache, partial
from itertools import takewhile

import numpy as np

from eignet.arrays import Array, Indices
from eignet.summation.blocks import sum_in_blocks
from eignet.summation.compiling import hot_loop
from eignet.summation.inputs import matrix
from eignet.summation.lanes import WIDTH, aligned, store
from eignet.summation.tiles import Activation, squared_difference, tile_adder, transpose
from eignet.summation.trees.cells import Cells, Rows, leaf_ranges, sort_into_cells
from eignet.summation.trees.proxies import Grids, ZonalProfile, grids_of, node_count, node_weights

# By dimension: the fewest centres for which the tree was measured to win, the fewest that the
# smallest boxes should hold on average, and the most levels.
_SIZES = {2: (2**9, 32, 12), 3: (12000, 280, 4)}
# Threads share out the boxes, and the points only when each keeps enough to fill its lanes.
_BLOCK_POINTS = 4096
_SECONDS_A_PAIR = 4e-10


def node_counts(profile: ZonalProfile, centers: int, d: int) -> tuple[int, ...]:
    """Return the nodes a side at each level, or nothing if a tree would not pay or be accurate."""
    if d not in _SIZES or not _SIZES[d][0] <= centers < 2**32:
        return ()
    _, leaf, most = _SIZES[d]
    levels = min(int(np.log2(centers / (2 * d * leaf)) / (d - 1)), most)
    counts = (node_count(profile, d - 1, level) for level in range(1, levels + 1))
    return tuple(takewhile(bool, counts))


class ProxyTree:
    """The boxes of a set of centres, with their grids' weights."""

    def __init__(
        self,
        centers: Array,
        weights: Array,
        counts: tuple[int, ...],
        activation: Activation,
        table: Array,
    ) -> None:
        q = centers.shape[1] - 1
        self._activation, self._table, self._levels = activation, table, len(counts)
        self._cells = sort_into_cells(centers, weights, q * len(counts), folded=False)
        self._grids = grids_of(q, counts)
        self._weights = matrix(node_weights(self._cells, counts), "weights")
        self._order = np.arange(len(self._weights), dtype=np.uint32)

    def __call__(self, x: Array) -> Array:
        """Return the sums (n, k) at the unit points (n, d)."""
        (n, d), k, cells = x.shape, self._weights.shape[1], self._cells
        descend = _descent(self._activation)

        def block(points: Array, leaves: slice) -> Array:
            lists = np.empty((self._levels + 2, len(points)), np.uint32)
            lengths = np.zeros(self._levels + 1, np.int64)
            lists[0], lengths[0] = np.arange(len(points)), len(points)
            out = np.zeros((len(points), k))
            descend(
                points, self._table, cells, self._grids, self._weights, self._order,
                leaves.start, leaves.stop, lists, lengths, aligned(d + k, WIDTH), out,
            )  # fmt: skip
            return out

        # A point meets the centres of a few leaves, and some grids at each level.
        leaves, nodes = len(cells.starts) - 1, self._grids.starts[1]
        pairs = 3 ** (d - 1) * (len(cells.order) / leaves + 2 * self._levels * nodes)
        seconds = float(n * pairs * _SECONDS_A_PAIR)
        parts = partial(leaf_ranges, cells)
        return sum_in_blocks(block, parts, x, seconds=seconds, least_points=_BLOCK_POINTS)


@cache
def _descent(activation: Activation) -> Callable[..., None]:
    add_tile = tile_adder(squared_difference, activation)

    @hot_loop
    def add_to_listed(
        x: Array, listed: Rows, length: int,
        y: Array, w: Array, order: Rows, start: int, stop: int,
        table: Array, tile: Array, out: Array,
    ) -> None:  # fmt: skip
        d, k = x.shape[1], w.shape[1]
        for first in range(0, length, WIDTH):
            count = min(WIDTH, length - first)
            transpose(x, listed, first, count, tile, 0)
            for c in range(k):
                store(tile, d + c, 0, 0.0)
            add_tile(tile, 0, 0, y, w, order, start, stop, table, tile, d)
            for c in range(k):
                for lane in range(count):
                    out[listed[first + lane], c] += tile[d + c, lane]

    @hot_loop
    def descend(
        x: Array, table: Array, cells: Cells, grids: Grids, weights: Array, order: Rows,
        first_leaf: int, end_leaf: int, lists: Rows, lengths: Indices, tile: Array, out: Array,
    ) -> None:  # fmt: skip
        """lists[l] holds the points near the current box of level l, and lists[-1] the far ones.

        Only the boxes that start within the given leaves are summed.
        """
        d, levels, leaves = x.shape[1], len(lengths) - 1, len(cells.starts) - 1
        for leaf in range(first_leaf, end_leaf):
            above = 0
            for level in range(1, levels + 1):
                shift = (d - 1) * (levels - level)
                box, above = above + (leaf >> shift), above + (leaves >> shift)
                # A box is visited when its first leaf is. An earlier box only makes its list.
                owned = leaf & (1 << shift) - 1 == 0
                if not owned and leaf > first_leaf:
                    continue
                empty = owned and cells.starts[leaf] == cells.starts[leaf + (1 << shift)]
                near = far = 0
                for place in range(0 if empty else lengths[level - 1]):
                    i, square = lists[level - 1, place], 0.0
                    for c in range(d):
                        square += (x[i, c] - grids.middles[box, c]) ** 2
                    lists[level, near] = lists[-1, far] = i
                    near += square < grids.reaches[box]
                    far += square >= grids.reaches[box]
                lengths[level], far = near, far if owned else 0
                start, stop = grids.starts[box], grids.starts[box + 1]
                add_to_listed(
                    x, lists[-1], far, grids.nodes, weights, order, start, stop, table, tile, out
                )
            y, w = cells.centers, cells.weights
            start, stop = cells.starts[leaf], cells.starts[leaf + 1]
            add_to_listed(
                x, lists[levels], lengths[levels], y, w, cells.order, start, stop, table, tile, out
            )

    return descend
