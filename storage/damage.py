"""Finding lost chunks and entries, and giving up what they held."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from storage.entries import blank_invalid
from storage.groups import Group
from storage.sparse import block, dense
from storage.status import Status
from storage.store import Store
from storage.writer import Writer


@dataclass
class Damage:
    """What a store has lost."""

    chunks: dict[str, str] = field(default_factory=dict)
    """The key of every chunk that is "missing" or "damaged"."""
    entries: dict[str, int] = field(default_factory=dict)
    """For each group whose chunks all read, how many finished entries lack their figures."""


def find_damage(store: Store) -> Damage:
    """Read every group of a store."""
    while True:
        before, damage = store.layouts, Damage()
        for path in store.paths():
            _, faults, lost = store.examine(path)
            damage.chunks |= faults
            if lost and not faults:
                damage.entries[path] = lost
        store.refresh()
        # If a writer has committed meanwhile, what looks lost may only have been replaced.
        if store.layouts == before or damage == Damage():
            return damage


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
                region = chunks.region(position)
                region += (slice(0, None),) * (status.ndim - len(region))
                lost = status[region]
                measured = np.isfinite(dense(block(group.variables["error"].held, region)))
                lost[measured | (lost != Status.UNREQUESTED)] = Status.PENDING
    blank_invalid(group)
    return group, faults


def repair(writer: Writer) -> None:
    """Rewrite each damaged group from what is left of it, all in one commit."""
    mended = {}
    for path in writer.paths():
        _, faults, lost = writer.examine(path)
        if faults or lost:
            mended[path] = salvaged(writer, path)[0]
    if mended:
        writer.commit(mended)
