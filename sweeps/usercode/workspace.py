"""A user's code inside a runner, the process that exists to run it."""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from sweeps.errors import InputError, SettingError
from sweeps.usercode.bundle import Bundle, input_name
from sweeps.usercode.digests import stamp
from sweeps.usercode.generators import SharedGenerators
from sweeps.usercode.importer import Importer
from sweeps.usercode.messages import explained, storable
from sweeps.usercode.reachable import reachable
from sweeps.usercode.reads import Reads


class Workspace:
    """The `Sources` of this process, which it takes over: its folder, its imports, an audit hook.

    Code runs in the spec's folder if this machine sees it, and otherwise in a copy under
    `scratch`. Modules are compiled from the bundle, so an edit in mid-run changes nothing.
    """

    def __init__(self, bundle: Bundle, scratch: Path) -> None:
        self.root, self._bundle = bundle.root, bundle
        self._scratch = os.path.realpath(scratch)
        if not bundle.is_in_place():
            self.root = _unpack(bundle, Path(self._scratch))
        os.chdir(self.root)
        self._texts = {str(self.file(name)): text for name, text in bundle.contents.items()}
        self._functions: dict[str, Callable[..., Any]] = {}
        self._loaded: list[ModuleType] = []
        self._kept_after_loading: set[int] = set()
        self._kept_before: set[int] = set()
        self.generators = SharedGenerators()
        self.reads = Reads(self.root, self._input_name, self._is_the_drivers)
        self._importer = Importer(self._texts, self._loading, self.generators)
        if bundle.references:
            folders = [self.file(name.rpartition(":")[0]).parent for name in bundle.references]
            self._importer.install([*folders, self.root])
            sys.addaudithook(self.reads.audit)

    def begin_cell(self, key: str | None = None) -> None:
        """Undo what earlier cells did to the folder and the generators. A `key` seeds those."""
        self._return_to(self.root)
        self.generators.seed(key)
        self.reads.begin_cell()

    def seed_generators(self, key: str) -> None:
        """Seed the shared generators from this key, for the rest of the cell in hand."""
        self.generators.seed(key)

    def load_code(self) -> None:
        """Load all that the bundle refers to, in one order, since a module may draw at import."""
        for reference in self._bundle.references:
            self.function(reference)

    def may_have_used_kept_draws(self) -> bool:
        """Whether earlier cells drew and left something in the modules, which later ones found."""
        if not self.generators.were_used():
            return False
        before, self._kept_before = self._kept_before, _kept_by(self._loaded)
        has_grown = len(self._kept_before) > len(before)  # Then these cells filled a cache.
        return not has_grown and bool((before & self._kept_before) - self._kept_after_loading)

    def file(self, name: str) -> Path:
        """Locate a data file that the spec names."""
        return Path(os.path.normpath(self.root / name))

    def function(self, reference: str) -> Callable[..., Any]:
        """Load `"file.py:name"`."""
        if reference not in self._functions:
            file, _, name = reference.rpartition(":")
            try:
                module = self._importer.load(self.file(file))
            except BaseException as error:
                raise SettingError(reference, f"loading it raised {self.explain(error)}") from error
            if not callable(function := getattr(module, name, None)):
                raise SettingError(
                    reference, f"{file} defines no function {name}, and no such class"
                )
            self._functions[reference] = function
        return self._functions[reference]

    def explain(self, error: BaseException) -> str:
        """An exception in one line, with the last place in the user's code that it passed."""
        return explained(error, self._texts, self.root)

    def traceback_of(self, error: BaseException) -> str:
        """An exception's whole traceback. The sources that it quotes do not become inputs."""
        with self.reads.paused():
            return storable("".join(traceback.format_exception(error)))

    @contextlib.contextmanager
    def _loading(self, module: ModuleType) -> Iterator[None]:
        """Load a module the same way whichever cell asks first, and leave that cell as it was."""
        with contextlib.ExitStack() as stack:
            if not self.reads.is_loading:
                self.reads.is_loading = True
                stack.callback(setattr, self.reads, "is_loading", False)
                stack.enter_context(self.generators.set_aside())
                stack.callback(self._return_to, Path.cwd())
            yield
            self.generators.adopt_from(module)
            if str(module.__file__).startswith(f"{self.root}/") or module.__file__ in self._texts:
                self._loaded.append(module)
                self._kept_after_loading |= _kept_by([module])

    def _return_to(self, folder: Path) -> None:
        try:
            with self.reads.paused():
                os.chdir(folder)
        except OSError:
            raise InputError(f"{folder} was moved or removed during the run") from None

    def _input_name(self, path: str) -> str:
        """What the driver calls a file, or "" if it is untracked."""
        root, seen = self._bundle.root, path.removeprefix(self._scratch)
        name = input_name(root, path) if seen == path else os.path.relpath(seen, root)
        return name if self._bundle.tracks(name) else ""

    def _is_the_drivers(self, name: str) -> bool:
        """Whether the driver is known to see the very same file."""
        stamps = self._bundle.stamps  # There are none for runners on the driver's machine.
        return not stamps or (name in stamps and stamps[name] == stamp(self.root / name))


def _kept_by(modules: Sequence[ModuleType]) -> set[int]:
    return {id(value) for module in modules for _, value in reachable(module)}


def _unpack(bundle: Bundle, scratch: Path) -> Path:
    scratch.mkdir(mode=0o700)  # Other users share the folder above it.
    root = scratch / bundle.root.relative_to(bundle.root.anchor)
    root.mkdir(parents=True, exist_ok=True)
    for name, content in bundle.contents.items():
        path = Path(os.path.normpath(root / name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return root
