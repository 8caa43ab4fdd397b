"""A stored group that is being filled in, entry by entry."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from storage.chunks import Position
from storage.groups import Group, Values
from storage.writer import Writer


class OpenGroup:
    """A group in memory, and which of their chunks the store has yet to see."""

    def __init__(self, writer: Writer, path: str, group: Group) -> None:
        self.writer, self.path, self.group = writer, path, group
        self._dirty: dict[str, set[Position]] = defaultdict(set)

    def amend(self) -> None:
        """Store the group's attributes, and make room for any variables that it has gained."""
        self.writer.amend(self.path, self.group)

    def put(self, name: str, flat: Values, values: Values) -> None:
        """Set entries of one variable, given by their positions in the flattened array."""
        variable = self.group.variables[name]
        before = variable.take(flat)
        variable.put(flat, values)
        changed = flat[(before != values) & ((before == before) | (values == values))]
        shape = variable.held.shape
        sizes = [self.writer.layouts[self.path].chunks[dim] for dim in variable.dims]
        is_dirty = np.zeros([-(-length // n) for length, n in zip(shape, sizes, strict=True)], bool)
        index = zip(np.unravel_index(changed, shape), sizes, strict=True)
        is_dirty[tuple(i // n for i, n in index)] = True
        self._dirty[name].update(map(tuple, np.argwhere(is_dirty).tolist()))

    def flush(self) -> None:
        """Write what has changed."""
        if self.group.variables.keys() - self.writer.layouts[self.path].arrays:
            self.amend()
        if chunks := {name: positions for name, positions in self._dirty.items() if positions}:
            self.writer.overwrite(self.path, self.group, chunks)
        self._dirty.clear()


def grow_together(wider: Mapping[OpenGroup, Group]) -> None:
    """Have groups of one store go on with ones that hold all that they do, in one commit."""
    if not wider:
        return
    for opened in wider:
        opened.flush()
    groups = {opened.path: group for opened, group in wider.items()}
    next(iter(wider)).writer.commit(groups, extended=groups)
    for opened, group in wider.items():
        opened.group = group
