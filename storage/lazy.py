"""A sparse array as xarray holds that of a file: it takes room only once it is looked at."""

from __future__ import annotations

from typing import Any

import numpy as np
from xarray.backends import BackendArray
from xarray.core import indexing

from storage.sparse import Held, Sparse, dense, take


def lazy(array: Held) -> Any:
    """What can stand for the array as the data of an xarray variable."""
    if not isinstance(array, Sparse):
        return array
    indexed = indexing.LazilyIndexedArray(_SparseBackend(array))
    return indexing.MemoryCachedArray(indexed)  # type: ignore[no-untyped-call]


class _SparseBackend(BackendArray):
    def __init__(self, array: Sparse) -> None:
        self._array, self.shape, self.dtype = array, array.shape, array.dtype

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(
            key, self.shape, indexing.IndexingSupport.BASIC, self._part
        )

    def _part(self, key: tuple[int | slice, ...]) -> Any:
        if not any(isinstance(at, slice) for at in key):  # As when xarray samples one entry.
            place = np.ravel_multi_index(np.array(key)[:, None], self.shape, mode="wrap")
            return take(self._array, np.asarray(place)).reshape(())
        whole = dense(self._array)
        part = whole[(*key, ...)]
        return part if part.size == whole.size else part.copy()  # A view would keep the whole.
