"""Following the files that results depend on, after they or their project have moved.

This only decides which of today's files stands for which stored one. `Inputs.changes` then
compares their contents.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from sweeps.studies.inputs import Inputs
from sweeps.usercode.bundle import Bundle, input_name
from sweeps.usercode.places import Places, places_in


class Relocation:
    """Renames the files in some `inputs`, in place."""

    def __init__(self, inputs: Inputs, bundle: Bundle) -> None:
        self._inputs, self._bundle, self._root = inputs, bundle, bundle.root
        self.harmless: list[str] = []
        """A line for each move that was followed."""
        self.doubts: list[str] = []
        """Why a move may alter results, though the contents are the same."""

    @cached_property
    def _code(self) -> Places:
        return places_in(self._bundle.contents.values())

    def follow_project(self, in_spec: Iterable[str], but: Collection[str] = ()) -> None:
        """Find the files outside the spec's folder, which may have moved along or stayed.

        `in_spec` holds the paths that the spec gives, and `but` those that it has replaced.
        """
        if self._inputs.origin == self._root:
            return
        replaced = {self._name(path) for path in but if not Path(path).is_absolute()}
        known = {*self._bundle.digests, *self._inputs.unseen, *replaced}
        outside = [n for n in self._inputs.digests if n.startswith("../") and n not in known]
        absolute = _absolute_starts([*in_spec, *but, *self._code.texts]) if outside else []
        for name in outside:
            if not (former := self._former_path(name, absolute)):
                continue
            stayed = self._name(former)
            is_in_spec = stayed in self._bundle.digests
            stayed = stayed if is_in_spec else input_name(self._root, former)
            is_absolute = former.startswith(tuple(absolute))
            is_relative = self._code.may_leave_folder()
            if self._name(former) == name or (is_relative and not is_absolute):
                continue
            if is_absolute and (is_in_spec or not is_relative):
                self._inputs.rename({name: stayed})
            elif Path(former).is_file():
                self._inputs.also_at(name, stayed)
            else:
                continue
            self.harmless.append(f"the project has moved, and {former} has stayed")

    def follow_references(self, renamed: Mapping[str, str]) -> None:
        """Follow the spec's paths from the old to the new, with what the modules among them use."""
        digests, moves = self._inputs.digests, {}
        for old, new in renamed.items():
            if self._name(old) in digests:
                moves[self._name(old)] = self._name(new)
            elif not (Path(old).is_absolute() and old.endswith(f"/{self._name(new)}")):
                self.doubts.append(f"{new} takes the place of {old}")
        moves = {old: new for old, new in moves.items() if old != new}
        moves |= self._imports_after(moves)
        for old, new in moves.items():
            rivals = [name for name in digests if moves.get(name, name) == new]
            if Path(old).suffix != Path(new).suffix or len({digests[n] for n in rivals}) > 1:
                self.doubts.append(f"{new} takes the place of {old}")
        still_used = [old for old in moves if old in self._bundle.digests or self._is_named(old)]
        self._inputs.rename(moves, keeping=still_used)
        self.harmless += [f"{old} is now {new}" for old, new in moves.items()]
        for old, new in moves.items():
            if new.endswith(".py"):
                self._follow_module(old, new, settled={*moves, *moves.values()})

    def follow_listed(self) -> None:
        """Follow the files that `files` now lists under other names, in the same order."""
        digests, listed = self._inputs.digests, self._bundle.digests
        optional = self._inputs.unseen | self._inputs.made
        gone = sorted(n for n in digests if not self._exists(n) and n not in optional)
        fresh = sorted(listed.keys() - digests.keys())
        if not gone or [digests[name] for name in gone] != [listed[name] for name in fresh]:
            return
        moves = dict(zip(gone, fresh, strict=True))
        order = [moves.get(name, name) for name in sorted(digests) if not name.endswith(".py")]
        for old, new in moves.items():
            # Code that finds files by a pattern takes them in the order of their names.
            is_reordered = order != sorted(order) and self._code.tell_apart(new, "")
            if is_reordered or self._code.takes_paths_apart or self._code.tell_apart(old, new):
                self.doubts.append(f"{old} is now {new}, and the code may depend on its name")
            self.harmless.append(f"{old} is now {new}")
        self._inputs.rename(moves)

    def _former_path(self, name: str, absolute: Iterable[str]) -> str | None:
        """Where an outside file was. Older stores lack the origin, but the code may spell it."""
        if self._inputs.origin:
            return os.path.normpath(self._inputs.origin / name)
        if self._exists(name):
            return None
        tail = re.sub(r"^(\.\./)+", "", name)
        for start in absolute:
            for folder in (Path(start), *Path(start).parents):
                if str(path := folder / tail).startswith(start) and os.path.isfile(path):  # noqa: PTH113
                    return str(path)
        return None

    def _imports_after(self, moves: Mapping[str, str]) -> dict[str, str]:
        """The modules for which an import finds another file, once the referenced ones move."""
        back = {new: old for old, new in moves.items()}
        modules = [self._name(one.rpartition(":")[0]) for one in self._bundle.references]
        now = [*(self._path(name).parent for name in modules), self._root]
        then = [*(self._path(back.get(name, name)).parent for name in modules), self._root]
        found: dict[str, str] = {}
        for name in self._inputs.digests if now != then else ():
            path = self._path(name)
            home = next((folder for folder in then if path.is_relative_to(folder)), None)
            if not home or path.suffix != ".py" or name in moves or name in modules:
                continue
            imported = path.relative_to(home)
            earlier = [self._name(folder / imported) for folder in then[: then.index(home)]]
            if any(other in self._inputs.digests for other in earlier):
                continue  # Another file of its name came first.
            new = next(filter(self._exists, (self._name(f / imported) for f in now)), None)
            if new and new != name:
                found[name] = new
            elif not new and name not in self._bundle.digests:
                self.doubts.append(f"{name} is no longer beside the code that imports it")
        return found

    def _follow_module(self, old: str, new: str, settled: Collection[str]) -> None:
        """A module that looks beside itself must find the same files in its new folder."""
        module = places_in([self._path(new).read_bytes()])
        left, entered = self._path(old).parent, self._path(new).parent
        looks_around = module.uses_own_folder and left != entered
        if (
            module.uses_own_name
            or self._code.locates_code
            or (looks_around and self._code.takes_paths_apart)
        ):
            self.doubts.append(f"{old} is now {new}, and the code may depend on its name")
        if not looks_around:
            return
        for name in list(self._inputs.digests):
            if name in settled or name in self._bundle.imported or Path(name).is_absolute():
                continue
            if self._path(name).is_relative_to(entered) and not left.is_relative_to(entered):
                continue  # It was followed for another module.
            if self._exists(twin := self._name(entered / os.path.relpath(self._path(name), left))):
                self._inputs.also_at(name, twin)
            elif name not in self._inputs.made:
                self.doubts.append(f"{new} may look for {name} at {twin}")
        for name in sorted(self._bundle.mentioned - self._inputs.digests.keys()):
            if self._path(name).is_relative_to(entered) and self._bundle.tracks(name):
                self.doubts.append(f"{new} may now find {name}")

    def _is_named(self, name: str) -> bool:
        return any(Path(name).name in text for text in self._code.texts)

    def _path(self, name: str | Path) -> Path:
        return Path(os.path.normpath(self._root / name))

    def _name(self, path: str | Path) -> str:
        return os.path.relpath(self._path(path), self._root)

    def _exists(self, name: str) -> bool:
        return self._path(name).is_file()


def _absolute_starts(texts: Iterable[str]) -> list[str]:
    """Those of some paths and patterns that are absolute, each up to its first wildcard."""
    paths = (os.path.expanduser(text) if text.startswith("~/") else text for text in texts)  # noqa: PTH111
    starts = (os.path.normpath(re.split(r"[*?[{%]", path)[0]) for path in paths if path[:1] == "/")
    return sorted({start for start in starts if start.strip("/")})
