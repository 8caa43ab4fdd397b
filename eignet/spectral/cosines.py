"""Cosine and trigonometric sums in one angle: their transform, and their fast evaluation."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import fft

from eignet.arrays import Array, Complex
from eignet.summation import compiled

_ORDER = 12  # Of the B-spline: it spans this many cells, and its degree is one less.
_BLOCK = 200


def cos_and_sin(angles: Array) -> tuple[Array, Array]:
    """Both from the tangent of the half angle, which is several times as quick."""
    tangent = np.tan(angles / 2)
    scale = 2 / (1 + tangent * tangent)
    return scale - 1, scale * tangent


def chebyshev_angles(count: int) -> Array:
    """The middles of `count` equal parts of [0, π]."""
    return (np.arange(count) + 0.5) * (np.pi / count)


def cosine_transform(values: Array) -> Array:
    """The cosine series through values at `chebyshev_angles`."""
    cosines: Array = fft.dct(values) / len(values)
    cosines[0] /= 2
    return cosines


def trigonometric(
    coefficients: Array | Complex, oversampling: int = 16
) -> Callable[[Array], Array]:
    """θ ↦ Re Σ_m coefficients[m] e^(imθ), by a spline on an oversampled grid.

    The relative error at frequency m is (m/(size − m))^12: under 1e-14 up to m = 32768, and 1e-10
    at 65536.
    """
    count = len(coefficients)
    period = 1 if coefficients[1::2].any() else 2  # An even series needs only half a turn.
    bits = (count - 1).bit_length()
    size = max(min(oversampling << bits, 1 << 19), 8 << bits, 32) // period
    kept = coefficients[::period]
    halves = kept / (2 * _damping(size, max((1 << bits) // period, 1))[: len(kept)])
    halves[0] *= 2
    knots = fft.irfft(halves, size, norm="forward")
    knots = np.concatenate([knots[1 - _ORDER // 2 :], knots, knots[: _ORDER // 2]])
    cells_a_radian = period * size / (2 * np.pi)

    def at(theta: Array) -> Array:
        places = np.ravel(theta * cells_a_radian).astype(np.float64, copy=False)
        values = np.empty(len(places))
        _spline(knots, size, _PIECES, places, np.empty((_ORDER, _BLOCK)), values)
        return values.reshape(np.shape(theta))

    return at


@lru_cache(maxsize=16)
def _damping(size: int, count: int) -> Array:
    """The factors by which a spline of `size` cells multiplies the first frequencies."""
    return np.asarray(np.sinc(np.arange(count) / size) ** _ORDER)


def _spline_pieces() -> Array:
    """Row k is the weight of the k-th knot about a cell, as a polynomial in the place within it."""
    degree = _ORDER - 1

    def coefficient(piece: int, power: int) -> float:
        terms = (
            (-1) ** j * math.comb(_ORDER, j) * (piece - j) ** (degree - power)
            for j in range(piece + 1)
        )
        return float(math.comb(degree, power) * sum(terms) / math.factorial(degree))

    falling = range(degree, -1, -1)
    return np.array([[coefficient(piece, power) for power in falling] for piece in falling])


_PIECES = _spline_pieces()


@compiled(fastmath={"contract"})
def _spline(
    knots: Array, size: int, pieces: Array, places: Array, weights: Array, values: Array
) -> None:
    """The period `size` is a power of two. `weights` is room for those of a block of points."""
    for start in range(0, len(places), _BLOCK):
        block = places[start : start + _BLOCK]
        for k in range(_ORDER):
            for i in range(len(block)):
                within, weight = block[i] - np.floor(block[i]), 0.0
                for power in range(_ORDER):
                    weight = weight * within + pieces[k, power]
                weights[k, i] = weight
        for i in range(len(block)):
            cell, total = np.int64(np.floor(block[i])) & (size - 1), 0.0
            for k in range(_ORDER):
                total += weights[k, i] * knots[np.uint64(cell + k)]
            values[start + i] = total
