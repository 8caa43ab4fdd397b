"""Importing a user's modules from the texts that a run began with."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import linecache
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from sweeps.usercode.generators import SharedGenerators
from sweeps.usercode.reads import is_installed

Around = Callable[[ModuleType], contextlib.AbstractContextManager[None]]
"""Wraps the running of a module's code."""


class Importer:
    """A finder for `sys.meta_path`. `texts` holds the known modules' sources, by their paths."""

    def __init__(
        self, texts: dict[str, bytes], around: Around, generators: SharedGenerators
    ) -> None:
        self._texts, self._around, self._generators = texts, around, generators
        self._modules: dict[Path, ModuleType] = {}

    def install(self, folders: Sequence[Path]) -> None:
        """Take over this process's imports, looking in these folders first."""
        importlib.import_module("eignet")  # Before a folder of that name can hide it.
        sys.path[:0] = map(str, dict.fromkeys(folders))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Import as usual, but compile the user's modules ourselves, and notice PyTorch."""
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and spec.origin.endswith(".py"):
            if name == "torch":
                spec.loader = _TorchLoader(name, spec.origin, self._generators)
            elif not (is_installed(spec.origin) or name.startswith("torch.")):
                spec.loader = _Loader(name, spec.origin, self._texts, self._around)
        return spec

    def load(self, path: Path) -> ModuleType:
        """The module in a file, under the name that an import would give it if that is free."""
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
            loader = _Loader(name, str(path), self._texts, self._around)
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(path)
            loader.exec_module(module)
        self._modules[path] = module
        return module


class _Loader(SourceFileLoader):
    """Never uses a .pyc file, which misses an edit made within the second."""

    def __init__(
        self,
        name: str,
        path: str,
        texts: dict[str, bytes],
        around: Around,
    ) -> None:
        super().__init__(name, path)
        self._texts, self._around = texts, around

    def get_code(self, fullname: str) -> CodeType:
        path = os.path.normpath(self.path)
        text = self._texts[path] if path in self._texts else self.get_data(path)
        code = compile(text, path, "exec", dont_inherit=True)
        # Warnings and `inspect` then quote what runs, and do not read a file that was edited since.
        lines = [f"{line}\n" for line in importlib.util.decode_source(text).split("\n")]
        linecache.cache[path] = (len(text), None, lines, path)
        return code

    def exec_module(self, module: ModuleType) -> None:
        with self._around(module):
            super().exec_module(module)


class _TorchLoader(SourceFileLoader):
    """Seeds PyTorch as soon as it is imported, which may be in the middle of a cell."""

    def __init__(self, name: str, path: str, generators: SharedGenerators) -> None:
        super().__init__(name, path)
        self._generators = generators

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self._generators.adopt_torch()
