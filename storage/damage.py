"""Finding lost chunks, and giving up what they held."""

from __future__ import annotations

import numpy as np

from storage.groups import Group
from storage.ledger import settle
from storage.status import Status
from storage.store import Store
from storage.writer import Writer


def find_damage(store: Store) -> dict[str, str]:
    """The key of every chunk that is "missing" or "damaged"."""
    while True:
        before = store.layouts
        faults = {key: fault for p in store.paths() for key, fault in store.salvage(p)[1].items()}
        store.refresh()
        if store.layouts == before:  # Otherwise a writer may have deleted them on purpose.
            return faults


def salvaged(store: Store, path: str) -> tuple[Group, dict[str, str]]:
    """A group in which every result that lost any of its parts is pending again."""
    group, faults = store.salvage(path)
    if "status" not in group.variables:
        return group, faults
    status = group.variables["status"].values
    labels = group.attrs.get("coordinates", "").split()
    for name in group.variables:
        chunks = store.chunks(path, name)
        for key, position in chunks.keys().items():
            if key in faults and name not in labels:
                # A variable of cells has the leading dimensions of the status.
                lost = status[chunks.region(position)]
                measured = np.isfinite(group.variables["error"].values[chunks.region(position)])
                lost[measured | (lost != Status.UNREQUESTED)] = Status.PENDING
    settle(group)
    return group, faults


def repair(writer: Writer) -> None:
    """Rewrite each damaged group from what is left of it."""
    for path in writer.paths():
        group, faults = salvaged(writer, path)
        if faults:
            writer.commit({path: group})
