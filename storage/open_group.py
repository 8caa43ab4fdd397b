"""A stored group that is being filled in, entry by entry."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from storage.chunks import Position
from storage.groups import Group, Values
from storage.writer import Writer


class OpenGroup:
    """A group in memory, and which of their chunks the store has yet to see."""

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
        is_dirty = np.zeros([-(-length // n) for length, n in zip(shape, sizes, strict=True)], bool)
        index = zip(np.unravel_index(changed, shape), sizes, strict=True)
        is_dirty[tuple(i // n for i, n in index)] = True
        self._dirty[name].update(map(tuple, np.argwhere(is_dirty).tolist()))

    def flush(self) -> None:
        """Write what has changed."""
        if chunks := {name: positions for name, positions in self._dirty.items() if positions}:
            self.writer.overwrite(self.path, self.group, chunks)
        self._dirty.clear()
