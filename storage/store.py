"""Reading a store. Its root `zarr.json` holds all metadata, and alone says what exists."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

import numpy as np

from storage.chunks import Chunks
from storage.digests import Digests, digest_chunks, digests_of
from storage.errors import StoreDamagedError, StoreError
from storage.groups import Group, Variable
from storage.layout import Layout
from storage.locating import place_of
from storage.losses import Mask, done_without_error, give_up, lacking_figures
from storage.places import Location
from storage.status import finished_in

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
        if not self.refresh() and not missing_ok:
            raise StoreError(f"{self.place}: there is no store here; `eignet run` makes one")

    def __contains__(self, path: str) -> bool:
        if path not in self.layouts or path not in self.nodes:
            return False
        # A group that was removed keeps a bare node for as long as there are groups below it.
        return all(f"{path}/{name}" in self.nodes for name in self.layouts[path].arrays)

    def paths(self, under: str = "") -> list[str]:
        """The groups at or below a path."""
        prefix = f"{under}/" if under else ""
        return [path for path in self.layouts if path in self and f"{path}/".startswith(prefix)]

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
            lost |= self._mismatched(path, group, stored)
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
        stamps, chunks = np.empty_like(stored), self.chunks(path, "status")
        for region in map(chunks.region, chunks.keys().values()):
            stamps[region] = stored[region] - digests_of(group, region)
        known = self.layouts[path].stamps
        mismatched = finished_in(group) & ~np.isin(stamps, known)
        if mismatched.any() and (root := self.place.read([ROOT]).get(ROOT)):
            # A run may have added stamps since we read the root.
            latest = _layouts(json.loads(root)["attributes"]["layouts"]).get(path)
            if latest and latest.stamps[: len(known)] == known:
                mismatched &= ~np.isin(stamps, latest.stamps)
        return mismatched


def _layouts(text: str) -> dict[str, Layout]:
    return {path: Layout(**kept) for path, kept in json.loads(text).items()}
