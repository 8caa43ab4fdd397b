"""Integer vectors k ≠ 0, one from each pair ±k, in order of length."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Indices
from eignet.errors import InadmissibleError

Modes = NDArray[np.int32]

_MOST = 20_000_000


def squared_lengths(vectors: Modes) -> Indices:
    """|k|² for each row."""
    squares = np.zeros(len(vectors), dtype=np.int64)
    for entries in vectors.T:
        squares += np.square(entries, dtype=np.int64)
    return squares


@cache
def _label_factors(dim: int) -> Indices:
    return np.random.default_rng(0).integers(2**63, size=dim) | 1


def labels_of(vectors: Indices) -> Indices:
    """A number for each row, which no other row is likely to share. That of −k is its negative."""
    return np.asarray(vectors @ _label_factors(vectors.shape[1]))  # The sums wrap round.


def _in_order(vectors: Modes) -> Modes:
    """Those after 0 in a lexically sorted list, by length; ties keep their order."""
    squares = squared_lengths(vectors)
    first = int(squares.argmin()) + 1
    # Sorting numbers that end in their row's number is several times as quick as a stable argsort.
    bits = len(vectors).bit_length()
    keys = np.sort((squares[first:] << bits) | np.arange(first, len(vectors)))
    return vectors.take(keys & ((1 << bits) - 1), axis=0)


@lru_cache(maxsize=64)
def _ball(dim: int, radius_squared: int) -> Modes:
    vectors = np.zeros((1, 0), dtype=np.int32)
    room = np.array([radius_squared - 1])
    for axis in range(dim):
        reach = np.sqrt(room).astype(np.int64)
        low = -reach if axis else np.zeros_like(reach)
        counts = reach - low + 1
        if counts.sum() * dim > 3 * _MOST:
            raise InadmissibleError(f"T^{dim} has too many modes under that frequency to list")
        entries = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts - low, counts)
        vectors = np.column_stack([np.repeat(vectors, counts, axis=0), entries.astype(np.int32)])
        room = np.repeat(room, counts) - entries**2
    return _in_order(vectors)


def modes_under(dim: int, bandwidth: float) -> Modes:
    """All with |k| < bandwidth."""
    return _ball(dim, int(np.ceil(bandwidth**2)))


def first_modes(dim: int, count: int) -> Modes:
    """The `count` shortest. A longer list begins with every shorter one."""
    radius_squared = 2
    while len(modes := _ball(dim, radius_squared)) < count:
        radius_squared = 2 * radius_squared if dim <= 3 else radius_squared + 1
    return modes[:count]


@lru_cache(maxsize=8)
def thinned_modes(dim: int, octaves: int, per_octave: int) -> Modes:
    """A fixed random choice of about `per_octave` modes in each octave of length."""
    rng = np.random.default_rng(0)
    directions = rng.standard_normal((octaves * per_octave, dim))
    radii = 2 ** rng.uniform(0, octaves, len(directions)) / np.linalg.norm(directions, axis=1)
    vectors = np.vstack([np.eye(dim), np.rint(directions * radii[:, None])]).astype(np.int32)
    return _in_order(np.unique(np.vstack([vectors, -vectors, 0 * vectors[:1]]), axis=0))
