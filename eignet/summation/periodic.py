"""Translation networks on tori, from tables of their activations."""

from collections.abc import Sequence
from functools import cache, cached_property, partial, reduce

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Indices
from eignet.summation.blocks import sum_in_blocks
from eignet.summation.compiling import hot_loop, inlined
from eignet.summation.inputs import matrix, weight_columns
from eignet.summation.lanes import (
    ROUNDER,
    WIDTH,
    Lanes,
    aligned,
    full,
    load,
    splat,
    store,
    to_bits,
    where,
)
from eignet.summation.pieces import Profile, elementwise, evaluate, interpolate
from eignet.summation.shuffles import ROW
from eignet.summation.threads import slices
from eignet.summation.tiles import over_tiles

_PIECES = 512
_PIECES_PER_RADIAN = _PIECES / (2 * np.pi)
_PART, _BLOCK = 2**14, 2048
# Each block prepares its neurons anew, which takes as long as summing them at some 100 points.
_BLOCK_POINTS = 4096
_SECONDS_A_FACTOR = 2e-10
# Sinusoids pay when this many neurons in a row share a mode, on average.
_SHARING = 3


class PeriodicTable:
    """A vectorised 2π-periodic `profile` as 512 polynomials, with knots at the multiples of π/2.

    Between those, harmonics up to the eighth are matched to 1e-12.
    """

    def __init__(self, profile: Profile) -> None:
        self.pieces = interpolate(profile, np.linspace(0, 2 * np.pi, _PIECES + 1), 1.0)

    @cached_property
    def sinusoids(self) -> Array | None:
        """Rows (a, b) such that the table is a·cos t + b·sin t where cos t > 0, and where not.

        They exist for max(cos t, 0), |cos t| and cos t, and for their derivatives.
        """
        t = (np.arange(2 * _PIECES) + 0.5).reshape(2, -1) * (np.pi / _PIECES) - np.pi / 2
        waves, values = np.stack([np.cos(t), np.sin(t)], axis=1), self(t)
        rows = np.einsum("hci,hi->hc", waves, values) / (_PIECES / 2)
        misfit = np.abs(np.einsum("hc,hci->hi", rows, waves) - values).max()
        # A derivative by differences is no more accurate than this.
        return rows if misfit <= 2e-10 * np.abs(values).max() else None

    def __call__(self, t: ArrayLike) -> Array:
        """Evaluate the table at angles of any shape."""
        return elementwise(_look_up, self.pieces, t, "t")


def periodic_sum(
    tables: Sequence[PeriodicTable],
    modes: ArrayLike,
    shifts: ArrayLike,
    weights: ArrayLike,
    x: ArrayLike,
) -> Array:
    """Return Σ_j w_j Π_i tables[i](Σ_{c ≡ i mod q} modes[j, c]·x[c] − shifts[j, i]).

    There are q tables, modes (M, Q), shifts (M, q), weights (M,) and points x (n, Q).
    """
    k, y = np.asarray(modes), np.asarray(shifts)
    if k.ndim != 2 or y.shape != (len(k), len(tables)):
        raise ValueError(
            f"modes (M, Q) need shifts (M, {len(tables)}), not the shapes {k.shape} and {y.shape}"
        )
    w = matrix(weight_columns(weights, len(k)), "weights", columns=1)
    points = matrix(x, "x", columns=k.shape[1])

    def block(some: Array, part: slice) -> Array:
        sums = np.zeros(len(some))
        # Modes and shifts may be views of one array of centres, and are copied a few at a time.
        for start in range(part.start, part.stop, _PART):
            few = slice(start, min(start + _PART, part.stop))
            sums += _sum_part(
                tables, matrix(k[few], "modes"), matrix(y[few], "shifts"), w[few], some
            )
        return sums

    seconds = (len(points) + 2 * WIDTH) * len(k) * len(tables) * _SECONDS_A_FACTOR
    parts = partial(slices, len(k))
    return sum_in_blocks(block, parts, points, seconds=seconds, least_points=_BLOCK_POINTS)


def run_starts(modes: Array) -> Indices:
    """Return the places at which a run of equal rows begins."""
    changes = reduce(np.logical_or, modes[1:].T != modes[:-1].T)
    return np.flatnonzero(np.append(len(modes) > 0, changes))


def _sum_part(
    tables: Sequence[PeriodicTable], k: Array, y: Array, w: Array, points: Array
) -> Array:
    runs = np.append(run_starts(k), len(k))
    if len(tables) > 1 or len(k) < _SHARING * len(runs) or tables[0].sinusoids is None:
        pieces = _stacked(*tables)
        return over_tiles(lambda tiles, sums: _add(tiles, k, y, w, pieces, sums), points, 1)[:, 0]
    # With s = k·x, a·cos(s − y) + b·sin(s − y) = (cos s, sin s)·(a + ib)e^(iy), as plane vectors.
    # Every neuron adds its second sinusoid, and where cos(s − y) > 0 the difference from its first.
    (a, b), (c, d) = tables[0].sinusoids
    cosine, sine, pieces = cosine_and_sine()
    neurons = np.empty((len(k), 2), dtype=np.complex128)
    turns = neurons[:, 0]
    turns.real, turns.imag = cosine(y[:, 0]), sine(y[:, 0])
    weighted = w[:, 0] * turns
    np.multiply(complex(a - c, b - d), weighted, out=neurons[:, 1])
    rests = complex(c, d) * np.add.reduceat(weighted, runs[:-1])
    arguments = k, runs, neurons.view(np.float64), rests[:, None].view(np.float64), pieces
    return over_tiles(lambda tiles, sums: _add_runs(tiles, *arguments, sums), points, 1)[:, 0]


def _stacked(*tables: PeriodicTable) -> Array:
    pieces = aligned(len(tables) * _PIECES, ROW)
    np.concatenate([table.pieces for table in tables], out=pieces)
    return pieces


@cache
def cosine_and_sine() -> tuple[PeriodicTable, PeriodicTable, Array]:
    """Their tables, which are far quicker than NumPy's functions, and both tables' pieces."""
    cosine, sine = PeriodicTable(np.cos), PeriodicTable(np.sin)
    return cosine, sine, _stacked(cosine, sine)


@inlined
def _look_up(angle: Lanes, pieces: Array, table: int = 0) -> Lanes:
    position = angle * _PIECES_PER_RADIAN
    rounded = (position - 0.5) + ROUNDER
    index = to_bits(rounded) & (_PIECES - 1) | table * _PIECES
    return evaluate(pieces, index, position - (rounded - ROUNDER))


@hot_loop
def _add(x: Array, modes: Array, shifts: Array, w: Array, pieces: Array, sums: Array) -> None:
    d, q = modes.shape[1], shifts.shape[1]
    for start in range(0, len(w), _BLOCK):
        for tile in range(len(sums)):
            subtotal = full(0.0)
            for j in range(start, min(start + _BLOCK, len(w))):
                term = splat(w, j, 0)
                for i in range(q):
                    angle, c = 0.0 - splat(shifts, j, i), i
                    while c < d:
                        angle += load(x, tile * d + c, 0) * splat(modes, j, c)
                        c += q
                    term *= _look_up(angle, pieces, i)
                subtotal += term
            store(sums, tile, 0, load(sums, tile, 0) + subtotal)


@hot_loop
def _add_runs(
    x: Array, modes: Array, runs: Indices, neurons: Array, rests: Array, pieces: Array, sums: Array
) -> None:
    """Neurons runs[i]:runs[i + 1] share a mode, and so the two look-ups of its cosine and sine."""
    d = modes.shape[1]
    for run in range(len(rests)):
        for tile in range(len(sums)):
            angle = full(0.0)
            for c in range(d):
                angle += load(x, tile * d + c, 0) * splat(modes, runs[run], c)
            cosine, sine = _look_up(angle, pieces, 0), _look_up(angle, pieces, 1)
            first, second = splat(rests, run, 0), splat(rests, run, 1)
            for j in range(runs[run], runs[run + 1]):
                active = cosine * splat(neurons, j, 0) + sine * splat(neurons, j, 1) > 0.0
                first = where(active, first + splat(neurons, j, 2), first)
                second = where(active, second + splat(neurons, j, 3), second)
            store(sums, tile, 0, load(sums, tile, 0) + cosine * first + sine * second)
