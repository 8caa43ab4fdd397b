"""The files that an experiment's results depend on, and whether they are still what they were."""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Mapping
from typing import Any

from sweeps.errors import StaleError
from sweeps.usercode.bundle import Bundle
from sweeps.usercode.digests import MISSING, digest, stamp
from sweeps.usercode.reads import Read

REWRITING_SECONDS = 0.5
"""Time for a runner that has just started to write a file again, as the others did before it."""


class Inputs:
    """The digest of each file as cells first found it, starting from a group's `stored` attrs."""

    def __init__(
        self, bundle: Bundle, stored: Mapping[str, Any] | None = None, owner: str = ""
    ) -> None:
        """`owner` is what messages call the experiment."""
        self._bundle, self._owner = bundle, owner
        digests = json.loads(stored["inputs"]) if stored else bundle.digests
        self.digests: dict[str, str] = {n: d for n, d in digests.items() if bundle.tracks(n)}
        self._unseen = set(json.loads(stored.get("unseen_inputs", "[]")) if stored else [])
        """Those that the driver could not see, as on a worker's own disk."""
        self._noted: set[Read] = set()
        if not stored:  # One that appears only after the first run is something that cells wrote.
            self.digests |= {n: self._now(n) for n in filter(bundle.tracks, bundle.opaque())}

    def attrs(self) -> dict[str, str]:
        """As a group of results keeps them."""
        unseen = {"unseen_inputs": json.dumps(sorted(self._unseen))} if self._unseen else {}
        return {"inputs": json.dumps(self.digests, sort_keys=True), **unseen}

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
        before = len(self.digests)
        for name, found, mark in sorted(set(reads) - self._noted, key=lambda read: read.name):
            if mark:
                found = self._now(name)
                if stamp(self._bundle.root / name) != mark:
                    raise self._changed(name)
            if name not in self.digests and not (self._bundle.root / name).exists():
                self._unseen.add(name)
            if self.digests.setdefault(name, found) != found:
                raise self._changed(name)
        self._noted.update(reads)
        return len(self.digests) > before

    def check(self) -> None:
        """Raise `StaleError` if a file has changed, since a cell may be reading it still."""
        for name, then in self.digests.items():
            if name not in self._bundle.imported and self._now(name) != then:
                time.sleep(REWRITING_SECONDS)
                if self._now(name) != then:
                    raise self._changed(name)

    def _now(self, name: str) -> str:
        """A file's digest. One that only workers see is taken to be unchanged until they say."""
        found = digest(self._bundle.root / name)
        return self.digests[name] if found == MISSING and name in self._unseen else found

    def _changed(self, name: str) -> StaleError:
        return StaleError(
            f"{self._owner}: {name} changed during the run, "
            "or differs on a worker, so the run stopped; restore it and run again, or use "
            "--recompute. If the cells write it, or no result depends on it, list it under "
            "`untracked`"
        )
