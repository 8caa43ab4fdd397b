"""What a user's code shows of the paths that it depends on. It is read, and never run."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePath

_KEEP_A_PATH = {"Path", "PurePath", "str", "fspath", "abspath", "realpath", "resolve", "absolute"}
_GIVE_ITS_FOLDER = {"parent", "parents", "with_name", "dirname"}
_TAKE_A_PATH_APART = {"name", "stem", "parts", "basename", "splitext"}
_OWN_NAMES = {"__name__", "__spec__", "__package__", "__loader__", "__path__"}
_LOCATE_CODE = {"__file__", "__module__", "co_filename", "getfile", "getsourcefile", "getmodule"}


@dataclass
class Places:
    """How some modules refer to files, their own included."""

    texts: set[str] = field(default_factory=set)
    """Their strings, but for docstrings. f"run{n}.npy" gives run*.npy."""
    uses_own_folder: bool = False
    uses_own_name: bool = False
    locates_code: bool = False
    """Whether they ask where other code is, as `function.__module__` does."""
    takes_paths_apart: bool = False

    def may_leave_folder(self) -> bool:
        """Whether they may reach a file outside the spec's folder by a relative path."""
        is_relative = self.uses_own_folder or self.uses_own_name or self.locates_code
        return is_relative or any(".." in text.split("/") for text in self.texts)

    def tell_apart(self, old: str, new: str) -> bool:
        """Whether some string fits the path `old`, or a part of it, and does not fit `new`."""
        words = {PurePath(word).parts for text in self.texts for word in (text, *text.split())}
        return any(_fit(word, old) > _fit(word, new) for word in words)


def places_in(sources: Iterable[bytes]) -> Places:
    """Read some modules."""
    places = Places()
    for source in sources:
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):
            continue  # Importing it will say where.
        above = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
        for node, parent in above.items():
            if not isinstance(parent, ast.Expr) and (text := _text(node)):
                places.texts.add(text)
                places.locates_code |= text in _LOCATE_CODE
            elif isinstance(node, ast.Name) and node.id == "__file__":
                is_folder = _only_gives_folder(node, above)
                places.uses_own_folder |= is_folder
                places.uses_own_name |= not is_folder
            elif isinstance(node, ast.Name) and node.id in _OWN_NAMES:
                places.uses_own_name |= not _is_idiom(parent)
            elif isinstance(node, ast.Attribute | ast.alias):
                places.locates_code |= _last_name(node) in _LOCATE_CODE
                places.takes_paths_apart |= _last_name(node) in _TAKE_A_PATH_APART
    return places


def _fit(pattern: tuple[str, ...], path: str) -> tuple[bool, int]:
    """Whether a pattern matches a whole path, and how many of its parts match one of the path's."""
    parts = PurePath(path).parts
    is_whole = len(parts) == len(pattern) and all(map(fnmatchcase, parts, pattern))
    is_whole &= bool("".join(pattern).strip("*"))
    return is_whole, sum(any(fnmatchcase(part, one) for part in parts) for one in pattern)


def _text(node: ast.AST) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(_text(part) or "*" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _last_name(node: ast.AST | None) -> str:
    """That of a variable, an attribute, an import, or what a call calls."""
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    return str(getattr(node, "attr", "") or getattr(node, "id", "") or getattr(node, "name", ""))


def _only_gives_folder(node: ast.AST, above: dict[ast.AST, ast.AST]) -> bool:
    """As in `Path(__file__).resolve().parent`."""
    while _last_name(node := above[node]) in _KEEP_A_PATH:
        pass
    return _last_name(node) in _GIVE_ITS_FOLDER


def _is_idiom(use: ast.AST) -> bool:
    """`__name__ == "__main__"` and `getLogger(__name__)` decide no result."""
    if isinstance(use, ast.Compare):
        return "__main__" in map(_text, [use.left, *use.comparators])
    return _last_name(use) == "getLogger"
