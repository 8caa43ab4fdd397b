"""Between an array and the bytes of its chunks. Zarr does the coding, in memory."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, cast

import numpy as np
import zarr
from zarr.buffer.cpu import Buffer
from zarr.storage import MemoryStore, StorePath

from storage import sparse
from storage.groups import plain
from storage.sparse import Held, Sparse

Position = tuple[int, ...]


class Chunks:
    """The chunks of the array that has this path and metadata."""

    def __init__(self, path: str, metadata: dict[str, Any]) -> None:
        self._path, self._metadata = path, metadata
        self._shape = tuple(metadata["shape"])
        self._sizes = metadata["chunk_grid"]["configuration"]["chunk_shape"]
        self._memory: dict[str, Any] = {}

    def keys(self) -> dict[str, Position]:
        """The key and the position of every chunk."""
        counts = (math.ceil(length / n) for length, n in zip(self._shape, self._sizes, strict=True))
        return {self._key(at): at for at in itertools.product(*map(range, counts))}

    def region(self, position: Position) -> tuple[slice, ...]:
        """The entries that a chunk holds."""
        return tuple(slice(i * n, (i + 1) * n) for i, n in zip(position, self._sizes, strict=True))

    def encode(self, values: Held, only: Iterable[Position] | None = None) -> dict[str, bytes]:
        """The bytes of all chunks, or `only` of some."""
        encoded, blank = {}, b""
        for position in self.keys().values() if only is None else only:
            key, region = self._key(position), self.region(position)
            part = sparse.block(values, region)
            is_blank = isinstance(part, Sparse) and not len(part.places)
            if is_blank and blank:
                encoded[key] = blank
                continue
            self._array[region or ...] = sparse.dense(part)
            encoded[key] = self._memory.pop(key).to_bytes()
            blank = encoded[key] if is_blank else blank
        return encoded

    def decode(self, contents: Mapping[str, bytes]) -> tuple[Held, dict[str, str]]:
        """The values, and what is wrong with each chunk that had to be left empty."""
        dtype = plain(np.empty(0, self._array.dtype)).dtype
        values, faults, blank = sparse.blank(self._shape, dtype), {}, None
        for key, position in self.keys().items():
            if key not in contents:
                faults[key] = "missing"
            elif contents[key] != blank:
                region = self.region(position)
                self._memory[key] = Buffer.from_bytes(contents[key])
                try:
                    part = plain(self._array[region or ...])
                except (ValueError, RuntimeError):
                    faults[key] = "damaged"
                    continue
                finally:
                    self._memory.clear()
                if not isinstance(values, Sparse):
                    values[region or ...] = part
                elif (flags := sparse.is_filled(part)).any():
                    places = sparse.places_in(self._shape, region, flags)
                    values = sparse.put(values, places, part[flags])
                elif list(part.shape) == self._sizes:
                    blank = contents[key]
        return values, faults

    @cached_property
    def _array(self) -> zarr.Array[Any]:
        return zarr.Array(
            zarr.AsyncArray(
                cast(Any, self._metadata),
                StorePath(MemoryStore(self._memory), self._path),
                # Every chunk is written, so a missing one is always a lost one.
                {"write_empty_chunks": True},
            )
        )

    def _key(self, position: Position) -> str:
        encoding = self._metadata["chunk_key_encoding"]
        parts = ["c", *position] if encoding["name"] == "default" else list(position or [0])
        return f"{self._path}/{encoding['configuration']['separator'].join(map(str, parts))}"
