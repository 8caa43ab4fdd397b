"""Chebyshev grids whose nodes stand in for a box's centres, towards points far enough away.

Interpolating a kernel over a box in y turns Σ_j w_j G(x, y_j) into a sum over the grid. Boxes are
squares here: level l cuts each face into 2^l slices along every axis.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from eignet.arrays import Array, Indices
from eignet.summation.compiling import hot_loop
from eignet.summation.lanes import WIDTH, aligned, full, load, store, total, where
from eignet.summation.threads import map_all, share_count
from eignet.summation.trees.cells import Cells, boxes, lay_out_positions, leaf_ranges

ZonalProfile = Callable[[Array], Array]
"""A zonal kernel as a function of u = 1 − x·y."""

# A point is far from a box at this many times the box's angular radius from its middle.
_SEPARATION = 2
_TOLERANCE = 1e-11
_NODE_COUNTS = range(4, 25)
_SECONDS_A_TERM = 1e-10


class Grids(NamedTuple):
    """The boxes of levels 1, 2, … in one row, each level in the order of the cells."""

    middles: Array
    reaches: Array
    """The squared chord from a box's middle beyond which a point is far."""
    nodes: Array
    starts: Indices
    """Where each box starts in `nodes`, and at last their number."""


@lru_cache(maxsize=256)
def node_count(profile: ZonalProfile, q: int, level: int) -> int:
    """Return the fewest nodes a side that interpolate the kernel at this level, or 0.

    It is found by trial, on the boxes at the middle, edge and corner of a face.
    """
    half, rng = 0.5**level, np.random.default_rng(0)
    inside = np.r_[_grid(np.array([-1.0, 0.0, 1.0]), q), rng.uniform(-1, 1, (16, q))]
    trials = []
    for middle in _grid(np.array([half, 1 - half]), q):
        center = _lift(middle)
        nearest = _far_angles(middle[None], half)[0]
        angles = np.r_[np.full(32, nearest), np.geomspace(nearest, np.pi, 96)][:, None]
        across = rng.normal(size=(len(angles), q + 1))
        across -= np.outer(across @ center, center)
        x = np.cos(angles) * center + np.sin(angles) * _unit(across)
        trials.append((middle, x, _between(profile, x, _lift(middle + half * inside))))

    def suffices(count: int) -> bool:
        factors = (chebvander(u, count - 1) @ _to_coefficients(count) for u in inside.T)
        basis = reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(a), -1), factors)
        for middle, x, exact in trials:
            values = _between(profile, x, _lift(middle + half * _grid(chebpts1(count), q)))
            if np.abs(values @ basis.T - exact).max() > _TOLERANCE * np.abs(exact).max():
                return False
        return True

    place = bisect_left(_NODE_COUNTS, True, key=suffices)
    return _NODE_COUNTS[place] if place < len(_NODE_COUNTS) else 0


@lru_cache(maxsize=4)
def grids_of(q: int, counts: tuple[int, ...]) -> Grids:
    """Place the grids, with counts[l − 1] nodes a side at level l."""
    middles, reaches, nodes, sizes = [], [], [], [0]
    for level, count in enumerate(counts, 1):
        z, half = boxes(q, q * level)[0][1 << q * level :], 0.5**level
        middles.append(_on_every_face(_lift(z)))
        reaches.append(np.tile(2 - 2 * np.cos(_far_angles(z, half)), 2 * (q + 1)))
        nodes.append(_on_every_face(_lift(z[:, None] + half * _grid(chebpts1(count), q))))
        sizes += [count**q] * len(middles[-1])
    grids = Grids(np.vstack(middles), np.hstack(reaches), np.vstack(nodes), np.cumsum(sizes))
    grids.nodes.flags.writeable = False
    return grids


def node_weights(cells: Cells, counts: tuple[int, ...]) -> Array:
    """Return the weights (nodes, k) that the grids take over from the centres."""
    d, k, top = cells.centers.shape[1], cells.weights.shape[1], max(counts)
    moments = np.zeros((len(cells.starts) - 1, k, top, top ** (d - 2)))

    def fill(leaves: slice) -> None:
        scratch = aligned(d + k, WIDTH), aligned(top, WIDTH)
        _chebyshev_moments(cells, leaves.start, leaves.stop, *scratch, moments)

    seconds = len(cells.order) * (moments[0].size + WIDTH) * _SECONDS_A_TERM
    map_all(fill, leaf_ranges(cells, share_count(seconds)))
    moments = moments.reshape(-1, k, *[top] * (d - 1))
    # A parent's Chebyshev polynomials in terms of those of its lower and its upper half.
    halves = [_to_coefficients(top) @ chebvander((chebpts1(top) + s) / 2, top - 1) for s in (-1, 1)]
    levels = []
    for count in reversed(counts):
        weights = moments
        # Each product takes the last axis and puts it first, so that q of them take all in turn.
        for _ in range(d - 1):
            weights = np.moveaxis(weights[..., :count] @ _to_coefficients(count), -1, 2)
            moments = np.moveaxis(moments[0::2] @ halves[0] + moments[1::2] @ halves[1], -1, 2)
        levels.append(np.moveaxis(weights, 1, -1).reshape(-1, k))
    return np.vstack(levels[::-1])


@hot_loop
def _chebyshev_moments(
    cells: Cells, first_leaf: int, end_leaf: int, tile: Array, rows: Array, moments: Array
) -> None:
    """Set moments[leaf, c, a, b] = Σ_j w_jc T_a(u_j[0]) T_b(u_j[1]); on a circle b is 0."""
    d = cells.centers.shape[1]
    for leaf in range(first_leaf, end_leaf):
        for start in range(cells.starts[leaf], cells.starts[leaf + 1], WIDTH):
            _, used = lay_out_positions(cells, leaf, start, tile)
            u, v = load(tile, 0, 0), load(tile, d - 2, 0)
            previous, current = v, full(1.0)
            for b in range(moments.shape[3]):
                store(rows, b, 0, current)
                previous, current = current, 2.0 * v * current - previous
            for c in range(moments.shape[1]):
                current = where(used, load(tile, d + c, 0), 0.0)
                previous = u * current
                for a in range(moments.shape[2]):
                    for b in range(moments.shape[3]):
                        moments[leaf, c, a, b] += total(current * load(rows, b, 0))
                    previous, current = current, 2.0 * u * current - previous


@lru_cache
def _to_coefficients(count: int) -> Array:
    """From values at the nodes to Chebyshev coefficients."""
    return np.linalg.inv(chebvander(chebpts1(count), count - 1)).astype(float)


def _grid(side: Array, q: int) -> Array:
    return np.array(list(product(side, repeat=q)))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _lift(z: Array) -> Array:
    """From positions on the first face to the sphere."""
    return _unit(np.insert(z, 0, 1.0, axis=-1))


def _on_every_face(points: Array) -> Array:
    flat = points.reshape(-1, points.shape[-1])
    faces = np.vstack([np.insert(flat[:, 1:], c, flat[:, 0], axis=1) for c in range(flat.shape[1])])
    return np.vstack([faces, -faces])


def _far_angles(middles: Array, half: float) -> Array:
    corners = _lift(middles[:, None] + half * _grid(np.array([-1.0, 1.0]), middles.shape[1]))
    chords = np.linalg.norm(corners - _lift(middles)[:, None], axis=2).max(axis=1)
    return np.asarray(_SEPARATION * 2 * np.arcsin(chords / 2))


def _between(profile: ZonalProfile, x: Array, y: Array) -> Array:
    return profile(
        np.asarray(sum((a[:, None] - b) ** 2 for a, b in zip(x.T, y.T, strict=True))) / 2
    )
