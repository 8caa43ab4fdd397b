"""The results that a store has set aside, under `archive/NAME/n`."""

from __future__ import annotations

import json
from collections.abc import Mapping

from storage.archive_view import ORIGIN, archives_among
from storage.archive_view import parts_of as parts_of
from storage.groups import Group
from storage.store import Store
from sweeps.scope import Scope, Withdrawn
from sweeps.spec.labels import Label

DROPPED = "dropped"
"""The attribute of archived results that `eignet drop` took out. No run brings those back."""


def archive_numbers(store: Store, name: str) -> list[int]:
    """Those of an experiment's archives, the oldest first."""
    return [number for owner, number in archives_among(store.nodes) if owner == name]


def next_archive(store: Store, name: str) -> str:
    """The path of an experiment's next archive."""
    return f"archive/{name}/{max(archive_numbers(store, name), default=0) + 1}"


def removed(store: Store, name: str) -> dict[str, Group | None]:
    """The changes that remove everything about an experiment, but for its archives."""
    return {path: None for top in parts_of(name).values() for path in store.paths(top)}


def archived(store: Store, name: str) -> dict[str, Group | None]:
    """The changes that move everything about an experiment into a new archive."""
    changes = removed(store, name)
    groups = {path: store.read(path) for path in changes}
    return changes | new_archive(store, name, groups)


def new_archive(
    store: Store, name: str, groups: Mapping[str, Group], withdrawn: Withdrawn | None = None
) -> dict[str, Group]:
    """The groups of an archive that holds an experiment's `groups`, given by their usual paths.

    Its fits leave out the `withdrawn` labels, by default those that the store's leave out.
    """
    archive = next_archive(store, name)
    return {f"{archive}/{ORIGIN}": origin_of(store, name, withdrawn)} | {
        f"{archive}/{part}{path.removeprefix(top)}": group
        for part, top in parts_of(name).items()
        for path, group in groups.items()
        if f"{path}/".startswith(f"{top}/")
    }


def described_archives(store: Store) -> list[str]:
    """Each archive as "NAME/n", and what it holds if it was dropped."""
    described = []
    for name, number in archives_among(store.nodes):
        dropped = store.attributes(f"archive/{name}/{number}/results").get(DROPPED)
        described.append(f"{name}/{number}" + (f" (dropped: {dropped})" if dropped else ""))
    return described


def origin_of(store: Store, name: str, withdrawn: Withdrawn | None = None) -> Group:
    """What the root says of an experiment now, so that its archive is shown as it stood."""
    scope, attrs = Scope.of(store), {"fingerprint": store.attributes(name)["fingerprint"]}
    if scope.knows(name):
        attrs["withdrawn"] = json.dumps(scope.withdrawn[name] if withdrawn is None else withdrawn)
        attrs["listed"] = json.dumps(scope.last_listed(store, name))
    spec = json.loads(store.attrs.get("spec", "{}"))
    if table := spec.get("experiments", {}).get(name):
        attrs["spec"] = json.dumps(spec | {"experiments": {name: table}})
        attrs["versions"] = store.attrs.get("versions", "{}")
    return Group({}, attrs=attrs)


def labels_of_specs(store: Store, archive: str) -> dict[str, list[Label]]:
    """The labels that specs had listed when an archive was made. Empty if it does not say."""
    origin = store.attributes(path) if (path := f"{archive}/{ORIGIN}") in store else {}
    withdrawn, listed = (json.loads(origin.get(key, "{}")) for key in ("withdrawn", "listed"))
    return {dim: [*labels, *withdrawn.get(dim, [])] for dim, labels in listed.items()}


def was_just_dropped(store: Store, name: str) -> bool:
    """Whether an experiment's newest archive holds dropped entries of its present results."""
    numbers = archive_numbers(store, name)
    newest = store.attributes(f"archive/{name}/{numbers[-1]}/results") if numbers else {}
    return DROPPED in newest and newest["fingerprint"] == store.attributes(name)["fingerprint"]
