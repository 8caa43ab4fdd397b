"""A group's new attributes and variables, kept beside it until the root is next written.

The root grows with the store, so writing it for each experiment that finds a new input or output
would cost the square of their number. An amendment adds a stamp (see `storage.digests`), so
whoever misses it finds the entries that were written since to be pending.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from storage.layout import Layout
from storage.places import Place


class Amendment(NamedTuple):
    """What replaces the root's record of one group of results."""

    layout: Layout
    nodes: dict[str, dict[str, Any]]
    """Those of the group and its arrays, by path."""

    def follows(self, layout: Layout) -> bool:
        """Whether it is a later state of these very chunks and labels."""
        earlier = self.layout.stamps[:-1][: len(layout.stamps)]
        return replace(self.layout, arrays=layout.arrays, stamps=earlier) == layout

    def as_json(self) -> dict[str, Any]:
        """As its file has it."""
        return {"layout": vars(self.layout), "nodes": self.nodes}


def amendment_key(path: str) -> str:
    """Inside the status's folder, where no other Zarr reader looks."""
    return f"{path}/status/amendment"


def read_amendments(place: Place, layouts: Mapping[str, Layout]) -> dict[str, Amendment]:
    """Those that are newer than these layouts, by path. A damaged one counts as missing."""
    paths = {amendment_key(path): path for path, layout in layouts.items() if layout.stamps}
    found = {}
    for key, content in place.read(paths).items() if paths else ():
        try:
            kept = json.loads(content)
            amendment = Amendment(Layout(**kept["layout"]), kept["nodes"])
        except (ValueError, KeyError, TypeError):
            continue
        if amendment.follows(layouts[paths[key]]):
            found[paths[key]] = amendment
    return found
