"""Reading a spec, and saying in one line what is wrong with it."""

from __future__ import annotations

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sweeps.errors import InputError
from sweeps.spec.model import Spec

SpecLike = str | os.PathLike[str] | Spec | Mapping[str, Any]

Schema = Mapping[str, Any]


def load_spec(spec: SpecLike) -> Spec:
    """Validate a TOML file, or a dict of the same shape."""
    if isinstance(spec, Spec):
        return spec
    if isinstance(spec, Mapping):
        return _validated(spec, "spec")
    file = Path(spec)
    try:
        text = file.read_text(encoding="utf-8-sig")
        tables = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; `eignet init` writes a spec") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: this is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        # Shown escaped, since the culprit may be invisible, as a no-break space is.
        numbers = re.findall(r"at line (\d+)", str(error))
        lines = text.split("\n")
        line = "".join(f" in {lines[int(number) - 1][:60]!r}" for number in numbers)
        raise InputError(
            f'{file}: not valid TOML: {error}{line}; text needs "straight quotes", '
            'as do keys such as "γ", and a number is written 0.5, 1e4 or 65536'
        ) from None
    return _validated(tables, str(file)).read_from(file)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The fix for an unknown name."""
    names = {name.lower(): name for name in known}
    near = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean {names[near[0]]}?" if near else f"choose from {', '.join(names.values())}"


def _validated(tables: Mapping[str, Any], source: str) -> Spec:
    try:
        return Spec.model_validate(tables)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the first is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explain(Spec.model_json_schema(), fault)}") from None


def _explain(root: Schema, fault: ErrorDetails) -> str:
    path, known = _locate(root, fault["loc"])
    given, context = fault["input"], fault.get("ctx", {})
    match fault["type"]:
        case "extra_forbidden":
            problem = f"unknown key; {suggestion(path[-1], known)}"
            if path[-1] in ("q", "input_dim", "r", "gamma", "beta", "M", "seed", "p", "a"):
                table = "measure" if path[-1] in ("p", "a") else "grid"
                problem = f"this is an axis; put it under [{table}]"
            elif len(path) > 1 and path[-1] in Spec.model_fields:
                problem = "unknown key here; it belongs at the top level, before any [table]"
        case "union_tag_invalid":
            path.append("family")
            families = context["expected_tags"].replace("'", "").split(", ")
            problem = f"{context['tag']!r} is unknown; {suggestion(context['tag'], families)}"
        case "union_tag_not_found":
            path.append("family")
            problem = 'missing; add, for example, family = "relu"'
            for typo in difflib.get_close_matches("family", given, n=1):
                path[-1], problem = typo, "unknown key; did you mean family?"
        case "missing":
            problem = "missing; add it"
        case "model_attributes_type" | "model_type" | "dict_type":
            example = "experiments.NAME" if path[0] == "experiments" else ".".join(path)
            problem = f"must be a table, such as [{example}], not {given!r:.60}"
        case "value_error":
            problem = str(context["error"])
        case _:
            problem = f"{fault['msg'].removeprefix('Input ')}, not {given!r:.60}"
    return f"{'.'.join(path)}: {problem}" if path else problem


def _locate(root: Schema, steps: tuple[int | str, ...]) -> tuple[list[str], list[str]]:
    """The keys that lead to a fault, without pydantic's union tags, and the last one's siblings."""
    path: list[str] = []
    known: list[str] = []
    node: Any = root
    for step in map(str, steps):
        branches = [branch for branch in node.get("anyOf", [node]) if branch.get("type") != "null"]
        if "discriminator" in node:
            node = {"$ref": node["discriminator"]["mapping"][step]}
        elif len(branches) > 1:
            node = next((branch for branch in branches if "$ref" in branch), {})
        else:
            table = root["$defs"].get(branches[0].get("$ref", "").rpartition("/")[2], branches[0])
            if table.get("type") != "object":
                break
            path.append(step)
            known = list(table.get("properties", {}))
            node = table.get("properties", {}).get(step) or table.get("additionalProperties") or {}
    return path, known
