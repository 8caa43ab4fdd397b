"""Digests that change when a file's meaning may have."""

from __future__ import annotations

import ast
import hashlib
from pathlib import Path
from typing import Any

MISSING = "missing"


def digest(path: Path) -> str:
    """Of a data file's bytes, or of a module's syntax."""
    try:
        if path.suffix == ".py":
            return code_digest(path.read_bytes())
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return MISSING


def code_digest(source: bytes) -> str:
    """Blind to comments, docstrings, layout and the version of Python."""
    try:
        source = repr(_outline(ast.parse(source))).encode()
    except (SyntaxError, ValueError):
        source = b"unparsed " + source
    return hashlib.sha256(source).hexdigest()[:32]


def stamp(path: Path) -> tuple[int, int] | None:
    """A cheap sign that a file is still the same one."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _outline(node: Any) -> Any:
    # `ast.dump` will not do: it lists the empty fields, which each Python release adds to.
    if isinstance(node, list):
        return [_outline(item) for item in node if not _says_nothing(item)]
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = ((name, item) for name, item in ast.iter_fields(node) if item is not None)
    outlines = ((name, _outline(item)) for name, item in fields)
    return type(node).__name__, sorted(pair for pair in outlines if pair[1] != [])


def _says_nothing(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
