"""Zarr's metadata of groups, and the bytes of any metadata."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

Node = dict[str, Any]
"""The contents of one `zarr.json`."""


def group_node(attrs: Mapping[str, Any]) -> Node:
    """That of a group with these attributes."""
    return {
        "zarr_format": 3,
        "node_type": "group",
        "attributes": dict(attrs),
        "consolidated_metadata": {"kind": "inline", "must_understand": False, "metadata": {}},
    }


def encoded(node: Mapping[str, Any]) -> bytes:
    """As JSON."""
    return json.dumps(node, default=lambda array: array.tolist()).encode()


def parents(path: str) -> list[str]:
    """The groups above a path, but for the root."""
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]
