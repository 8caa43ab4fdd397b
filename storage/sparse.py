"""Large arrays that are nearly all blank, as when several small grids share the axes of one store.

The functions here take such an array or a plain one alike. A *place* is a position in the
flattened array.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Values = NDArray[Any]
Places = NDArray[np.intp]

FEWEST_ENTRIES = 2**16
"""A smaller array is always plain."""
MOST_FILLED = 1 / 16
"""So is one of which a greater share is filled."""


def fill_value(dtype: DTypeLike) -> Any:
    """What an entry holds until something is written to it."""
    return {"f": np.nan, "O": "", "b": False}.get(np.dtype(dtype).kind, 0)


@dataclass(frozen=True, eq=False)
class Sparse:
    """An array that holds its fill value everywhere but at some rising `places`."""

    shape: tuple[int, ...]
    places: Places
    entries: Values

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the entries."""
        return self.entries.dtype

    def within(self, region: tuple[slice, ...]) -> Sparse:
        """The part that has a range of each axis."""
        first, stop = np.array(
            [s.indices(n)[:2] for s, n in zip(region, self.shape, strict=True)]
        ).T
        corners = np.ravel_multi_index(tuple(np.stack([first, stop - 1], axis=1)), self.shape)
        near = slice(*np.searchsorted(self.places, corners + np.array([0, 1])))
        index = np.array(np.unravel_index(self.places[near], self.shape))
        inside = ((index >= first[:, None]) & (index < stop[:, None])).all(axis=0)
        shape = tuple((stop - first).tolist())
        places = np.ravel_multi_index(tuple(index[:, inside] - first[:, None]), shape)
        return Sparse(shape, np.asarray(places), self.entries[near][inside])


Held = Values | Sparse
"""An array in either form."""


def blank(shape: Sequence[int], dtype: DTypeLike) -> Held:
    """An array that holds nothing yet. Whole numbers, such as statuses, are always plain."""
    empty = Sparse(tuple(shape), np.empty(0, np.intp), np.empty(0, dtype))
    return (
        empty if math.prod(shape) >= FEWEST_ENTRIES and empty.dtype.kind in "fO" else dense(empty)
    )


def dense(array: Held) -> Values:
    """The array itself if it is plain, or else a plain copy."""
    if not isinstance(array, Sparse):
        return array
    values = np.empty(array.shape, array.dtype)
    values.fill(fill_value(array.dtype))
    values.reshape(-1)[array.places] = array.entries
    return values


def block(array: Held, region: tuple[slice, ...]) -> Held:
    """The part that has a range of each axis."""
    return array.within(region) if isinstance(array, Sparse) else array[region or ...]


def filled(array: Held) -> tuple[Places, Values]:
    """The places that are not blank, and what they hold."""
    if isinstance(array, Sparse):
        return array.places, array.entries
    places = np.flatnonzero(is_filled(array))
    return places, array.reshape(-1)[places]


def take(array: Held, places: Places) -> Values:
    """The entries at some places."""
    if not isinstance(array, Sparse):
        return array.reshape(-1)[places]
    entries = np.full(len(places), fill_value(array.dtype), array.dtype)
    if len(array.places):
        at = np.minimum(np.searchsorted(array.places, places), len(array.places) - 1)
        found = array.places[at] == places
        entries[found] = array.entries[at[found]]
    return entries


def put(array: Held, places: Places, entries: Any) -> Held:
    """The array with other entries at some places. A plain one is changed in place."""
    most = MOST_FILLED * math.prod(array.shape)
    if not isinstance(array, Sparse) or len(array.places) + len(places) > most:
        values = dense(array)
        values.flat[places] = entries
        return values
    given = np.broadcast_to(np.asarray(entries, array.dtype), len(places))
    # Reversed, so that the last entry for a place is the one that counts.
    places, last = np.unique(np.concatenate([array.places, places])[::-1], return_index=True)
    merged = np.concatenate([array.entries, given])[::-1][last]
    kept = is_filled(merged)
    return Sparse(array.shape, places[kept], merged[kept])


def put_outer(array: Held, positions: Sequence[Places], part: Held) -> Held:
    """The array with a `part` written over these positions of each axis."""
    if not isinstance(array, Sparse):
        array[np.ix_(*positions)] = dense(part)
        return array
    if len(array.places):
        index = np.unravel_index(array.places, array.shape)
        covered = np.all([np.isin(i, at) for i, at in zip(index, positions, strict=True)], axis=0)
        array = Sparse(array.shape, array.places[~covered], array.entries[~covered])
    places, entries = filled(part)
    if len(places) > MOST_FILLED * math.prod(array.shape):
        return put_outer(dense(array), positions, part)
    moved = [at[i] for i, at in zip(np.unravel_index(places, part.shape), positions, strict=True)]
    return put(array, np.asarray(np.ravel_multi_index(moved, array.shape)), entries)


def take_outer(array: Held, kept: Sequence[NDArray[np.bool_]]) -> Held:
    """A copy with only the `kept` positions of each axis."""
    if not isinstance(array, Sparse):
        return np.asarray(array[np.ix_(*kept)])
    pairs = list(zip(np.unravel_index(array.places, array.shape), kept, strict=True))
    inside = np.all([flags[i] for i, flags in pairs], axis=0)
    part = blank([int(flags.sum()) for flags in kept], array.dtype)
    if not inside.any():
        return part
    moved = [(np.cumsum(flags) - 1)[i[inside]] for i, flags in pairs]
    return put(part, np.asarray(np.ravel_multi_index(moved, part.shape)), array.entries[inside])


def places_in(shape: tuple[int, ...], region: tuple[slice, ...], flags: Values) -> Places:
    """The places in a whole array of those entries of a region that are flagged."""
    index = [i + part.start for i, part in zip(np.nonzero(flags), region, strict=True)]
    return np.asarray(np.ravel_multi_index(index, shape))


def is_filled(values: Values) -> NDArray[np.bool_]:
    """Which entries of a plain array are not blank."""
    is_float = values.dtype.kind == "f"
    return np.asarray(~np.isnan(values) if is_float else values != fill_value(values.dtype))
