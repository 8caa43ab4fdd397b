"""Between an array and the bytes of its chunks. Zarr does the coding, in memory."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np
import zarr
from zarr.buffer.cpu import Buffer
from zarr.storage import MemoryStore, StorePath

from storage.groups import Values, fill_value, plain

Position = tuple[int, ...]


class Chunks:
    """The chunks of the array that has this path and metadata."""

    def __init__(self, path: str, metadata: dict[str, Any]) -> None:
        self._path = path
        self._memory: dict[str, Any] = {}
        self._array = zarr.Array(
            zarr.AsyncArray(
                cast(Any, metadata),
                StorePath(MemoryStore(self._memory), path),
                # Every chunk is written, so a missing one is always a lost one.
                {"write_empty_chunks": True},
            )
        )

    def keys(self) -> dict[str, Position]:
        """The key and the position of every chunk."""
        positions = itertools.product(*map(range, self._array.cdata_shape))
        encode = self._array.metadata.encode_chunk_key
        return {f"{self._path}/{encode(position)}": position for position in positions}

    def region(self, position: Position) -> tuple[slice, ...]:
        """The entries that a chunk holds."""
        sizes = self._array.chunks
        return tuple(slice(i * n, (i + 1) * n) for i, n in zip(position, sizes, strict=True))

    def encode(self, values: Values, only: Iterable[Position] | None = None) -> dict[str, bytes]:
        """The bytes of all chunks, or `only` of some."""
        for region in [...] if only is None else map(self.region, only):
            self._array[region] = values[region]
        encoded = {key: buffer.to_bytes() for key, buffer in self._memory.items()}
        self._memory.clear()
        return encoded

    def decode(self, contents: Mapping[str, bytes]) -> tuple[Values, dict[str, str]]:
        """The values, and what is wrong with each chunk that had to be left empty."""
        dtype = plain(np.empty(0, self._array.dtype)).dtype
        values = np.full(self._array.shape, fill_value(dtype), dtype)
        faults = {}
        for key, position in self.keys().items():
            if key not in contents:
                faults[key] = "missing"
                continue
            self._memory[key] = Buffer.from_bytes(contents[key])
            try:
                values[self.region(position)] = self._array[self.region(position) or ...]
            except (ValueError, RuntimeError):
                faults[key] = "damaged"
            self._memory.clear()
        return values, faults
