"""One archive of a store, `STORE/archive/NAME/n`, as a store of its own that cannot be written."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NoReturn

from storage.errors import StoreError
from storage.places import Place

ROOT = "zarr.json"

ORIGIN = "origin"
"""The group of an archive whose attributes keep what the root said of its experiment."""


def parts_of(name: str) -> dict[str, str]:
    """The top group of each part of an experiment, by that part's name in an archive."""
    return {"results": name, "exponents": f"exponents/{name}", "history": f"history/{name}"}


def archives_among(nodes: Iterable[str]) -> list[tuple[str, int]]:
    """The experiment and the number of each archive among the nodes of a root, sorted."""
    found = []
    for node in nodes:
        match node.split("/"):
            case ["archive", name, number, "results", "status"]:
                found.append((name, int(number)))
    return sorted(found)


class ArchiveView(Place):
    """Shows an archive's groups at the paths that they had, under a root that lists only them."""

    def __init__(self, store: Place, archive: str) -> None:
        """`archive` is "NAME/n"."""
        self._store, self._archive = store, archive
        self._top, self._name = f"archive/{archive}", archive.partition("/")[0]
        self._tops = {f"{self._top}/{part}": top for part, top in parts_of(self._name).items()}
        """Where each part is shown, by where it is stored."""

    def __str__(self) -> str:
        return f"{str(self._store).rstrip('/')}/{self._top}"

    def read(self, keys: Iterable[str]) -> dict[str, bytes]:
        keys, stored_tops = list(keys), {shown: top for top, shown in self._tops.items()}
        shown = {stored: key for key in keys if (stored := _moved(key, stored_tops))}
        found = {shown[key]: content for key, content in self._store.read(shown).items()}
        return found | ({ROOT: self._root()} if ROOT in keys else {})

    def version(self, key: str) -> str | None:
        return self._store.version(ROOT) if self.read([key]) else None

    def keys(self, prefix: str = "") -> Iterator[str]:
        shown = (_moved(key, self._tops) for key in self._store.keys(self._top))
        return (key for key in shown if key and PurePosixPath(key).is_relative_to(prefix))

    def write(self, contents: Mapping[str, bytes]) -> None:
        self._refuse()

    def delete(self, keys: Iterable[str]) -> None:
        self._refuse()

    def locked(self) -> contextlib.AbstractContextManager[None]:
        self._refuse()

    def check(self) -> None:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise StoreError(f"{self} is an archive, which never changes; merge it into a new store")

    def _root(self) -> bytes:
        root = json.loads(self._store.read([ROOT]).get(ROOT, "{}"))
        nodes = (root.get("consolidated_metadata") or {}).get("metadata", {})
        archives = [f"{name}/{number}" for name, number in archives_among(nodes)]
        if self._archive not in archives:
            fix = f"choose from {', '.join(archives)}" if archives else "it has none"
            raise StoreError(f"{self._store} has no {self._top}; {fix}")
        shown = self._shown(nodes)
        results = shown[self._name]["attributes"]
        results["folder"] = str(PurePosixPath("../../..", results["folder"]))  # From the store.
        store_name = PurePosixPath(str(self._store)).name
        origin = nodes.get(f"{self._top}/{ORIGIN}", {}).get("attributes", {})
        root["attributes"] = {
            **_former_root(self._name, results, origin),
            "archive": f"Archive {self._archive} of {store_name}",
            "experiments": [self._name],
            "eignet_format": root["attributes"]["eignet_format"],
            "layouts": json.dumps(self._shown(json.loads(root["attributes"]["layouts"]))),
        }
        root["consolidated_metadata"]["metadata"] = shown
        return json.dumps(root).encode()

    def _shown(self, by_path: Mapping[str, Any]) -> dict[str, Any]:
        return {new: item for path, item in by_path.items() if (new := _moved(path, self._tops))}


def _former_root(name: str, results: dict[str, Any], origin: dict[str, Any]) -> dict[str, str]:
    """The spec, the versions and the scope of archived results. The store's may be others now."""
    if origin.get("fingerprint") != results["fingerprint"]:
        # Earlier releases kept no origin, and 0.1.0 kept neither numerics nor a scope.
        origin = {"withdrawn": "{}"} if "numerics" in results else {}
    withdrawn = {name: json.loads(origin["withdrawn"])} if "withdrawn" in origin else {}
    table_only = json.dumps({"experiments": {name: json.loads(results["settings"])}})
    return {
        "spec": origin.get("spec", table_only),
        "versions": origin.get("versions", "{}"),
        "scope": json.dumps({"experiments": [name], "withdrawn": withdrawn}),
    }


def _moved(path: str, tops: Mapping[str, str]) -> str | None:
    """A path under one of some groups, once that has moved. None if it is under none of them."""
    for old, new in tops.items():
        if f"{path}/".startswith(f"{old}/"):
            return new + path.removeprefix(old)
    return None
