"""Digests that change when a file's meaning may have."""

from __future__ import annotations

import ast
import functools
import hashlib
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

MISSING = "missing"

SETTLED_SECONDS = 2
"""On the coarsest file systems, two edits within this time may leave the same times on a file."""


class Version(NamedTuple):
    """What changes whenever a file is written or replaced, even if its date is set back."""

    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, status: os.stat_result) -> Version:
        """From the result of `stat`."""
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    @property
    def stamp(self) -> tuple[int, int]:
        """The part that other machines see alike: the size and the date."""
        return self.size, self.modified


def version_of(path: Path) -> Version | None:
    """The version of a file, or None if it is missing."""
    try:
        return Version.of(path.stat())
    except OSError:
        return None


def digest(path: Path) -> str:
    """Of a data file's bytes, or of a module's syntax. An unchanged file is read only once."""
    if not (version := version_of(path)):
        return MISSING
    is_settled = abs(time.time() - version.changed / 1e9) > SETTLED_SECONDS
    try:
        return _remembered_digest(path, version) if is_settled else _fresh_digest(path)
    except OSError:
        return MISSING


@functools.cache
def _remembered_digest(path: Path, _: Version) -> str:
    return _fresh_digest(path)


def _fresh_digest(path: Path) -> str:
    if path.suffix == ".py":
        return code_digest(path.read_bytes())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def code_digest(source: bytes) -> str:
    """Blind to comments, docstrings, layout and the version of Python."""
    try:
        source = repr(_outline(ast.parse(source))).encode()
    except (SyntaxError, ValueError):
        source = b"unparsed " + source
    return hashlib.sha256(source).hexdigest()[:32]


def stamp(path: Path) -> tuple[int, int] | None:
    """A cheap sign that two machines see the same file: its size and its date."""
    version = version_of(path)
    return version and version.stamp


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
