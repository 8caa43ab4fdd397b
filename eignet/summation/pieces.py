"""Piecewise polynomials of degree five, a piece to a cache line."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.summation.compiling import hot_loop, inlined
from eignet.summation.inputs import matrix
from eignet.summation.lanes import WIDTH, Lanes, aligned, load, store
from eignet.summation.shuffles import ROW, fetch_rows
from eignet.summation.tiles import Activation

Profile = Callable[[Array], Array]

# Chebyshev nodes avoid the ends of a piece, where a profile may jump or be singular.
_NODES = (1 - np.cos(np.pi * (np.arange(6) + 0.5) / 6)) / 2


def interpolate(profile: Profile, knots: Array, widths: Array | float) -> Array:
    """Return a row of coefficients for each interval between knots, from one call of `profile`.

    Each polynomial's variable runs from 0 to that piece's entry in `widths`.
    """
    nodes = knots[:-1, None] + np.diff(knots)[:, None] * _NODES
    values = np.asarray(profile(nodes.ravel()), dtype=float).reshape(nodes.shape)
    if not np.isfinite(values).all():
        raise ValueError(f"the profile is not finite at {nodes[~np.isfinite(values)][0]:g}")
    coefficients = np.linalg.solve(np.vander(_NODES, increasing=True), values.T).T
    pieces = aligned(len(nodes), ROW)
    pieces[:, :6] = coefficients / np.reshape(widths, (-1, 1)) ** np.arange(6)
    return pieces


@inlined
def evaluate(pieces: Array, index: Lanes, s: Lanes) -> Lanes:
    """Evaluate the piece `index` at its variable s."""
    c = fetch_rows(pieces, index)
    return c[0] + s * (c[1] + s * (c[2] + s * (c[3] + s * (c[4] + s * c[5]))))


def elementwise(look_up: Activation, pieces: Array, arguments: ArrayLike, name: str) -> Array:
    """Apply a table to finite arguments of any shape."""
    column = matrix(np.reshape(arguments, (-1, 1)), name)
    row = np.empty((1, len(column) + WIDTH))
    row[0, : len(column)], row[0, len(column) :] = column[:, 0], 0
    _in_place(look_up)(pieces, row)
    return row[0, : len(column)].reshape(np.shape(arguments))


@cache
def _in_place(look_up: Activation) -> Callable[[Array, Array], None]:
    @hot_loop
    def apply(pieces: Array, row: Array) -> None:
        for start in range(0, row.shape[1] - WIDTH, WIDTH):
            store(row, 0, start, look_up(load(row, 0, start), pieces))

    return apply
