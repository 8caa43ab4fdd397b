"""A digest of each finished entry, which tells whether its parts belong together.

An entry's figures lie in several chunks, and a copy made during a run takes each at another
moment. The values alone cannot show that, since NaN is also a valid `uncertainty` or `bandwidth`.

What is stored is the digest plus the group's latest stamp, a random number that the root lists.
The same check therefore finds an entry from another generation or store, and one that is newer
than the root, whose list of inputs may lack the entry's files.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storage.chunks import Chunks, Position
from storage.groups import Group, Variable
from storage.sparse import Places, places_in
from storage.status import FINISHED, Status, is_among

Digests = NDArray[np.uint32]


def digest_chunks(path: str, status_metadata: dict[str, Any]) -> Chunks:
    """Cut like the status, and kept inside its folder, where no other Zarr reader looks."""
    return Chunks(f"{path}/status/digests", status_metadata | {"data_type": "uint32"})


def figures_of(group: Group) -> dict[str, Variable]:
    """The numbers that entries and cells gave. Each array has the status's leading dimensions."""
    dims, labels = group.variables["status"].dims, group.attrs.get("coordinates", "").split()
    return {
        name: variable
        for name, variable in group.variables.items()
        if variable.held.dtype.kind == "f"
        and variable.dims == dims[: len(variable.dims)]
        and name not in labels
    }


def finished_places(group: Group, region: tuple[slice, ...]) -> Places:
    """The positions of a region's finished entries in the flattened status."""
    status = group.variables["status"].values
    return places_in(status.shape, region, is_among(status[region], FINISHED))


def digests_of(group: Group, places: Places) -> Digests:
    """For the entries at these positions in the flattened status, without a stamp.

    NaN adds nothing, so a new variable leaves the digests of earlier entries as they are.
    """
    status, shape = group.variables["status"].take(places), group.variables["status"].held.shape
    total = _scrambled(status.astype(np.uint64))
    for name, variable in figures_of(group).items():
        figures = variable.take(places // math.prod(shape[len(variable.dims) :])).astype(np.float64)
        terms = _scrambled(figures.view(np.uint64) + np.uint64(_number_for(name)))
        terms[np.isnan(figures)] = 0
        total += terms
    unresolved = status == Status.UNRESOLVED
    reasons = group.variables["reason"].take(places[unresolved])
    total[unresolved] += np.array([_number_for(reason) for reason in reasons], np.uint64)
    return total.astype(np.uint32)


def encoded_digests(
    chunks: Chunks, group: Group, stamp: int, changed: Collection[Position] = ((),)
) -> dict[str, bytes]:
    """The chunks of digests whose positions begin like one that has `changed`, by default all."""
    positions = [
        position
        for position in chunks.keys().values()
        if any(position[:count] in changed for count in range(len(position) + 1))
    ]
    digests = np.zeros(group.variables["status"].held.shape, np.uint32)  # Zeros take no room.
    for position in positions:
        places = finished_places(group, chunks.region(position))
        digests.reshape(-1)[places] = digests_of(group, places) + np.uint32(stamp)
    return chunks.encode(digests, positions)


def _number_for(text: str) -> int:
    return zlib.crc32(text.encode())


def _scrambled(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Words whose low 32 bits depend on every bit of the given ones."""
    for odd in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        words = words * np.uint64(odd)
        words ^= words >> np.uint64(32)
    return words
