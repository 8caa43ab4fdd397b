"""Changing a store, so that a kill at any moment leaves the old state or the new one."""

from __future__ import annotations

import contextlib
import json
import re
import threading
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from storage.amendments import Amendment, amendment_key
from storage.chunks import Chunks, Position
from storage.digests import digest_chunks, encoded_digests
from storage.errors import StoreError, StoreWriteError
from storage.groups import Group
from storage.layout import Layout
from storage.nodes import Node, encoded, group_node, parents
from storage.places import Location
from storage.sparse import blank
from storage.store import FORMAT, ROOT, Contents, Store
from storage.tidying import mirror, tidy

ROOT_BYTES_A_CHANGE = 2**16
"""The root is written again once it has gained one amendment for every so many of its bytes."""

_PARTIAL_METADATA = re.compile(r"(.*/)?zarr\.json\.[0-9a-f]{32}\.partial")


@contextlib.contextmanager
def writing(location: Location, *, create: bool = False) -> Iterator[Writer]:
    """Lock a store, and clear away whatever a killed writer left half done."""
    writer = Writer(location, missing_ok=create)
    with writer.place.locked():
        writer.take_over()
        try:
            yield writer
        finally:
            with contextlib.suppress(StoreWriteError):  # They are durable as they are.
                writer.commit_amendments()


class Writer(Store):
    """A store whose lock we hold. Threads may share it."""

    def __init__(self, location: Location, *, missing_ok: bool) -> None:
        super().__init__(location, missing_ok=missing_ok)
        self._turn = threading.RLock()
        self._root_bytes = 0
        self._has_amended = False
        self._root_version: str | None = None

    def take_over(self) -> None:
        """Once the lock is ours, go on from wherever the last writer stopped."""
        self._root_version = self.place.version(ROOT)
        self.refresh()
        if partial := [key for key in self.place.keys() if _PARTIAL_METADATA.fullmatch(key)]:  # noqa: SIM118
            self.place.delete(partial)
        self.commit_amendments()
        tidy(self, self.layouts)

    def check(self) -> None:
        """Raise `StoreWriteError` unless the store and its lock are still those that we opened.

        Every change begins with this. It opens one file, or makes two small requests to S3.
        """
        with self._turn:
            self.place.check()
            try:
                version = self.place.version(ROOT)
            except StoreError:  # A passing fault tells nothing, and a lasting one stops a write.
                return
            if version != self._root_version:
                raise StoreWriteError(
                    f"{self.place}: something else has deleted or changed the store, "
                    "so writing stopped; run again"
                )

    def examine(self, path: str) -> Contents:
        """Read a group. A store that has gone is not mistaken for a damaged one."""
        contents = super().examine(path)
        self.check()
        return contents

    def commit(
        self,
        groups: Mapping[str, Group | None],
        *,
        extended: Collection[str] = (),
        attrs: Mapping[str, Any] | None = None,
        annotations: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        """Replace groups, or remove those given as None, all at once.

        New chunks go beside the old ones, and writing the root is the commit. A group that is
        only `extended`, by labels or variables, keeps its chunks' keys where it can. `attrs`
        changes some of the root's attributes, and `annotations` some of other groups', by path.
        """
        with self._turn:
            self.check()
            if not self.attrs:  # Claim the place first, or a kill would leave unexplained files.
                self._write_root({}, {}, {})
            nodes, layouts = dict(self.nodes), dict(self.layouts)
            former_axes: set[str] = set()
            for path, group in groups.items():
                old = layouts.get(path)
                former_axes.update(f"{path}/{dim}" for dim in (old.labels if old else ()))
                for name in old.arrays if old else ():
                    nodes.pop(f"{path}/{name}", None)
                nodes.pop(path, None)
                if group is not None:
                    extends = path in extended and path in self
                    layouts[path] = old.next(group, extends=extends) if old else Layout.first(group)
                    nodes |= self._stage(path, group, layouts[path])
            for path, changed in (annotations or {}).items():
                nodes[path] = group_node(nodes[path]["attributes"] | dict(changed))
            emptied = _set_parents(nodes, [path for path in groups if path not in nodes], layouts)
            self._write_root(self.attrs | dict(attrs or {}), layouts, nodes)
            tidy(self, groups, former_axes)
            mirror(self, annotations or ())
            if emptied:
                self.place.delete([f"{path}/{ROOT}" for path in emptied])

    def amend(self, path: str, group: Group) -> None:
        """Give stored results the attributes of a group, and its new variables, still blank.

        Unlike a commit, this costs on average no more in a large store than in a small one.
        """
        with self._turn:
            self.check()
            layout = self.layouts[path]
            nodes = {path: group_node(self.attributes(path) | group.attrs)}
            nodes |= {f"{path}/{name}": self.nodes[f"{path}/{name}"] for name in layout.arrays}
            new = [name for name in group.variables if name not in layout.arrays]
            contents: dict[str, bytes] = {}
            for name in new:
                held = group.variables[name].held
                node = nodes[f"{path}/{name}"] = layout.metadata(group.variables[name])
                contents |= Chunks(f"{path}/{name}", node).encode(blank(held.shape, held.dtype))
            self._write(contents)
            layout = replace(layout, arrays=[*layout.arrays, *new])
            is_due = (len(self.amended) + 1) * ROOT_BYTES_A_CHANGE >= self._root_bytes
            if is_due or not self._has_amended or not layout.stamps:
                self._write_root(self.attrs, self.layouts | {path: layout}, self.nodes | nodes)
            else:
                amendment = Amendment(layout.restamped(), nodes)
                self._write({amendment_key(path): encoded(amendment.as_json())})
                self.nodes |= nodes
                self.layouts[path] = amendment.layout
                self.amended.add(path)
            self._has_amended = True
            mirror(self, nodes)

    def commit_amendments(self) -> None:
        """Bring the root up to date, for the readers that know only Zarr."""
        with self._turn:
            if self.amended:
                self._write_root(self.attrs, self.layouts, self.nodes)

    def overwrite(
        self, path: str, group: Group, chunks: Mapping[str, Collection[Position]]
    ) -> None:
        """Write some chunks of results in place: the details, the errors, and the status last."""
        with self._turn:
            written = {
                name: self.chunks(path, name).encode(group.variables[name].held, positions)
                for name, positions in chunks.items()
            }
            errors, status = written.pop("error", {}), written.pop("status", {})
            changed = {position for positions in chunks.values() for position in positions}
            details = {}
            if stamps := self.layouts[path].stamps:
                digests = digest_chunks(path, self.nodes[f"{path}/status"])
                details = encoded_digests(digests, group, stamps[-1], changed)
            for contents in written.values():
                details |= contents
            self.check()
            for contents in (details, errors, status):
                self._write(contents)

    def _stage(self, path: str, group: Group, layout: Layout) -> dict[str, Node]:
        nodes = {path: group_node(group.attrs)}
        contents: dict[str, bytes] = {}
        for name, variable in group.arrays().items():
            node = nodes[f"{path}/{name}"] = layout.metadata(variable)
            contents |= Chunks(f"{path}/{name}", node).encode(variable.held)
        if layout.stamps:
            digests = digest_chunks(path, nodes[f"{path}/status"])
            contents |= encoded_digests(digests, group, layout.stamps[-1])
        self.place.write(contents)
        return nodes

    def _write_root(
        self, attrs: dict[str, Any], layouts: dict[str, Layout], nodes: dict[str, Node]
    ) -> None:
        attrs = attrs | {"eignet_format": FORMAT}
        layouts = {path: self._stamped(path, layout, nodes) for path, layout in layouts.items()}
        # Zarr expects the children of a group to stand together, after those of higher groups.
        order = sorted(nodes, key=lambda path: (path.count("/"), path.split("/")))
        kept = json.dumps({path: vars(layout) for path, layout in layouts.items()})
        root = group_node(attrs | {"layouts": kept})
        root["consolidated_metadata"]["metadata"] = {path: nodes[path] for path in order}
        content = encoded(root)
        self.check()
        self.place.write({ROOT: content})
        self._root_version, self._root_bytes = self.place.version(ROOT), len(content)
        self.attrs, self.layouts, self.nodes, self.amended = attrs, layouts, nodes, set()

    def _stamped(self, path: str, layout: Layout, nodes: Mapping[str, Node]) -> Layout:
        """The layout, with a new stamp if these nodes change the attributes of results."""
        if not layout.stamps or path not in nodes or path not in self.nodes:
            return layout
        unchanged = encoded(nodes[path]["attributes"]) == encoded(self.attributes(path))
        return layout if unchanged else layout.restamped()

    def _write(self, contents: Mapping[str, bytes]) -> None:
        if contents:
            self.place.write(contents)


def _set_parents(
    nodes: dict[str, Node], removed: Collection[str], layouts: Mapping[str, Layout]
) -> list[str]:
    """Add the bare groups that some node lacks above it. Take out, and return, those that held
    only `removed` groups."""
    bare = {above for path in removed for above in parents(path) if above not in layouts}
    needed = {above for path in nodes.keys() - bare for above in parents(path)}
    nodes |= {path: group_node({}) for path in needed - nodes.keys()}
    return [path for path in sorted(bare - needed, reverse=True) if nodes.pop(path, None)]
