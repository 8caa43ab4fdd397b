"""The files of one experiment, as they stood when the run began."""

from __future__ import annotations

import ast
import glob
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from sweeps.errors import SettingError
from sweeps.usercode.digests import code_digest, digest, stamp

MOST_SHIPPED = 256 * 2**20

# Compiled libraries open these, so Python never sees them being read.
_OPAQUE = {
    ".h5",
    ".hdf5",
    ".nc",
    ".nc4",
    ".mat",
    ".parquet",
    ".feather",
    ".sqlite",
    ".so",
    ".dylib",
}


@dataclass(frozen=True)
class Bundle:
    """Files by their paths from `root`, the spec's folder."""

    root: Path
    references: tuple[str, ...] = ()
    digests: Mapping[str, str] = field(default_factory=dict)
    """What the experiment is known to use before it has run."""
    contents: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The modules, and once packed, the data."""
    mentioned: frozenset[str] = frozenset()
    """Files that the code names. It may as well write them as read them."""
    imported: frozenset[str] = frozenset()
    """The modules that runners compile from `contents`, so that an edit in mid-run is harmless."""
    untracked: tuple[str, ...] = ()
    """Paths, folders and glob patterns of files that, by the user's word, decide no result."""
    stamps: Mapping[str, tuple[int, int] | None] = field(default_factory=dict)
    """Once packed: how a worker can tell whether it sees the very same files."""

    @cached_property
    def token(self) -> str:
        """Equal for bundles that one process can serve."""
        identity = (str(self.root), self.references, sorted(self.digests.items()), self.untracked)
        return hashlib.sha256(repr(identity).encode()).hexdigest()

    def tracks(self, name: str) -> bool:
        """Whether a change to this file, once it is read, makes the results stale."""
        if not self.untracked or name in self.digests:
            return True
        path = Path(os.path.normpath(self.root / name))
        root = Path(glob.escape(str(self.root)))
        patterns = [Path(os.path.normpath(root / Path(t).expanduser())) for t in self.untracked]
        return not any(_lies_under(path.parts, pattern.parts) for pattern in patterns)

    def opaque(self) -> set[str]:
        """The mentioned files that may be read without Python's knowledge."""
        return {name for name in self.mentioned if Path(name).suffix in _OPAQUE}

    def is_in_place(self) -> bool:
        """Whether this machine has the spec's folder, with the files that the driver sees there."""
        return self.root.is_dir() and all(
            stamp(self.root / name) == mark
            for name, mark in self.stamps.items()
            if mark and not Path(name).is_absolute()
        )

    def packed(self, used: Iterable[str]) -> Bundle:
        """Ready for a worker that may not see our disk, with the files known to be `used`."""
        stamps = {name: stamp(self.root / name) for name in {*self.digests, *used, *self.mentioned}}
        contents, room = dict(self.contents), MOST_SHIPPED
        for size, name in sorted((mark[0], name) for name, mark in stamps.items() if mark):
            # A copy would be of no use to code that opens a file by its absolute path.
            if name not in contents and not Path(name).is_absolute() and (room := room - size) >= 0:
                contents[name] = (self.root / name).read_bytes()
        return replace(self, contents=contents, stamps=stamps)


def input_name(root: Path, path: str) -> str:
    """What the store calls a file that a cell has read.

    That is its path from the spec's folder, unless it lies in quite another place, such as
    /data or /usr, and so would not move with that folder.
    """
    return path if os.path.commonpath([path, root]) == "/" else os.path.relpath(path, root)


def gather(
    root: Path,
    references: Iterable[str],
    data: Iterable[str] = (),
    patterns: Iterable[str] = (),
    untracked: Iterable[str] = (),
) -> Bundle:
    """Find an experiment's files by reading its code, which is not run."""
    root, references = root.resolve(), tuple(references)
    modules = [_module_of(root, reference) for reference in references]
    folders = list(dict.fromkeys([*(module.parent for module in modules), root]))
    used = set()
    for name in data:
        if not (root / name).is_file():
            raise SettingError(name, f"there is no such file in {root}")
        used.add(root / name)
    for pattern in patterns:
        if not (matches := set(_matches(root, pattern, whole_folders=True))):
            raise SettingError("files", f"{pattern!r} matches no file in {root}")
        used |= matches

    sources: dict[Path, bytes] = {}
    mentioned = _read_modules(modules, folders, root, sources)
    imported = frozenset(os.path.relpath(path, root) for path in sources)
    # A script that is only listed may be run by another program, and then from the disk.
    mentioned |= _read_modules([p for p in used if p.suffix == ".py"], folders, root, sources)

    contents = {os.path.relpath(path, root): source for path, source in sources.items()}
    digests = {os.path.relpath(path, root): digest(path) for path in used}
    digests |= {name: code_digest(source) for name, source in contents.items()}
    names = frozenset(os.path.relpath(path, root) for path in mentioned)
    digests = dict(sorted(digests.items()))
    return Bundle(root, references, digests, contents, names, imported, tuple(untracked))


def _read_modules(
    modules: list[Path], folders: list[Path], root: Path, sources: dict[Path, bytes]
) -> set[Path]:
    """Add these modules and all that they import to `sources`. Returns the files that they name."""
    mentioned: set[Path] = set()
    while modules:
        if (module := modules.pop()) in sources:
            continue
        sources[module] = module.read_bytes()
        try:
            tree = ast.parse(sources[module])
        except (SyntaxError, ValueError):
            continue  # Importing it will say where.
        for node in ast.walk(tree):
            modules += _imported(node, module, folders)
            for folder in {module.parent, root} if (text := _file_pattern(node)) else ():
                mentioned.update(_matches(folder, text))
    return mentioned


def _lies_under(parts: tuple[str, ...], pattern: tuple[str, ...]) -> bool:
    """Whether a path, or a folder above it, matches a glob pattern. The file need not exist."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return _lies_under(parts, pattern[1:]) or _lies_under(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _lies_under(parts[1:], pattern[1:])


def _module_of(root: Path, reference: str) -> Path:
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise SettingError(reference, 'name a function or a class as "file.py:name"')
    if not (root / file).is_file():
        raise SettingError(reference, f"there is no file {file} in {root}")
    return Path(os.path.normpath(root / file))


def _imported(node: ast.AST, module: Path, folders: list[Path]) -> Iterator[Path]:
    """The local files that an import statement runs."""
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
        folders = list(module.parents[node.level - 1 : node.level]) if node.level else folders
    else:
        return
    for name in names:
        for path in folders:
            for part in filter(None, name.split(".")):
                path = path / part
                yield from filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py")))


def _file_pattern(node: ast.AST) -> str:
    """A glob for a string that looks like a file's name; f"run{n}.npy" gives run*.npy."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    texts = [part.value if isinstance(part, ast.Constant) else None for part in parts]
    pattern = "".join(glob.escape(text) if isinstance(text, str) else "*" for text in texts)
    plausible = len(pattern) < 250 and pattern.isprintable() and Path(pattern).suffix[1:].isalnum()
    return pattern if plausible else ""


def _matches(folder: Path, pattern: str, *, whole_folders: bool = False) -> Iterator[Path]:
    for name in glob.glob(pattern, root_dir=folder, recursive=whole_folders):  # noqa: PTH207
        path = Path(os.path.normpath(folder / name))
        inside = path.rglob("*") if whole_folders and path.is_dir() else [path]
        yield from (file for file in inside if file.is_file() and "__pycache__" not in file.parts)
