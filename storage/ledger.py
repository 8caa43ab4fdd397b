"""A group of results that is filled in entry by entry."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from storage.chunks import Position
from storage.groups import Group, Values, fill_value
from storage.status import Status
from storage.writer import Writer

VOUCHED = {
    "error": [Status.DONE],
    "unresolved_error": [Status.UNRESOLVED],
    "uncertainty": [Status.DONE, Status.UNRESOLVED],
    "reason": [Status.UNRESOLVED, Status.FAILED, Status.INADMISSIBLE],
}
"""The variables of an entry, and the statuses under which each means something."""


def blank_results(axes: dict[str, Values]) -> Group:
    """A group of results in which nothing is requested yet."""
    group = Group(axes)
    for name in VOUCHED:
        group.add(name, tuple(axes), object if name == "reason" else np.float64)
    group.add("status", tuple(axes), np.uint8, **Status.flags())
    return group


def settle(group: Group) -> None:
    """Blank whatever the status does not vouch for, as after a kill between two writes."""
    status = group.variables["status"].values
    for name, statuses in VOUCHED.items():
        values = group.variables[name].values
        values[~np.isin(status, statuses)] = fill_value(values.dtype)


class Ledger:
    """Results in memory, and which of their chunks the store has yet to see."""

    def __init__(self, writer: Writer, path: str, group: Group) -> None:
        self.writer, self.path, self.group = writer, path, group
        self._dirty: dict[str, set[Position]] = defaultdict(set)

    def add(self, name: str, dims: tuple[str, ...]) -> None:
        """Add a variable of numbers."""
        self.group.add(name, dims, np.float64)
        self.grow(self.group)

    def grow(self, group: Group) -> None:
        """Go on with a group that holds all that ours does, and more."""
        self.flush()
        self.writer.commit({self.path: group}, extended=[self.path])
        self.group = group

    def put(self, name: str, flat: Values, values: Values) -> None:
        """Set entries of one variable, given by their positions in the flattened array."""
        variable = self.group.variables[name]
        entries = variable.values.reshape(-1)
        before = entries[flat]
        entries[flat] = values
        changed = flat[(before != values) & ((before == before) | (values == values))]
        shape = variable.values.shape
        sizes = [self.writer.layouts[self.path].chunks[dim] for dim in variable.dims]
        index = [i // n for i, n in zip(np.unravel_index(changed, shape), sizes, strict=True)]
        distinct = np.unravel_index(np.unique(np.ravel_multi_index(index, shape)), shape)
        self._dirty[name].update(zip(*(i.tolist() for i in distinct), strict=True))

    def flush(self) -> None:
        """Write what has changed."""
        if chunks := {name: positions for name, positions in self._dirty.items() if positions}:
            self.writer.overwrite(self.path, self.group, chunks)
        self._dirty.clear()
