"""Checking a table against its model, and saying in one line what is wrong with it."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sweeps.errors import SettingError
from sweeps.spec.model import Spec
from sweeps.spec.names import suggestion

Model = TypeVar("Model", bound=BaseModel)
Schema = Mapping[str, Any]

AxisTables = Mapping[str, str]
"""For some names of axes, the table that they belong under."""


def validated(model: type[Model], table: Mapping[str, Any], axes: AxisTables) -> Model:
    """The table as an instance of the model. Raises `SettingError` with the key and the fix."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the first is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path, known = _locate(model.model_json_schema(), fault["loc"])
    given = fault["input"]
    match fault["type"]:
        case "extra_forbidden":
            problem = unknown_key(path[-1], known, axes)
        case "missing":
            problem = "missing; add it"
            for typo in difflib.get_close_matches(path[-1], set(given) - set(known), n=1):
                path[-1], problem = typo, f"unknown key; did you mean {path[-1]}?"
        case "model_attributes_type" | "model_type" | "dict_type":
            example = "experiments.NAME" if path[0] == "experiments" else ".".join(path)
            problem = f"must be a table, such as [{example}], not {given!r:.60}"
        case "value_error":
            problem = str(fault["ctx"]["error"])
        case _:
            problem = f"{fault['msg'].removeprefix('Input ')}, not {given!r:.60}"
    raise SettingError(".".join(path), problem)


def unknown_key(key: str, known: Collection[str], axes: AxisTables) -> str:
    """What to say of a key that is none of a table's `known` ones."""
    if key in axes:
        return f"this is an axis; put it under [{axes[key]}]"
    if key in Spec.model_fields:
        return "unknown key here; it belongs at the top level, before any [table]"
    return f"unknown key; {suggestion(key, known)}"


def _locate(root: Schema, steps: tuple[int | str, ...]) -> tuple[list[str], list[str]]:
    """The keys that lead to a fault, without pydantic's union tags, and the last one's siblings."""
    path: list[str] = []
    known: list[str] = []
    node: Any = root
    for step in map(str, steps):
        branches = [branch for branch in node.get("anyOf", [node]) if branch.get("type") != "null"]
        table = root.get("$defs", {}).get(branches[0].get("$ref", "").rpartition("/")[2])
        table = table or branches[0]
        if len(branches) > 1 or table.get("type") != "object":
            break
        path.append(step)
        known = list(table.get("properties", {}))
        node = table.get("properties", {}).get(step) or table.get("additionalProperties")
        node = node if isinstance(node, dict) else {}
    return path, known
