"""Which files the code in a runner reads, and what they held when it opened them.

The rule: a file that is opened in a way that can read it is an input, unless the same cell
made it. The installed software is not watched.
"""

from __future__ import annotations

import contextlib
import json
import os
import site
import stat
import sys
import sysconfig
import tempfile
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

MADE = "made"
"""Stands for the digest in the note that a file did not exist until our code made it."""

MOST_MADE = 1000
"""Files that are noted as made before any cell has read them."""

LARGE = 16 * 2**20
"""A larger file is digested by the driver alone if it can be, and otherwise between cells."""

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
_SOFTWARE_READERS = ("numba.", "importlib.metadata", "joblib._store_backends.get_")
"""These open only their own records: compiled code, the list of packages, a cache's index."""

_STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty")


class Read(NamedTuple):
    """A file, and the digest of what it held, or a stamp by which the driver can take that."""

    name: str
    digest: str
    stamp: tuple[int, int] | None = None


def is_installed(path: str) -> bool:
    """Whether a file is part of Python, of an installed package, or of eignet."""
    return path.startswith(_SOFTWARE_FOLDERS)


class Reads:
    """An audit hook, and what it has seen.

    `name_of` names a path, with "" for one not to be tracked. `is_the_drivers` takes such a name.
    """

    def __init__(
        self, root: Path, name_of: Callable[[str], str], is_the_drivers: Callable[[str], bool]
    ) -> None:
        self._root, self._name_of, self._is_the_drivers = f"{root}/", name_of, is_the_drivers
        self._temporary: set[str] = set()
        self.is_loading = False
        """What a module reads as it loads serves every cell, so it counts even if it made it."""
        self._versions: dict[str, Version] = {}
        self._written: dict[str, Version | None] = {}
        """The files that this cell opened for writing, each with its version if that was kept."""
        self._made: set[str] = set()
        self._made_unreported: set[str] = set()
        self._left_by_earlier_cells: dict[str, Version | None] = {}
        # In a file, so that the forked processes of a pool can add what they read.
        self._journal = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._runner, self._reported_bytes = os.getpid(), 0
        self._undigested: list[tuple[str, Version]] = []
        self._thread = threading.local()
        self.had_effects = False
        """Whether any cell has made a file, started a program or changed the folder."""
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "os.mkdir": self._on_mkdir,
            "os.rename": self._on_rename,
            "tempfile.mkdtemp": self._on_temporary,
            "tempfile.mkstemp": self._on_temporary,
            "os.chdir": self._on_chdir,
            "import": lambda _, file, *rest: self._on_library(file),
            "ctypes.dlopen": self._on_library,
            **dict.fromkeys(_STARTS_A_PROGRAM, self._on_program),
        }
        self.begin_cell()

    def begin_cell(self) -> None:
        """From here on, what earlier cells made is an input like any other file."""
        self._began = time.time()
        for path in self._written:
            self._left_by_earlier_cells[path] = version_of(Path(path))
        self._written = {}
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
            while self._made_unreported:
                self._note_made(self._made_unreported.pop())
        journal, start = self._journal.fileno(), self._reported_bytes
        text = os.pread(journal, os.fstat(journal).st_size - start, start)
        text = text[: text.rfind(b"\n") + 1]
        self._reported_bytes += len(text)
        lines = map(json.loads, text.splitlines())
        return [Read(name, found, stamp and tuple(stamp)) for name, found, stamp in lines]

    def _note(self, read: Read) -> None:
        self._journal.write(f"{json.dumps(read)}\n".encode())

    def _on_made(self, path: str) -> None:
        self._made.add(path)
        if len(self._made) <= MOST_MADE and os.getpid() == self._runner:
            self._made_unreported.add(path)  # Its stamp is known once it is written.

    def _note_made(self, path: str) -> None:
        if not (version := version_of(Path(path))):
            self._made.discard(path)
        elif not self._is_temporary(os.path.realpath(path)) and (name := self._name_of(path)):
            self._note(Read(name, MADE, version.stamp))

    def _is_temporary(self, real: str) -> bool:
        return not self._temporary.isdisjoint([real, *map(str, Path(real).parents)])

    def _on_open(self, file: Any, _mode: str | None, flags: int) -> None:
        if isinstance(file, int) or is_installed(path := _absolute(file)):
            return
        can_read = not flags & (os.O_WRONLY | os.O_TRUNC)
        # A lock is an empty file that is opened for both reading and writing.
        is_blank = flags & (os.O_RDWR | os.O_CREAT) and not _holds_anything(path)
        if can_read and not is_blank:
            self._read(source_from_cache(path) if path.endswith(".pyc") else path)
        elif not self._is_softwares(path):
            kept = None if is_blank or flags & os.O_TRUNC else version_of(Path(path))
            self._written.setdefault(os.path.realpath(path), kept)
            if not flags & os.O_APPEND and (path in self._made or not os.path.lexists(path)):
                self._on_made(path)
            self.had_effects = True

    def _on_library(self, file: Any) -> None:
        if file and "/" in os.fsdecode(file):  # A bare name is looked up among the system's.
            self._read(_absolute(file))

    def _on_mkdir(self, folder: Any, *_: Any) -> None:
        if not os.path.lexists(folder):
            self._new_folders[f"{os.path.realpath(os.fsdecode(folder))}/"] = time.time()

    def _on_rename(self, source: Any, target: Any, *_: Any) -> None:
        if _absolute(source) in self._made and not os.path.lexists(target):
            self._on_made(_absolute(target))
        source, target = (os.path.realpath(os.fsdecode(file)) for file in (source, target))
        if source in self._written:
            self._written[target] = None
        elif f"{source}/" in self._new_folders:
            self._new_folders[f"{target}/"] = self._new_folders[f"{source}/"]

    def _on_temporary(self, path: Any) -> None:
        self._temporary.add(os.path.realpath(os.fsdecode(path)))

    def _on_chdir(self, _: Any) -> None:
        self.had_effects = True

    def _on_program(self, *_: Any) -> None:
        if not self._is_softwares(""):
            self._first_program = self._first_program or time.time()
            self.had_effects = True

    def _read(self, path: str) -> None:
        status = Path(path).stat()
        version = Version.of(status)
        if not stat.S_ISREG(status.st_mode) or self._versions.get(path) == version:
            return
        real = os.path.realpath(path)
        if path.startswith(("/dev/fd/", *_KERNEL_FOLDERS, *self._new_folders)):
            path = real  # A link that will not last.
        if real.startswith(_KERNEL_FOLDERS) or is_installed(path) or self._is_temporary(real):
            return
        if not self.is_loading and self._was_made_by_this_cell(real, status):
            if real not in self._written:  # By a program or a pool.
                self._on_made(path)
            return
        if self._is_softwares(path) or not (name := self._name_of(path)):
            return
        if path in self._made:
            self._note_made(path)
        self._versions[path] = version
        if status.st_size > LARGE and self._is_the_drivers(name):
            self._note(Read(name, "", version.stamp))
        elif status.st_size > LARGE and os.getpid() == self._runner:
            self._undigested.append((path, version))
        else:
            self._digest(path, version)

    def _was_made_by_this_cell(self, real: str, status: os.stat_result) -> bool:
        """By Python; by anyone, in a folder that the cell made; or by a program of the cell's."""
        if real in self._written and self._written[real] != Version.of(status):
            return True
        if self._left_by_earlier_cells.get(real) == Version.of(status):
            return False  # Its time may be too close to this cell's start to tell.
        for folder, made in self._new_folders.items():
            if real.startswith(folder) and status.st_ctime >= made - CLOCK_TICK:
                return True
        written = status.st_mtime + CLOCK_TICK
        if self._first_program and written >= self._first_program:
            return True
        # Python reports no start of a pool's processes, which may also date from an earlier cell.
        if by_pool := self._began <= written < time.time() + 1 and _has_children():
            self.had_effects = True
        return by_pool

    def _is_softwares(self, path: str) -> bool:
        """Whether an installed package is acting for itself, and not for the code that uses it.

        So it is while being imported, when it reads its settings and caches.
        """
        frame: FrameType | None = sys._getframe()
        while frame:
            module = frame.f_globals.get("__name__") or ""
            if f"{module}.{frame.f_code.co_name}".startswith(_SOFTWARE_READERS):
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
        self._note(Read(self._name_of(path), found if is_same else CHANGED))


def _runs_installed_code(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return is_installed(file) or file.startswith("<frozen ")


def _has_children() -> bool:
    import psutil

    return bool(psutil.Process().children())


def _absolute(file: Any) -> str:
    path = os.fsdecode(file)
    # After a link, ".." leads elsewhere than it seems to.
    return os.path.realpath(path) if ".." in path.split("/") else os.path.abspath(path)  # noqa: PTH100


def _holds_anything(path: str) -> bool:
    version = version_of(Path(path))
    return bool(version and version.size)
