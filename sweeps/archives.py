"""The results that a store has set aside, under `archive/NAME/n`."""

from __future__ import annotations

from pathlib import PurePosixPath

from storage.groups import Group
from storage.store import Store

DROPPED = "dropped"
"""The attribute of archived results that `eignet drop` took out. No run brings those back."""


def parts_of(name: str) -> dict[str, str]:
    """The top group of each part of an experiment, by that part's name in an archive."""
    return {"results": name, "exponents": f"exponents/{name}", "history": f"history/{name}"}


def archive_numbers(store: Store, name: str) -> list[int]:
    """Those of an experiment's archives, the oldest first."""
    return sorted({int(PurePosixPath(path).parts[2]) for path in store.paths(f"archive/{name}")})


def next_archive(store: Store, name: str) -> str:
    """The path of an experiment's next archive."""
    return f"archive/{name}/{max(archive_numbers(store, name), default=0) + 1}"


def removed(store: Store, name: str) -> dict[str, Group | None]:
    """The changes that remove everything about an experiment, but for its archives."""
    return {path: None for top in parts_of(name).values() for path in store.paths(top)}


def archived(store: Store, name: str) -> dict[str, Group | None]:
    """The changes that move everything about an experiment into a new archive."""
    archive = next_archive(store, name)
    return removed(store, name) | {
        f"{archive}/{part}{path.removeprefix(top)}": store.read(path)
        for part, top in parts_of(name).items()
        for path in store.paths(top)
    }
