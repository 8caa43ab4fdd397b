"""How a group's arrays are cut into chunks, and how one generation is kept from the next."""

from __future__ import annotations

import math
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from storage.groups import Group, Values, Variable, fill_value, plain

CHUNK_ENTRIES = 2**16

# Neighbours in this cycle share no key, for arrays of any number of dimensions.
_KEY_ENCODINGS = [("default", "."), ("v2", "."), ("default", "/"), ("v2", "/")]


@dataclass(frozen=True)
class Layout:
    """What the root records about one group.

    A rewritten group is a new `generation`, whose chunks have other keys than the last one's,
    so whoever opened the old one finds its values or nothing. Zarr has only four ways to spell
    a key, so they come round again. Each time that labels move to other positions, chunks
    therefore gain one more checksum: a reader that is so far behind fails to decode them,
    instead of reading values under the wrong labels.
    """

    generation: int
    checksums: int
    chunks: dict[str, int]
    labels: dict[str, Any]
    """A second copy of each axis; n stands for the whole numbers below n."""
    arrays: list[str]
    stamps: list[int] = field(default_factory=list)
    """A random number for each state that this generation's attributes have had, the latest last.
    Only results have any, and none of format 1. `storage.digests` says what they are for."""

    @classmethod
    def first(cls, group: Group) -> Layout:
        """The layout of a group at a path that was never used."""
        labels = {dim: _listed(axis) for dim, axis in group.axes.items()}
        layout = cls(0, 1, _chunks(group), labels, list(group.arrays()))
        return layout.restamped() if "status" in group.variables else layout

    def next(self, group: Group, *, extends: bool) -> Layout:
        """The layout of our successor. If it only `extends` us, it may grow in place."""
        fresh = Layout.first(group)
        if not self._fits(group, fresh):
            return replace(fresh, generation=self.generation + 1, checksums=self.checksums + 1)
        if extends and self.stamps:
            fresh = replace(fresh, stamps=self.stamps)
        generation = self.generation + (not extends)
        return replace(fresh, generation=generation, checksums=self.checksums, chunks=self.chunks)

    def restamped(self) -> Layout:
        """A copy with one more stamp."""
        return replace(self, stamps=[*self.stamps, secrets.randbits(32)])

    def axis(self, dim: str) -> Values:
        """The labels of one axis."""
        labels = self.labels[dim]
        if isinstance(labels, int):
            return np.arange(labels)
        return plain([float(x) for x in labels["real"]] if "real" in labels else labels["other"])

    def metadata(self, variable: Variable) -> dict[str, Any]:
        """The Zarr v3 metadata of one array."""
        dtype = variable.held.dtype
        encoding, separator = _KEY_ENCODINGS[self.generation % len(_KEY_ENCODINGS)]
        serializer = (
            {"name": "vlen-utf8", "configuration": {}}
            if dtype.kind == "O"
            else {"name": "bytes", "configuration": {"endian": "little"}}
        )
        return {
            "zarr_format": 3,
            "node_type": "array",
            "shape": list(variable.held.shape),
            "dimension_names": list(variable.dims),
            "data_type": "string" if dtype.kind == "O" else dtype.name,
            "fill_value": "NaN" if dtype.kind == "f" else fill_value(dtype),
            "chunk_grid": {
                "name": "regular",
                "configuration": {"chunk_shape": [self.chunks[dim] for dim in variable.dims]},
            },
            "chunk_key_encoding": {"name": encoding, "configuration": {"separator": separator}},
            "codecs": [
                serializer,
                {"name": "zstd", "configuration": {"level": 1, "checksum": False}},
                *[{"name": "crc32c"}] * self.checksums,
            ],
            "attributes": dict(variable.attrs),
        }

    def _fits(self, group: Group, fresh: Layout) -> bool:
        """Whether every label keeps its position, in chunks that still suit the shape."""
        if list(self.labels) != list(group.axes):
            return False
        for dim, axis in group.axes.items():
            old = self.axis(dim)
            if old.dtype != axis.dtype or not np.array_equal(old, axis[: len(old)]):
                return False
        return _count(group, self.chunks) <= 2 * _count(group, fresh.chunks) + 4


def _chunks(group: Group) -> dict[str, int]:
    """Whole trailing axes, so that cells computed together are written together."""
    chunks, room = {}, CHUNK_ENTRIES
    for dim, axis in reversed(group.axes.items()):
        size = max(len(axis), 1)
        chunks[dim] = math.ceil(size / math.ceil(size / room))
        room //= chunks[dim]
    return chunks


def _count(group: Group, chunks: Mapping[str, int]) -> int:
    return math.prod(math.ceil(len(axis) / chunks[dim]) for dim, axis in group.axes.items())


def _listed(axis: Values) -> Any:
    if axis.dtype.kind == "f":  # As text, because JSON has no infinity.
        return {"real": [repr(label) for label in axis.tolist()]}
    if axis.dtype.kind == "i" and np.array_equal(axis, np.arange(len(axis))):
        return len(axis)
    return {"other": axis.tolist()}
