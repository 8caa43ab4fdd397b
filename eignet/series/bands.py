"""Random points in narrow bands of a sphere's polar angle."""

import math
from functools import lru_cache

import numpy as np

from eignet.arrays import Array, Indices
from eignet.summation import compiled


def points_in_bands(q: int, bands: int, chosen: Indices, rng: np.random.Generator) -> Array:
    """A point of S^q in each `chosen` one of at least 512 equal `bands` of θ.

    Its θ is uniform in the band, and so is its direction about the axis x[0].
    """
    within, points = rng.random(len(chosen)), np.empty((len(chosen), q + 1))
    _place(*_edges(bands), np.pi / bands, chosen, within, rng, points)
    return points


@lru_cache(maxsize=4)
def _edges(bands: int) -> tuple[Array, Array]:
    theta = np.arange(bands) * (np.pi / bands)
    return np.cos(theta), np.sin(theta)


@compiled(fastmath={"contract", "arcp"})
def _place(
    cosines: Array, sines: Array, width: float,
    chosen: Indices, within: Array, rng: np.random.Generator, points: Array,
) -> None:  # fmt: skip
    """Turn from each band's edge by a small angle, whose sine and cosine are short series.

    numba draws the same normal numbers as NumPy would, in a third of the time.
    """
    for i in range(len(chosen)):
        angle = within[i] * width
        square, band = angle * angle, np.uint64(chosen[i])
        cosine = 1 - square / 2 * (1 - square / 12)
        sine = angle * (1 - square / 6 * (1 - square / 20))
        length = 0.0
        for c in range(1, points.shape[1]):
            points[i, c] = normal = rng.standard_normal()
            length += normal * normal
        scale = (sines[band] * cosine + cosines[band] * sine) / math.sqrt(length)
        points[i, 0] = cosines[band] * cosine - sines[band] * sine
        for c in range(1, points.shape[1]):
            points[i, c] *= scale
