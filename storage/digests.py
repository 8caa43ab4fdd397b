"""A digest of each finished entry, which tells whether its parts belong together.

An entry's figures lie in several chunks, and a copy made during a run takes each at another
moment. The values alone cannot show that, since NaN is also a valid `uncertainty` or `bandwidth`.

What is stored is the digest plus the group's latest stamp, a random number that the root lists.
The same check therefore finds an entry from another generation or store, and one that is newer
than the root, whose list of inputs may lack the entry's files.
"""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storage.chunks import Chunks
from storage.groups import Group, Values
from storage.status import Status

Digests = NDArray[np.uint32]


def digest_chunks(path: str, status_metadata: dict[str, Any]) -> Chunks:
    """Cut like the status, and kept inside its folder, where no other Zarr reader looks."""
    return Chunks(f"{path}/status/digests", status_metadata | {"data_type": "uint32"})


def figures_of(group: Group) -> dict[str, Values]:
    """The numbers that entries and cells gave. Each array has the status's leading dimensions."""
    dims, labels = group.variables["status"].dims, group.attrs.get("coordinates", "").split()
    return {
        name: variable.values
        for name, variable in group.variables.items()
        if variable.values.dtype.kind == "f"
        and variable.dims == dims[: len(variable.dims)]
        and name not in labels
    }


def digests_of(group: Group, region: tuple[slice, ...]) -> Digests:
    """For the entries in a region, without a stamp.

    NaN adds nothing, so a new variable leaves the digests of earlier entries as they are.
    """
    status = group.variables["status"].values[region]
    total = _scrambled(status.astype(np.uint64))
    for name, values in figures_of(group).items():
        figures = values[region[: values.ndim]].astype(np.float64)
        terms = _scrambled(figures.view(np.uint64) + np.uint64(_number_for(name)))
        terms[np.isnan(figures)] = 0
        total += terms.reshape(terms.shape + (1,) * (total.ndim - terms.ndim))
    unresolved = status == Status.UNRESOLVED
    reasons = group.variables["reason"].values[region][unresolved]
    total[unresolved] += np.array([_number_for(reason) for reason in reasons], np.uint64)
    return total.astype(np.uint32)


def _number_for(text: str) -> int:
    return zlib.crc32(text.encode())


def _scrambled(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Words whose low 32 bits depend on every bit of the given ones."""
    for odd in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        words = words * np.uint64(odd)
        words ^= words >> np.uint64(32)
    return words
