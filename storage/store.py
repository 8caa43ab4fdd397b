"""Reading a store. Its root `zarr.json` holds all metadata, and alone says which groups exist."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

import numpy as np

from storage.amendments import read_amendments
from storage.chunks import Chunks
from storage.digests import Digests, digest_chunks, digests_of, finished_places
from storage.errors import StoreDamagedError, StoreError
from storage.groups import Group, Variable
from storage.layout import Layout
from storage.locating import place_of
from storage.losses import Mask, done_without_error, give_up, lacking_figures
from storage.nodes import parents
from storage.places import Location
from storage.sparse import dense

FORMAT = 2
ROOT = "zarr.json"


class Contents(NamedTuple):
    """What is left of a group, and what is not."""

    group: Group
    faults: dict[str, str]
    """The key of each chunk that is "missing" or "damaged"."""
    lost: int
    """How many entries were finished by their status alone. In `group` they are pending."""


class Store:
    """The state of a store at its last commit."""

    def __init__(self, location: Location, *, missing_ok: bool = False) -> None:
        self.place = place_of(location)
        self.attrs: dict[str, Any] = {}
        self.layouts: dict[str, Layout] = {}
        """Of every path that ever held a group."""
        self.nodes: dict[str, dict[str, Any]] = {}
        self.amended: set[str] = set()
        """The groups whose latest state is in an amendment, and not yet in the root."""
        self._below: tuple[dict[str, Layout], dict[str, list[str]]] = {}, {}
        self._latest: tuple[str | None, dict[str, Layout]] = None, {}
        if not self.refresh() and not missing_ok:
            raise StoreError(f"{self.place}: there is no store here; `eignet run` makes one")

    def __contains__(self, path: str) -> bool:
        if path not in self.layouts or path not in self.nodes:
            return False
        # A group that was removed keeps a bare node for as long as there are groups below it.
        return all(f"{path}/{name}" in self.nodes for name in self.layouts[path].arrays)

    def paths(self, under: str = "") -> list[str]:
        """The groups at or below a path."""
        layouts, (indexed, below) = self.layouts, self._below
        if indexed is not layouts:
            below = {}
            for path in layouts:
                for top in ("", *parents(path), path):
                    below.setdefault(top, []).append(path)
            self._below = layouts, below
        return [path for path in below.get(under, []) if path in self]

    def attributes(self, path: str) -> dict[str, Any]:
        """A group's attributes."""
        return dict(self.nodes[path]["attributes"])

    def refresh(self) -> bool:
        """Catch up with the last commit. False if the place is empty."""
        content = self.place.read([ROOT]).get(ROOT)
        if content is None and all(key.endswith(".partial") for key in self.place.keys()):  # noqa: SIM118
            return False
        try:
            root = json.loads(content or b"")
            attrs = root["attributes"]
            version = attrs["eignet_format"]
        except (ValueError, KeyError, TypeError):
            raise StoreError(
                f"{self.place} holds something that is not an eignet store; choose another path"
            ) from None
        if version > FORMAT:
            raise StoreError(f"{self.place} has the newer format {version}; upgrade eignet")
        if not root.get("consolidated_metadata"):
            raise StoreDamagedError(
                f"{self.place} has lost its consolidated metadata; "
                "restore it with zarr.consolidate_metadata"
            )
        self.layouts = _layouts(attrs.pop("layouts"))
        if isinstance(attrs.get("versions"), dict):  # As in format 1. NetCDF has no such attribute.
            attrs["versions"] = json.dumps(attrs["versions"])
        self.attrs, self.nodes = attrs, root["consolidated_metadata"]["metadata"]
        amendments = read_amendments(self.place, self.layouts)
        self.amended = {path for path in amendments if path in self}
        for path in self.amended:
            self.layouts[path] = amendments[path].layout
            self.nodes |= amendments[path].nodes
        return True

    def chunks(self, path: str, name: str) -> Chunks:
        """The chunks of one array."""
        return Chunks(f"{path}/{name}", self.nodes[f"{path}/{name}"])

    def examine(self, path: str) -> Contents:
        """Read a group, checking every chunk and every finished entry."""
        layout = self.layouts[path]
        group = Group({dim: layout.axis(dim) for dim in layout.labels}, attrs=self.attributes(path))
        faults: dict[str, str] = {}
        # A writer records the status last, so whatever it makes valid is there to be read next.
        for name in sorted(layout.arrays, key=lambda name: name != "status"):
            chunks, node = self.chunks(path, name), self.nodes[f"{path}/{name}"]
            values, unread = chunks.decode(self.place.read(chunks.keys()))
            faults |= unread
            dims = tuple(node.get("dimension_names") or ())
            group.variables[name] = Variable(dims, values, node["attributes"])
        group.variables = {n: group.variables[n] for n in layout.arrays if n not in group.axes}
        if "status" not in group.variables:
            return Contents(group, faults, 0)
        lost = done_without_error(group)
        if layout.stamps:
            chunks = digest_chunks(path, self.nodes[f"{path}/status"])
            stored, unread = chunks.decode(self.place.read(chunks.keys()))
            faults |= unread
            lost |= self._mismatched(path, group, dense(stored))
        else:
            lost |= lacking_figures(group)
        if lost.any():
            give_up(group, lost)
        return Contents(group, faults, int(lost.sum()))

    def salvage(self, path: str) -> tuple[Group, dict[str, str]]:
        """What is left of a group, and the fault of each chunk that is not."""
        group, faults, _ = self.examine(path)
        return group, faults

    def read(self, path: str) -> Group:
        """A whole group, or `StoreDamagedError`."""
        group, faults = self.salvage(path)
        for key, fault in faults.items():
            raise StoreDamagedError(
                f"{self.place}: the chunk {key} is {fault}; "
                "`eignet verify --repair` marks what was lost for recomputing"
            )
        return group

    def _mismatched(self, path: str, group: Group, stored: Digests) -> Mask:
        """The finished entries whose stored digest is not their own plus a stamp of the root's."""
        chunks, mismatched = self.chunks(path, "status"), np.zeros(stored.shape, bool)
        known, has_looked = self.layouts[path].stamps, False
        for region in map(chunks.region, chunks.keys().values()):
            places = finished_places(group, region)
            stamps = stored.reshape(-1)[places] - digests_of(group, places)
            if not has_looked and not np.isin(stamps, known).all():
                known, has_looked = self._latest_stamps(path), True
            mismatched.flat[places] = ~np.isin(stamps, known)
        return mismatched

    def _latest_stamps(self, path: str) -> list[int]:
        """A group's stamps, with those that a run has added since we read the root."""
        layout = self.layouts[path]
        amendment = read_amendments(self.place, {path: layout}).get(path)
        stamps = amendment.layout.stamps if amendment else layout.stamps
        version = self.place.version(ROOT)
        if version != self._latest[0] and (root := self.place.read([ROOT]).get(ROOT)):
            self._latest = version, _layouts(json.loads(root)["attributes"]["layouts"])
        latest = self._latest[1].get(path)
        follows = latest and latest.stamps[: len(layout.stamps)] == layout.stamps
        return [*stamps, *latest.stamps] if latest and follows else stamps


def _layouts(text: str) -> dict[str, Layout]:
    return {path: Layout(**kept) for path, kept in json.loads(text).items()}
