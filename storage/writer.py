"""Changing a store, so that a kill at any moment leaves the old state or the new one."""

from __future__ import annotations

import contextlib
import json
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from storage.chunks import Chunks, Position
from storage.digests import digest_chunks, digests_of
from storage.errors import StoreError, StoreWriteError
from storage.groups import Group
from storage.layout import Layout
from storage.places import Location
from storage.status import FINISHED
from storage.store import FORMAT, ROOT, Contents, Store

_PARTIAL_METADATA = re.compile(r"(.*/)?zarr\.json\.[0-9a-f]{32}\.partial")


@contextlib.contextmanager
def writing(location: Location, *, create: bool = False) -> Iterator[Writer]:
    """Lock a store, and clear away whatever a killed writer left half done."""
    writer = Writer(location, missing_ok=create)
    with writer.place.locked():
        writer.take_over()
        yield writer


class Writer(Store):
    """A store whose lock we hold. Threads may share it."""

    def __init__(self, location: Location, *, missing_ok: bool) -> None:
        super().__init__(location, missing_ok=missing_ok)
        self._turn = threading.RLock()
        self._axes: set[str] = set()
        self._root_version: str | None = None

    def take_over(self) -> None:
        """Once the lock is ours, go on from wherever the last writer stopped."""
        self._root_version = self.place.version(ROOT)
        self.refresh()
        self._delete([key for key in self.place.keys() if _PARTIAL_METADATA.fullmatch(key)])  # noqa: SIM118
        self._tidy(self.layouts)

    def check(self) -> None:
        """Raise `StoreWriteError` unless the store and its lock are still those that we opened.

        Every change begins with this. It reads one file, or makes two small requests to S3.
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
    ) -> None:
        """Replace groups, or remove those given as None, all at once.

        New chunks go beside the old ones, and writing the root is the commit. A group that is
        only `extended`, by labels or variables, keeps its chunks' keys where it can.
        """
        with self._turn:
            self.check()
            if not self.attrs:  # Claim the place first, or a kill would leave unexplained files.
                self._write_root({}, {}, {})
            nodes, layouts = dict(self.nodes), dict(self.layouts)
            for path, group in groups.items():
                old = layouts.get(path)
                self._axes.update(f"{path}/{dim}" for dim in (old.labels if old else ()))
                for name in old.arrays if old else ():
                    nodes.pop(f"{path}/{name}", None)
                nodes.pop(path, None)
                if group is not None:
                    extends = path in extended and path in self
                    layouts[path] = old.next(group, extends=extends) if old else Layout.first(group)
                    nodes |= self._stage(path, group, layouts[path])
            for path in list(nodes):
                for parent in PurePosixPath(path).parents[:-1]:
                    nodes.setdefault(str(parent), _group_node({}))
            self._write_root(self.attrs | dict(attrs or {}), layouts, nodes)
            self._tidy(groups)

    def annotate(self, path: str, attrs: Mapping[str, Any]) -> None:
        """Change some of a group's attributes."""
        with self._turn:
            node = _group_node(self.attributes(path) | dict(attrs))
            self._write_root(self.attrs, self.layouts, self.nodes | {path: node})
            self._mirror([path])

    def overwrite(
        self, path: str, group: Group, chunks: Mapping[str, Collection[Position]]
    ) -> None:
        """Write some chunks of results in place: the details, the errors, and the status last."""
        with self._turn:
            encoded = {
                name: self.chunks(path, name).encode(group.variables[name].values, positions)
                for name, positions in chunks.items()
            }
            errors, status = encoded.pop("error", {}), encoded.pop("status", {})
            changed = {position for positions in chunks.values() for position in positions}
            details = _encoded_digests(
                path, group, self.layouts[path], self.nodes[f"{path}/status"], changed
            )
            for contents in encoded.values():
                details |= contents
            self.check()
            for contents in (details, errors, status):
                self._write(contents)

    def _tidy(self, paths: Collection[str]) -> None:
        """Delete the chunks of other generations, then copy each node's metadata beside it."""
        stray: dict[bool, list[str]] = {False: [], True: []}
        nodes = set()
        for path in paths:
            kept = set()
            axes = self._axes | {f"{path}/{dim}" for dim in self.layouts[path].labels}
            if path in self:
                for name in self.layouts[path].arrays:
                    kept |= {f"{path}/{name}/{ROOT}", *self.chunks(path, name).keys()}
                    nodes.add(f"{path}/{name}")
                if self.layouts[path].stamps:
                    kept |= digest_chunks(path, self.nodes[f"{path}/status"]).keys().keys()
                nodes |= {path, *map(str, PurePosixPath(path).parents[:-1])}
            for key in self.place.keys(path):
                child = f"{path}/{PurePosixPath(key).relative_to(path).parts[0]}"
                if child == f"{path}/{ROOT}":
                    ours = path not in self.nodes
                else:  # A child that the root lists is another group's business, or a user's.
                    ours = child in nodes or child not in self.nodes
                if ours and key not in kept:
                    stray[child in axes].append(key)
        # Labels go last: a reader who finds them gone must find no values either.
        for keys in stray.values():
            self._delete(keys)
        self._mirror(nodes)

    def _stage(self, path: str, group: Group, layout: Layout) -> dict[str, dict[str, Any]]:
        nodes = {path: _group_node(group.attrs)}
        contents: dict[str, bytes] = {}
        for name, variable in group.arrays().items():
            node = nodes[f"{path}/{name}"] = layout.metadata(variable)
            contents |= Chunks(f"{path}/{name}", node).encode(variable.values)
        if "status" in group.variables:
            contents |= _encoded_digests(path, group, layout, nodes[f"{path}/status"])
        self.place.write(contents)
        return nodes

    def _write_root(
        self, attrs: dict[str, Any], layouts: dict[str, Layout], nodes: dict[str, dict[str, Any]]
    ) -> None:
        attrs = attrs | {"eignet_format": FORMAT}
        layouts = {path: self._stamped(path, layout, nodes) for path, layout in layouts.items()}
        # Zarr expects the children of a group to stand together, after those of higher groups.
        order = sorted(nodes, key=lambda path: (path.count("/"), path.split("/")))
        kept = json.dumps({path: vars(layout) for path, layout in layouts.items()})
        root = _group_node(attrs | {"layouts": kept})
        root["consolidated_metadata"]["metadata"] = {path: nodes[path] for path in order}
        self.check()
        self.place.write({ROOT: _encoded(root)})
        self._root_version = self.place.version(ROOT)
        self.attrs, self.layouts, self.nodes = attrs, layouts, nodes

    def _stamped(self, path: str, layout: Layout, nodes: Mapping[str, dict[str, Any]]) -> Layout:
        """The layout, with a new stamp if these nodes change the attributes of results."""
        if not layout.stamps or path not in nodes or path not in self.nodes:
            return layout
        unchanged = _encoded(nodes[path]["attributes"]) == _encoded(self.attributes(path))
        return layout if unchanged else layout.restamped()

    def _mirror(self, paths: Iterable[str]) -> None:
        """Serve the readers that do not use consolidated metadata."""
        wanted = {
            f"{path}/{ROOT}": _encoded(
                {
                    key: item
                    for key, item in self.nodes[path].items()
                    if key != "consolidated_metadata"
                }
            )
            for path in paths
        }
        found = self.place.read(wanted)
        self._write({key: text for key, text in wanted.items() if found.get(key) != text})

    def _write(self, contents: Mapping[str, bytes]) -> None:
        if contents:
            self.place.write(contents)

    def _delete(self, keys: Collection[str]) -> None:
        if keys:
            self.place.delete(keys)


def _encoded_digests(
    path: str,
    group: Group,
    layout: Layout,
    status_metadata: dict[str, Any],
    changed: Collection[Position] = ((),),
) -> dict[str, bytes]:
    """The chunks of digests whose positions begin like one that has `changed`, by default all."""
    if not layout.stamps:
        return {}
    chunks = digest_chunks(path, status_metadata)
    positions = [
        position
        for position in chunks.keys().values()
        if any(position[:count] in changed for count in range(len(position) + 1))
    ]
    digests = np.zeros(status_metadata["shape"], np.uint32)
    for region in map(chunks.region, positions):
        finished = np.isin(group.variables["status"].values[region], FINISHED)
        stamped = digests_of(group, region) + np.uint32(layout.stamps[-1])
        digests[region] = np.where(finished, stamped, 0)  # Zeros take no room.
    return chunks.encode(digests, positions)


def _group_node(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "zarr_format": 3,
        "node_type": "group",
        "attributes": dict(attrs),
        "consolidated_metadata": {"kind": "inline", "must_understand": False, "metadata": {}},
    }


def _encoded(node: Mapping[str, Any]) -> bytes:
    return json.dumps(node, default=lambda array: array.tolist()).encode()
