"""The moments through which a box of centres acts on points whose kink passes it by.

In a box with middle m and half-widths h, a centre is y = lead·(1, m + h·u) with u in [−1, 1]^q.
For a point x = (x₀, x'), put t = x₀ + x'·m and ξ = x'·h/t, coordinate by coordinate. If Σ|ξ| < 1,

    Σ_j w_j φ(x·y_j) = φ(t) Σ_j w_j φ(lead_j) (1 + ξ·u_j)^p = φ(t) Σ_a ξ^a moments[a],
    moments[a] = p(p − 1)…(p − |a| + 1)/a! · Σ_j w_j φ(lead_j) u_j^a.

For a whole power p the series ends at degree p. Otherwise it is cut where its terms reach rounding
error, for points with Σ|ξ| < 1/3.

That needs φ(st) = φ(s)φ(t), which holds for an even or odd power. A one-sided power has
φ(st) = φ(s)φ(t) + φ(−s)φ(−t), and so a second set of moments for the negative leads.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import product
from math import comb, factorial, prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array, Indices
from eignet.summation.activations import Power, binomials
from eignet.summation.compiling import hot_loop, inlined
from eignet.summation.lanes import (
    WIDTH,
    Lanes,
    aligned,
    full,
    load,
    splat,
    store,
    total,
    where,
)
from eignet.summation.threads import map_all, share_count
from eignet.summation.tiles import Activation
from eignet.summation.trees.cells import Cells, lay_out_positions, leaf_ranges

_SECONDS_A_CENTER, _SECONDS_A_TERM = 3e-9, 1e-10


class Series(NamedTuple):
    """The exponents a of the series, in rows along which only a[0] varies, rising from 0."""

    sets: int
    """The number of sets of moments for each column of weights."""
    rows: Indices
    """For each row: an earlier row, the axis by which this one is higher, and its length."""
    factors: Array
    """The constant in each moment."""
    merges: Indices
    """For each axis, the pairs (a, b) such that the halves' moment b adds to the parent's a."""
    merge_factors: Array
    """For each such pair, the factors of the lower and the upper half."""


def separation(power: Power) -> float:
    """Return the least |t| / Σ|x'·h| at which the series is used."""
    # The margin leaves every centre that rounding could put on the kink to the plain sum.
    return 1 + 1e-6 if power.whole else 3.0


def degree(power: Power) -> int:
    """Return the degree at which the series ends or is cut."""
    if power.whole:
        return int(power.exponent)
    bounds = np.abs(binomials(power.exponent, 64)) / separation(power) ** np.arange(64)
    return int(np.flatnonzero(bounds > 2e-15)[-1])


@lru_cache(maxsize=32)
def series_of(power: Power, q: int) -> Series:
    """Lay the series out for positions with q coordinates."""
    top = degree(power)
    rests = [a for a in product(range(top + 1), repeat=q - 1) if sum(a) <= top]
    rows = [(0, 0, top + 1)]
    for rest in rests[1:]:
        axis = int(np.flatnonzero(rest)[0])
        rows.append((rests.index(_with(rest, axis, rest[axis] - 1)), axis + 1, top + 1 - sum(rest)))
    exponents = [(first, *rest) for rest in rests for first in range(top + 1 - sum(rest))]
    number = {a: i for i, a in enumerate(exponents)}
    binomial = binomials(power.exponent, top + 1)
    factors = [binomial[sum(a)] * factorial(sum(a)) / prod(map(factorial, a)) for a in exponents]

    def merges(axis: int) -> list[tuple[float, ...]]:
        # Along the axis, the parent's u is (u − 1)/2 in the lower half and (u + 1)/2 in the upper.
        terms: list[tuple[float, ...]] = []
        for i, a in enumerate(exponents):
            for lower in range(a[axis] + 1):
                j = number[_with(a, axis, lower)]
                factor = comb(a[axis], lower) / 2 ** a[axis] * factors[i] / factors[j]
                terms.append((i, j, (-1) ** (a[axis] - lower) * factor, factor))
        return terms

    table = np.array([merges(axis) for axis in range(q)])
    return Series(
        1 if power.mirror else 2,
        np.array(rows),
        np.array(factors),
        table[..., :2].astype(np.int64),
        table[..., 2:].copy(),
    )


def _with(exponents: tuple[int, ...], axis: int, value: int) -> tuple[int, ...]:
    return (*exponents[:axis], value, *exponents[axis + 1 :])


def box_moments(power: Power, cells: Cells, series: Series) -> Array:
    """Return the moments (faces · boxes, sets · k · terms) of every box."""
    d, k = cells.centers.shape[1], cells.weights.shape[1]
    moments = np.zeros((2 * (len(cells.starts) - 1), k * series.sets * len(series.factors)))
    merged, leaf_moments = np.zeros(len(moments), np.bool_), _leaf_moments(power.activation)

    def fill(leaves: slice) -> None:
        scratch = aligned(d + k, WIDTH), aligned(len(series.rows), WIDTH)
        leaf_moments(power.table, cells, series, leaves.start, leaves.stop, *scratch, moments)
        _merge(cells, series, leaves.start, leaves.stop, merged, moments)

    seconds = len(cells.order) * (_SECONDS_A_CENTER + moments.shape[1] * _SECONDS_A_TERM)
    ranges = leaf_ranges(cells, share_count(seconds))
    map_all(fill, ranges)
    if len(ranges) > 1:
        _merge(cells, series, 0, len(cells.starts) - 1, merged, moments)
    return moments


@inlined
def fill_monomials(series: Series, variables: Array, monomials: Array) -> None:
    """Set each row's monomial, without its powers of variables[0]."""
    store(monomials, 0, 0, 1.0)
    for row in range(1, len(series.rows)):
        earlier, axis = series.rows[row, 0], series.rows[row, 1]
        store(monomials, row, 0, load(monomials, earlier, 0) * load(variables, axis, 0))


@inlined
def sum_series(
    series: Series, first: Lanes, monomials: Array, moments: Array, box: int, start: int
) -> Lanes:
    """Return Σ_a ξ^a moments[box, start + a], given ξ[0] and the rows' monomials."""
    value, square = full(0.0), first * first
    for row in range(len(series.rows)):
        # Horner's rule in two chains, since one would leave the multipliers waiting.
        left = length = series.rows[row, 2]
        even = odd = full(0.0)
        if left & 1:
            left -= 1
            even = splat(moments, box, start + left)
        while left > 0:
            left -= 2
            even = even * square + splat(moments, box, start + left)
            odd = odd * square + splat(moments, box, start + left + 1)
        value += (even + first * odd) * load(monomials, row, 0)
        start += length
    return value


@cache
def _leaf_moments(activation: Activation) -> Callable[..., None]:
    @hot_loop
    def leaf_moments(
        table: Array, cells: Cells, series: Series, first_leaf: int, end_leaf: int,
        tile: Array, monomials: Array, moments: Array,
    ) -> None:  # fmt: skip
        d, k = cells.centers.shape[1], cells.weights.shape[1]
        depth, terms = len(cells.radii) - 1, len(series.factors)
        for leaf in range(first_leaf, end_leaf):
            sums = moments[leaf + ((leaf >> depth) + 1 << depth)]
            for start in range(cells.starts[leaf], cells.starts[leaf + 1], WIDTH):
                lead, used = lay_out_positions(cells, leaf, start, tile)
                fill_monomials(series, tile, monomials)
                first = load(tile, 0, 0)
                for side in range(series.sets):
                    scale = where(used, activation((1 - 2 * side) * lead, table), 0.0)
                    for c in range(k):
                        term, offset = 0, (side * k + c) * terms
                        for row in range(len(series.rows)):
                            value = scale * load(tile, d + c, 0) * load(monomials, row, 0)
                            for _ in range(series.rows[row, 2]):
                                sums[offset + term] += series.factors[term] * total(value)
                                value *= first
                                term += 1

    return leaf_moments


@hot_loop
def _merge(
    cells: Cells, series: Series, first_leaf: int, end_leaf: int,
    merged: NDArray[np.bool_], moments: Array,
) -> None:  # fmt: skip
    """Give each box that lies within these leaves the moments of its halves, unless it has them."""
    depth, terms = len(cells.radii) - 1, len(series.factors)
    for face in range(0, len(moments), 2 << depth):
        first, end = max(first_leaf - face // 2, 0), min(end_leaf - face // 2, 1 << depth)
        for level in range(depth - 1, -1, -1):
            axis, size = level % len(series.merges), 1 << depth - level
            for box in range((1 << level) + (first + size - 1) // size, (1 << level) + end // size):
                if merged[face + box]:
                    continue
                merged[face + box] = True
                for column in range(0, moments.shape[1], terms):
                    for i in range(series.merges.shape[1]):
                        a = column + series.merges[axis, i, 0]
                        b = column + series.merges[axis, i, 1]
                        lower = series.merge_factors[axis, i, 0] * moments[face + 2 * box, b]
                        upper = series.merge_factors[axis, i, 1] * moments[face + 2 * box + 1, b]
                        moments[face + box, a] += lower + upper
