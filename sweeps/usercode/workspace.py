"""A user's code inside a runner, the process that exists to run it."""

from __future__ import annotations

import importlib
import importlib.util
import os
import site
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from sweeps.errors import InputError, SettingError
from sweeps.usercode.bundle import Bundle
from sweeps.usercode.digests import stamp

_OURS = [Path(__file__).parents[2] / package for package in ("sweeps", "eignet")]
_INSTALLED = (sys.prefix + "/lib", sys.base_prefix + "/lib", site.getusersitepackages(), *_OURS)
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/run", "/usr/share", "/usr/lib", "/usr/local/lib")
_NOT_THE_USERS = tuple(f"{folder}/" for folder in (*_INSTALLED, *site.getsitepackages(), *_SYSTEM))


class Workspace:
    """The `Sources` of this process, which it takes over: its folder, its imports, an audit hook.

    Code runs in the spec's folder if this machine sees it, and otherwise in a copy under
    `scratch`. Modules are compiled from the bundle, so an edit in mid-run changes nothing.
    """

    def __init__(self, bundle: Bundle, scratch: Path) -> None:
        self.root = self._home = bundle.root
        self._scratch = str(scratch)
        if not self.root.is_dir() or any(
            stamp(self.root / name) != mark for name, mark in bundle.stamps.items()
        ):
            self.root = _unpack(bundle, scratch)
        os.chdir(self.root)
        self._texts = {str(self.file(name)): text for name, text in bundle.contents.items()}
        self._functions: dict[str, Callable[..., Any]] = {}
        self._modules: dict[Path, ModuleType] = {}
        self._read: set[str] = set()
        self._written: set[str] = set()
        if bundle.references:
            importlib.import_module("eignet")  # Before a folder of that name can hide it.
            folders = [self.file(name.rpartition(":")[0]).parent for name in bundle.references]
            sys.path[:0] = map(str, dict.fromkeys([*folders, self.root]))
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
            sys.addaudithook(self._audit)

    def file(self, name: str) -> Path:
        """Locate a data file that the spec names."""
        return Path(os.path.normpath(self.root / name))

    def function(self, reference: str) -> Callable[..., Any]:
        """Load `"file.py:name"`."""
        if reference not in self._functions:
            file, _, name = reference.rpartition(":")
            try:
                module = self._load(self.file(file))
            except (Exception, SystemExit) as error:
                raise SettingError(reference, f"loading it raised {self.explain(error)}") from error
            if not callable(function := getattr(module, name, None)):
                raise SettingError(reference, f"{file} defines no function {name}")
            self._functions[reference] = function
        return self._functions[reference]

    def used(self) -> set[str]:
        """The user's files that were read so far, and never written."""
        paths = (path.removeprefix(self._scratch) for path in self._read - self._written)
        names = {os.path.relpath(path, self._home) for path in paths}
        # Hidden folders hold the caches and settings of libraries.
        return {
            name
            for name in names
            if not any(part.startswith(".") and part != ".." for part in Path(name).parts[:-1])
        }

    def explain(self, error: BaseException) -> str:
        """An exception in one line, with the last place in the user's code that it passed."""
        text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        text = " ".join(text.split()).removesuffix(":")[:400]
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if frame.filename in self._texts:
                return f"{text} ({os.path.relpath(frame.filename, self.root)}, line {frame.lineno})"
        return text

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Import as usual, but compile the user's modules ourselves."""
        spec = PathFinder.find_spec(name, path, target)
        if spec and (spec.origin or "").endswith(".py") and _is_users(str(spec.origin)):
            spec.loader = _Loader(name, str(spec.origin), self._texts)
        return spec

    def _load(self, path: Path) -> ModuleType:
        if path in self._modules:
            return self._modules[path]
        package = path.parent
        while (package / "__init__.py").exists():
            package = package.parent
        name = ".".join(path.relative_to(package).with_suffix("").parts)
        if str(package) not in sys.path:
            sys.path.append(str(package))
        found = importlib.util.find_spec(name) if "." not in path.stem else None
        if found and found.origin == str(path):
            module = importlib.import_module(name)
        else:  # Its name is taken, as that of random.py is.
            name = f"_user_module_{len(self._modules)}"
            loader = _Loader(name, str(path), self._texts)
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(path)
            loader.exec_module(module)
        self._modules[path] = module
        return module

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
            if _is_users(path):
                writes = arguments[2] & (os.O_WRONLY | os.O_RDWR)
                (self._written if writes else self._read).add(path)


class _Loader(SourceFileLoader):
    """Never uses a .pyc file, which misses an edit made within the second."""

    def __init__(self, name: str, path: str, texts: dict[str, bytes]) -> None:
        super().__init__(name, path)
        self._texts = texts

    def get_code(self, fullname: str) -> CodeType:
        path = os.path.normpath(self.path)
        text = self._texts[path] if path in self._texts else self.get_data(path)
        return compile(text, path, "exec", dont_inherit=True)


def _is_users(path: str) -> bool:
    cached = any(mark in path for mark in ("__pycache__", ".egg-info", ".nbi", ".nbc"))
    return not cached and not path.startswith(_NOT_THE_USERS)


def _unpack(bundle: Bundle, scratch: Path) -> Path:
    root = scratch / bundle.root.relative_to(bundle.root.anchor)
    root.mkdir(parents=True, exist_ok=True)
    for name, content in bundle.contents.items():
        path = Path(os.path.normpath(root / name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return root
