"""Which files the code in a runner reads, and what they held when it opened them.

The rule: a file that is opened in a way that can read it is an input, unless the same cell
made it. The installed software is not watched.
"""

from __future__ import annotations

import contextlib
import os
import site
import stat
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterator
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from sweeps.usercode.digests import Version, digest, version_of

CHANGED = "changed"
"""Stands for the digest of a file that was replaced before it could be taken."""

LARGE = 16 * 2**20
"""Larger files are digested between cells, so that it counts towards no time limit."""

CLOCK_TICK = 0.02
"""A file's times come from a coarse clock, which is up to so many seconds behind."""

_OUR_PACKAGES = [str(Path(__file__).parents[2] / name) for name in ("eignet", "sweeps", "storage")]
_SOFTWARE = [
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
    # A cluster's module system lends packages through PYTHONPATH.
    *(folder for folder in sys.path if Path(folder).name in ("site-packages", "dist-packages")),
    *_OUR_PACKAGES,
]
_SOFTWARE_FOLDERS = tuple(
    {f"{folder}/" for folder in (*_SOFTWARE, *map(os.path.realpath, _SOFTWARE))}
)
_KERNEL_FOLDERS = ("/proc/", "/sys/")
_SOFTWARE_READERS = ("numba.", "importlib.metadata")
"""These open only their own records: compiled functions, and the list of packages."""

_STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty")


class Read(NamedTuple):
    """A file, and the digest of what it held."""

    name: str
    digest: str


def is_installed(path: str) -> bool:
    """Whether a file is part of Python, of an installed package, or of eignet."""
    return path.startswith(_SOFTWARE_FOLDERS)


class Reads:
    """An audit hook, and what it has seen. `name_of` gives "" for a file not to be tracked."""

    def __init__(self, root: Path, name_of: Callable[[str], str]) -> None:
        self._root, self._name_of = f"{root}/", name_of
        self._versions: dict[str, Version] = {}
        self._unreported: list[Read] = []
        self._undigested: list[tuple[str, Version]] = []
        self._thread = threading.local()
        self.had_effects = False
        """Whether any cell has made a file, started a program or changed the folder."""
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "os.mkdir": self._on_mkdir,
            "os.rename": self._on_rename,
            "os.chdir": self._on_chdir,
            "import": lambda _, file, *rest: self._on_library(file),
            "ctypes.dlopen": self._on_library,
            **dict.fromkeys(_STARTS_A_PROGRAM, self._on_program),
        }
        self.begin_cell()

    def begin_cell(self) -> None:
        """From here on, what earlier cells made is an input like any other file."""
        self._made: set[str] = set()
        self._new_folders: dict[str, float] = {}
        self._first_program: float | None = None

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """For `sys.addaudithook`."""
        if (handler := self._handlers.get(event)) and not getattr(self._thread, "paused", False):
            # The call that is being audited will report a path that is no good.
            with self.paused(), contextlib.suppress(OSError, ValueError):
                handler(*arguments)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Overlook what this thread opens."""
        before, self._thread.paused = getattr(self._thread, "paused", False), True
        try:
            yield
        finally:
            self._thread.paused = before

    def report(self) -> list[Read]:
        """What was read since the last report. A file comes again if it has changed."""
        with self.paused():
            while self._undigested:
                self._digest(*self._undigested.pop())
        return [self._unreported.pop() for _ in range(len(self._unreported))]

    def _on_open(self, file: Any, _mode: str | None, flags: int) -> None:
        if isinstance(file, int) or is_installed(path := _absolute(file)):
            return
        can_read = not flags & (os.O_WRONLY | os.O_TRUNC)
        # A lock is an empty file that is opened for both reading and writing.
        is_blank = flags & (os.O_RDWR | os.O_CREAT) and not _holds_anything(path)
        if can_read and not is_blank:
            self._read(source_from_cache(path) if path.endswith(".pyc") else path)
        elif not self._is_softwares(path):
            self._made.add(os.path.realpath(path))
            self.had_effects = True

    def _on_library(self, file: Any) -> None:
        if file and "/" in os.fsdecode(file):  # A bare name is looked up among the system's.
            self._read(_absolute(file))

    def _on_mkdir(self, folder: Any, *_: Any) -> None:
        if not os.path.lexists(folder):
            self._new_folders[f"{os.path.realpath(os.fsdecode(folder))}/"] = time.time()

    def _on_rename(self, source: Any, target: Any, *_: Any) -> None:
        source, target = (os.path.realpath(os.fsdecode(file)) for file in (source, target))
        if source in self._made:
            self._made.add(target)
        elif f"{source}/" in self._new_folders:
            self._new_folders[f"{target}/"] = self._new_folders[f"{source}/"]

    def _on_chdir(self, _: Any) -> None:
        self.had_effects = True

    def _on_program(self, *_: Any) -> None:
        if not self._is_softwares(""):
            self._first_program = self._first_program or time.time()
            self.had_effects = True

    def _read(self, path: str) -> None:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            return
        real, version = os.path.realpath(path), Version.of(status)
        if path.startswith(("/dev/fd/", *_KERNEL_FOLDERS, *self._new_folders)):
            path = real  # A link that will not last.
        if (
            self._versions.get(path) == version
            or real.startswith(_KERNEL_FOLDERS)
            or is_installed(path)
            or self._was_made_by_this_cell(real, status)
            or self._is_softwares(path)
            or not self._name_of(path)
        ):
            return
        self._versions[path] = version
        if status.st_size > LARGE:
            self._undigested.append((path, version))
        else:
            self._digest(path, version)

    def _was_made_by_this_cell(self, real: str, status: os.stat_result) -> bool:
        """By Python; by a program that the cell started; or by anyone, in a folder that it made."""
        since = [made for folder, made in self._new_folders.items() if real.startswith(folder)]
        since += [self._first_program] if self._first_program else []
        return real in self._made or any(status.st_ctime >= t - CLOCK_TICK for t in since)

    def _is_softwares(self, path: str) -> bool:
        """Whether an installed package is acting for itself, and not for the code that uses it.

        So it is while being imported, when it reads its settings and caches.
        """
        frame: FrameType | None = sys._getframe()
        while frame:
            module = frame.f_globals.get("__name__") or ""
            if module.startswith(_SOFTWARE_READERS):
                return True
            if not _runs_installed_code(frame):
                break
            is_importing = frame.f_code.co_name == "<module>" and module != "__main__"
            if is_importing and not path.startswith(self._root):
                return True
            frame = frame.f_back
        return False

    def _digest(self, path: str, version: Version) -> None:
        found = digest(Path(path))
        is_same = version_of(Path(path)) == version
        self._unreported.append(Read(self._name_of(path), found if is_same else CHANGED))


def _runs_installed_code(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return is_installed(file) or file.startswith("<frozen ")


def _absolute(file: Any) -> str:
    path = os.fsdecode(file)
    # After a link, ".." leads elsewhere than it seems to.
    return os.path.realpath(path) if ".." in path.split("/") else os.path.abspath(path)  # noqa: PTH100


def _holds_anything(path: str) -> bool:
    version = version_of(Path(path))
    return bool(version and version.size)
