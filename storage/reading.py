"""A consistent view of a store, even while a run writes to it."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from storage.entries import blank_invalid
from storage.errors import StoreDamagedError
from storage.groups import Group
from storage.places import Location
from storage.store import Store

if TYPE_CHECKING:
    import xarray as xr


def snapshot(store: Store, skip: Collection[str] = ()) -> dict[str, Group]:
    """Every group of one commit, but for those under the top-level names in `skip`."""
    while True:
        before = store.layouts
        try:
            groups = {p: store.read(p) for p in store.paths() if p.split("/")[0] not in skip}
        except StoreDamagedError:
            store.refresh()
            if store.layouts == before:
                raise
            continue  # Not damage: a writer has replaced the generation that we were reading.
        store.refresh()
        if all(store.layouts[path].generation == before[path].generation for path in groups):
            break
    for group in groups.values():
        if "status" in group.variables:
            blank_invalid(group)
    return groups


def open_results(store: Location, *, skip: Collection[str] = ()) -> xr.DataTree:
    """Load a store into memory, with sorted axes, as it stood at one moment.

    `error` is finite exactly where `status` is done. A missing or damaged chunk raises
    `StoreDamagedError`. Top-level groups named in `skip`, such as "archive", are left out.
    """
    import xarray as xr

    opened = Store(store)
    datasets = {path: group.to_dataset() for path, group in snapshot(opened, skip).items()}
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=opened.attrs), **datasets})
