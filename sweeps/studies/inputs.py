"""The files that an experiment's results depend on, and whether they are still what they were."""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from sweeps.errors import StaleError
from sweeps.usercode.bundle import Bundle
from sweeps.usercode.digests import MISSING, digest, stamp
from sweeps.usercode.reads import MADE, MOST_MADE, Read

REWRITING_SECONDS = 0.5
"""Time for a runner that has just started to write a file again, as the others did before it."""
MOST_WAITS = 120
"""Of that length, for a file that the cells are making again, while it keeps changing."""

OPTIONAL_ATTRS = ("unseen_inputs", "made_inputs", "made_files", "origin")
"""Those that a group of results has only while they hold anything."""


class Inputs:
    """The digest of each file as cells first found it, starting from a group's `stored` attrs."""

    def __init__(
        self, bundle: Bundle, stored: Mapping[str, Any] | None = None, owner: str = ""
    ) -> None:
        self._bundle, self.owner = bundle, owner
        """What messages call the experiment."""
        digests = json.loads(stored["inputs"]) if stored else bundle.digests
        self.digests: dict[str, str] = {n: d for n, d in digests.items() if bundle.tracks(n)}
        attrs = stored or {}
        self.unseen = set(json.loads(attrs.get("unseen_inputs", "[]")))
        """Those that may be missing here, as on a worker's own disk, but must not differ."""
        self.made = set(json.loads(attrs.get("made_inputs", "[]")))
        """Those that the experiment's own code made. These too may be missing."""
        self.origin = Path(attrs["origin"]) if "origin" in attrs else None
        """The spec's folder at the last run. It is stored only if a file lies outside it."""
        self.has_moved_code = False
        self._made_unread: dict[str, list[int]] = json.loads(attrs.get("made_files", "{}"))
        """The stamp of each file that cells made and none has read yet."""
        self._made_in_this_run: set[str] = set()
        self._noted: set[Read] = set()
        if not stored:  # One that appears only after the first run is something that cells wrote.
            self.digests |= {n: self._now(n) for n in filter(bundle.tracks, bundle.opaque())}

    def attrs(self) -> dict[str, str]:
        """As a group of results keeps them."""
        optional = {
            "unseen_inputs": sorted(self.unseen & self.digests.keys()),
            "made_inputs": sorted(self.made & self.digests.keys()),
            "made_files": self._made_unread,
        }
        attrs = {key: json.dumps(x, sort_keys=True) for key, x in optional.items() if x}
        if any(name.startswith("../") for name in self.digests):
            attrs["origin"] = str(self._bundle.root)
        return {"inputs": json.dumps(self.digests, sort_keys=True), **attrs}

    def rename(self, moves: Mapping[str, str], keeping: Collection[str] = ()) -> None:
        """Expect some files under new names, and those that we are `keeping` under both."""
        stay = {name: x for name, x in self.digests.items() if name not in moves or name in keeping}
        self.digests = stay | {new: self.digests[old] for old, new in moves.items()}
        self.made |= {new for old, new in moves.items() if old in self.made}
        self.has_moved_code |= any(new in self._bundle.imported for new in moves.values())

    def also_at(self, name: str, other: str) -> None:
        """Cells may now open either of two files, so neither may differ. The first may be gone."""
        self.digests[other] = self.digests[name]
        self.made |= {other} if name in self.made else set()
        if not (self._bundle.root / name).exists():
            self.unseen.add(name)

    def deleted(self) -> list[str]:
        """The files that cells made and that are gone. Each must come out the same next time."""
        made = sorted(self.made & self.digests.keys() - self.unseen)
        return [name for name in made if not (self._bundle.root / name).exists()]

    def strangers(self, names: Iterable[str]) -> list[str]:
        """Those of some files that the results were not computed from."""
        return sorted(set(names) - self.digests.keys())

    def accept_changes(self) -> list[str]:
        """Expect each file as it is now.

        Returns the edited ones that only cells are known to read, if the code is what it was.
        """
        bundle, before = self._bundle, self.digests
        opaque = filter(bundle.tracks, bundle.opaque())
        present = {*before, *opaque}.difference(self.deleted())
        now = {name: self._now(name) for name in present} | dict(bundle.digests)
        self.digests = {name: found for name, found in now.items() if found != MISSING}
        edited = {name for name, found in self.digests.items() if before.get(name) != found}
        self.made -= edited
        if edited & bundle.imported:
            return []
        return sorted(edited - bundle.digests.keys() - bundle.opaque())

    def changes(self) -> list[str]:
        """Each way in which the files differ from those that the results came from."""
        known = self._bundle.digests
        found = [f"{name} is now used" for name in known if name not in self.digests]
        for name, then in self.digests.items():
            if (now := known.get(name) or self._now(name)) != then:
                found.append(f"{name} is gone" if now == MISSING else f"{name} was edited")
        return found

    def note(self, reads: Collection[Read]) -> bool:
        """Take in what a runner has read. True if any file is new; raises if any has changed."""
        is_new = False
        for name, found, mark in sorted(set(reads) - self._noted, key=lambda read: read.name):
            if found == MADE:
                is_new |= self._note_made(name, mark)
                continue
            if mark:
                found = self._now(name)
                if stamp(self._bundle.root / name) != mark:
                    raise self._changed(name)
            if name not in self.digests:
                is_new = True
                self._note_first_read(name)
            if self.digests.setdefault(name, found) != found:
                raise self._changed(name)
        self._noted.update(reads)
        return is_new

    def _note_made(self, name: str, mark: tuple[int, int] | None) -> bool:
        """True if that is to be stored."""
        if name in self._bundle.digests:  # It was there before the run, whatever a runner thinks.
            return False
        self._made_in_this_run.add(name)
        if name in self.digests:
            is_new = name not in self.made
            self.made.add(name)
            return is_new
        if name in self._made_unread or len(self._made_unread) < MOST_MADE:
            is_new = name not in self._made_unread
            self._made_unread[name] = list(mark or ())
            return is_new
        return False

    def _note_first_read(self, name: str) -> None:
        if not (mark := stamp(self._bundle.root / name)):
            self.unseen.add(name)
        # Between two runs, the user may have put a file of their own in its place.
        is_as_made = self._made_unread.pop(name, None) == list(mark or ())
        if is_as_made or name in self._made_in_this_run:
            self.made.add(name)

    def check(self) -> None:
        """Raise `StaleError` if a file has changed, since a cell may be reading it still."""
        for name, then in self.digests.items():
            path, mark = self._bundle.root / name, None
            for waits in itertools.count():
                if name in self._bundle.imported or self._now(name) == then:
                    break
                is_being_made = name in self.made and mark != (mark := stamp(path))
                if waits >= (MOST_WAITS if is_being_made else 1):
                    raise self._changed(name)
                time.sleep(REWRITING_SECONDS)

    def _now(self, name: str) -> str:
        """A file's digest. One that may be missing is taken to be unchanged until it is there."""
        path = self._bundle.root / name
        if name in self.made and name in self.digests and not (stamp(path) or [0])[0]:
            return self.digests[name]  # An empty one may be open for writing.
        found = digest(path)
        return self.digests[name] if found == MISSING and name in self.unseen else found

    def _changed(self, name: str) -> StaleError:
        if name in self.made:
            return StaleError(
                f"{self.owner}: the cells made {name} again with other contents, so the run "
                "stopped; use --keep if that alters no result, or else --recompute. If none can "
                "depend on it, list it under `untracked`"
            )
        return StaleError(
            f"{self.owner}: {name} changed during the run, "
            "or differs on a worker, so the run stopped; restore it and run again, or use "
            "--recompute. If the cells write it, or no result depends on it, list it under "
            "`untracked`"
        )
