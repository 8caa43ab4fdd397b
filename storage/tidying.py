"""What follows a commit: deleting what it replaced, and copying its metadata beside each node."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from storage.digests import digest_chunks
from storage.nodes import encoded, parents
from storage.store import ROOT, Store


def tidy(store: Store, paths: Iterable[str], former_axes: Collection[str] = ()) -> None:
    """Delete the chunks of these groups' other generations, and `mirror` the groups.

    The root must hold every amendment, since their files go too.
    """
    stray: dict[bool, list[str]] = {False: [], True: []}
    nodes = set()
    living = {path.casefold() for path in store.paths()}
    for path in paths:
        if path not in store and path.casefold() in living and store.place.read([ROOT.upper()]):
            continue  # This file system takes the folder of a former name for the present one's.
        kept, layout = set(), store.layouts[path]
        if path in store:
            for name in layout.arrays:
                kept |= {f"{path}/{name}/{ROOT}", *store.chunks(path, name).keys()}
                nodes.add(f"{path}/{name}")
            if layout.stamps:
                kept |= digest_chunks(path, store.nodes[f"{path}/status"]).keys().keys()
            nodes |= {path, *parents(path)}
        for key in store.place.keys(path):
            name = key.removeprefix(f"{path}/").partition("/")[0]
            child = f"{path}/{name}"
            if name == ROOT:
                ours = path not in store.nodes
            else:  # A child that the root lists is another group's business, or a user's.
                ours = (path in store and name in layout.arrays) or child not in store.nodes
            if ours and key not in kept:
                stray[name in layout.labels or child in former_axes].append(key)
    # Labels go last: a reader who finds them gone must find no values either.
    for keys in filter(None, stray.values()):
        store.place.delete(keys)
    mirror(store, nodes)


def mirror(store: Store, paths: Iterable[str]) -> None:
    """Serve the readers that do not use consolidated metadata."""
    wanted = {
        f"{path}/{ROOT}": encoded(
            {key: item for key, item in store.nodes[path].items() if key != "consolidated_metadata"}
        )
        for path in paths
    }
    found = store.place.read(wanted)
    if changed := {key: text for key, text in wanted.items() if found.get(key) != text}:
        store.place.write(changed)
