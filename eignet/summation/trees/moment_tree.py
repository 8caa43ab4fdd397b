"""Sum powers down a tree of boxes: by moments away from a point's kink, and by pairs along it.

The points travel together. Each box splits the list that its parent hands it into those that take
its moments and those that go on, so every step works on full lanes and reads a centre only once.
"""

import threading
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from eignet.arrays import Array, Indices
from eignet.summation.activations import Power
from eignet.summation.blocks import sum_in_blocks
from eignet.summation.compiling import hot_loop, inlined
from eignet.summation.lanes import WIDTH, aligned, first_lanes, full, load, magnitude, splat, store
from eignet.summation.shuffles import append
from eignet.summation.tiles import Activation, product, tile_adder
from eignet.summation.trees.cells import Cells, leaf_ranges, send_for, sort_into_cells
from eignet.summation.trees.moments import (
    Series,
    box_moments,
    fill_monomials,
    separation,
    series_of,
    sum_series,
)

# By dimension, the numbers of centres and of points from which the tree was measured to win.
# A search asks for 256 points again and again, which repays a tree that one such call would not.
_WHOLE_FROM = {
    2: (2**9, 192),
    3: (2**11, 256),
    4: (2**13, 256),
    5: (2**16, 512),
    6: (2**19, 1024),
}
_FRACTIONAL_FROM = {2: (2**9, 128), 3: (2**13, 256)}
# Beyond this power the series is long, and its terms cancel.
_HIGHEST_POWER = 6
_LEAF_CENTERS = 100
_MOMENT_BYTES = 64e6
# A box with no more centres than this is cheaper to sum than to split.
_FEW = 24
# A pass takes this many points, and a step of it this many centres.
_POINTS = 2**15
_CENTERS = 256
# Threads share out the boxes, and the points only when each keeps enough to fill its lanes.
_BLOCK_POINTS = 4096
_SECONDS_A_PAIR, _SECONDS_A_TERM = 2e-10, 1e-10


def tree_pays(power: Power, centers: int, d: int, points: int) -> bool:
    """Tell whether building a tree and using it once beats the sum over every pair."""
    least = (_WHOLE_FROM if power.whole else _FRACTIONAL_FROM).get(d)
    if least is None or power.exponent > _HIGHEST_POWER or (d > 4 and power.exponent > 3):
        return False
    return least[0] <= centers < 2**32 and least[1] <= points


class MomentTree:
    """The boxes of a set of centres, with their moments."""

    def __init__(self, centers: Array, weights: Array, power: Power) -> None:
        count, d = centers.shape
        self._power, self._series = power, series_of(power, d - 1)
        box_bytes = 8 * weights.shape[1] * self._series.sets * len(self._series.factors)
        leaves = min(count / _LEAF_CENTERS, _MOMENT_BYTES / (2 * box_bytes))
        depth = int(np.log2(max(leaves / d, 1)))
        self._cells = sort_into_cells(centers, weights, depth, folded=True)
        self._moments = box_moments(power, self._cells, self._series)

    def __call__(self, x: Array) -> Array:
        """Return the sums (n, k) at the points (n, d)."""
        cells, power, series = self._cells, self._power, self._series
        (n, d), k, levels = x.shape, cells.weights.shape[1], len(cells.radii)
        descend, kept = _descent(power.activation), threading.local()

        def block(points: Array, leaves: slice) -> Array:
            step = -(-len(points) // -(-len(points) // _POINTS))
            # Rows an odd number of cache lines long do not compete for places in the cache.
            columns = (step // WIDTH + 2) * WIDTH + 8
            if not hasattr(kept, "lists") or kept.lists.shape[1] < columns:
                kept.lists = aligned((levels + 2) * (d + 1), columns)
            lists, lengths = kept.lists, np.zeros(levels + 1, np.int64)
            scratch = [aligned(rows, WIDTH) for rows in (d, len(series.rows), k)]
            out = np.zeros((len(points), k))
            for start in range(0, len(points), step):
                lengths[0] = count = min(step, len(points) - start)
                lists[:d, :count] = points[start : start + count].T
                lists[d, :count] = np.arange(start, start + count)
                descend(
                    power.table, separation(power), cells, series, self._moments,
                    leaves.start, leaves.stop, lists, lengths, *scratch, out,
                )  # fmt: skip
            return out

        # A kink meets the leaves along a hyperplane, and passes about as many boxes by.
        leaves = len(cells.starts) - 1
        met = min(separation(power) * d * (leaves / d) ** (1 - 1 / (d - 1)), leaves)
        seconds = n * met * len(cells.order) / leaves * _SECONDS_A_PAIR
        seconds += n * (met + levels) * self._moments.shape[1] * _SECONDS_A_TERM
        parts = partial(leaf_ranges, cells)
        return sum_in_blocks(block, parts, x, seconds=seconds, least_points=_BLOCK_POINTS)


@inlined
def _hand_back(sums: Array, lists: Array, row: int, column: int, length: int, out: Array) -> None:
    """Add a tile's sums to the points whose numbers stand in lists[row, column : length]."""
    for c in range(len(sums)):
        for lane in range(min(WIDTH, length - column)):
            out[np.uint64(np.int64(lists[row, np.uint64(column + lane)])), c] += sums[c, lane]


@cache
def _descent(activation: Activation) -> Callable[..., None]:
    add_tile = tile_adder(product, activation)

    @hot_loop
    def descend(
        table: Array, apart: float,
        cells: Cells, series: Series, moments: Array,
        first_leaf: int, end_leaf: int, lists: Array, lengths: Indices,
        xi: Array, monomials: Array, sums: Array, out: Array,
    ) -> None:  # fmt: skip
        """A list is d rows of coordinates and one of numbers. Level l reads the l-th list.

        The last list is for the points that take a box's moments. Only the boxes that start within
        the given leaves are summed; those above them just hand their points down.
        """
        y, w = cells.centers, cells.weights
        d, k, depth = y.shape[1], w.shape[1], len(cells.radii) - 1
        far = len(lists) - (d + 1)
        for face in range(d):
            box, level = 1, 0
            while box > 0:
                given, near = level * (d + 1), (level + 1) * (d + 1)
                leaf = (face - 1 << depth) + (box << depth - level)
                next_leaf = leaf + (1 << depth - level)
                start, stop = cells.starts[leaf], cells.starts[next_leaf]
                if next_leaf <= first_leaf or leaf >= end_leaf:
                    stop = start
                owned = leaf >= first_leaf

                near_end = far_end = column = 0
                while column < lengths[level] and start < stop:
                    t, reach = load(lists, given + face, column), full(0.0)
                    for c in range(d - 1):
                        coordinate = load(lists, given + c + (c >= face), column)
                        t += coordinate * splat(cells.middles, box, c)
                        reach += magnitude(coordinate) * splat(cells.radii, level, c)
                    listed = first_lanes(lengths[level] - column)
                    passes = listed & (magnitude(t) > apart * reach)
                    ends = near_end, far_end
                    for c in range(d + 1):
                        value = load(lists, given + c, column)
                        near_end = append(lists, near + c, ends[0], value, listed ^ passes)
                        # The series needs the lead coordinate only within t.
                        far_end = append(lists, far + c, ends[1], t if c == face else value, passes)
                    column += WIDTH

                for column in range(0, far_end if owned else 0, WIDTH):
                    t = load(lists, far + face, column)
                    for c in range(d - 1):
                        coordinate = load(lists, far + c + (c >= face), column)
                        store(xi, c, 0, coordinate * splat(cells.radii, level, c) / t)
                    fill_monomials(series, xi, monomials)
                    row, first = (face << depth + 1) + box, load(xi, 0, 0)
                    for side in range(series.sets):
                        scale = activation((1 - 2 * side) * t, table)
                        for c in range(k):
                            offset = (side * k + c) * len(series.factors)
                            value = scale * sum_series(
                                series, first, monomials, moments, row, offset
                            )
                            store(sums, c, 0, value + load(sums, c, 0) if side else value)
                    _hand_back(sums, lists, far + d, column, far_end, out)

                if near_end > 0 and level < depth and stop - start > _FEW:
                    box, level = 2 * box, level + 1
                    lengths[level] = near_end
                    continue

                while owned and near_end > 0 and start < stop:
                    end = min(start + _CENTERS, stop)
                    send_for(cells, start, end)
                    for column in range(0, near_end, WIDTH):
                        for c in range(k):
                            store(sums, c, 0, 0.0)
                        add_tile(lists, near, column, y, w, cells.order, start, end, table, sums, 0)
                        _hand_back(sums, lists, near + d, column, near_end, out)
                    start = end

                while box & 1:
                    box, level = box >> 1, level - 1
                box += box > 0

    return descend
