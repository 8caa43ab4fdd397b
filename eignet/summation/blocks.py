"""Share a sum among threads, in blocks of some of the points and some of the centres."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from eignet.arrays import Array
from eignet.summation.lanes import WIDTH
from eignet.summation.threads import map_all, piece_count, slices


def sum_in_blocks(
    block: Callable[[Array, slice], Array],
    parts: Callable[[int], list[slice]],
    x: Array,
    *,
    seconds: float,
    least_points: int,
) -> Array:
    """Return the sum over all parts of `block(x, part)`, which has a row for each point.

    `parts(count)` cuts the centres into at most so many parts, and the whole sum takes about
    `seconds` on one core. The points are cut first, while each block keeps `least_points`.
    """
    pieces = piece_count(seconds)
    if pieces == 1:
        return block(x, parts(1)[0])
    groups = 1 << max(min(pieces, len(x) // least_points), 1).bit_length() - 1
    rows, cut = slices(len(x), groups, WIDTH), parts(pieces // groups)
    sums = map_all(lambda piece: block(*piece), [(x[some], part) for some in rows for part in cut])
    totals = [reduce(np.add, sums[i : i + len(cut)]) for i in range(0, len(sums), len(cut))]
    return np.concatenate(totals)
