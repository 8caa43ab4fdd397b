"""A store in a directory."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

from storage.errors import StoreError, StoreWriteError
from storage.locks import FolderLock
from storage.places import Place

_CANNOT_SYNC = {errno.EINVAL, errno.EBADF, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
"""How file systems say that they offer no sync, as opposed to one that failed."""


class Folder(Place):
    """A directory. Zarr's own local store never syncs, so a power cut could undo a commit.

    Changes are made relative to the directory that was locked, never by its path, so that none
    can land in another store that has taken the path since.
    """

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self.path = path.resolve()
        self._lock: FolderLock | None = None
        self._versions: dict[str, tuple[tuple[int, ...], str]] = {}
        if self.path.exists() and not self.path.is_dir():
            fix = (
                f"try {path.with_suffix('.zarr')}"
                if path.suffix == ".toml"
                else "choose another path"
            )
            raise StoreError(f"{path} is a file, not a store; {fix}")

    def __str__(self) -> str:
        return self.name

    def read(self, keys: Iterable[str]) -> dict[str, bytes]:
        found = {}
        for key in keys:
            try:
                found[key] = (self.path / key).read_bytes()
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                continue
            except OSError as error:
                raise StoreError(f"{self}: cannot read {key}: {error.strerror}") from error
        return found

    def version(self, key: str) -> str | None:
        try:
            # Opened, since NFS may answer a mere `stat` from its cache.
            with (self.path / key).open("rb") as file:
                found = os.fstat(file.fileno())
                mark = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
                if key not in self._versions or self._versions[key][0] != mark:
                    self._versions[key] = mark, hashlib.file_digest(file, "sha256").hexdigest()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except OSError as error:
            raise StoreError(f"{self}: cannot read {key}: {error.strerror}") from error
        return self._versions[key][1]

    def write(self, contents: Mapping[str, bytes]) -> None:
        folders = sorted({parent for key in contents for parent in PurePosixPath(key).parents})
        with self._changing() as directory, ThreadPoolExecutor(8) as pool:
            for folder in folders:  # Sorted, so each comes after its parent.
                with contextlib.suppress(FileExistsError):
                    os.mkdir(folder, dir_fd=directory)
            for key in self._versions.keys() & contents.keys():
                del self._versions[key]
            list(pool.map(lambda key: _replace(directory, key, contents[key]), contents))
            list(pool.map(lambda folder: _sync_folder(directory, folder), folders))

    def delete(self, keys: Iterable[str]) -> None:
        with self._changing() as directory:
            for key in keys:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(key, dir_fd=directory)
                with contextlib.suppress(OSError):  # Stops at the first folder that is not empty.
                    for parent in PurePosixPath(key).parents[:-1]:
                        os.rmdir(parent, dir_fd=directory)

    def keys(self, prefix: str = "") -> Iterator[str]:
        for folder, _, names in os.walk(self.path / prefix):
            inside = Path(folder).relative_to(self.path)
            yield from ((inside / name).as_posix() for name in names)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self._lock = FolderLock(self.path, self.name)
        except OSError as error:
            raise StoreError(f"{self}: cannot write there: {error.strerror}") from error
        try:
            yield
        finally:
            lock, self._lock = self._lock, None
            lock.release()

    def check(self) -> None:
        self._directory()

    def _directory(self) -> int:
        """The descriptor of the locked directory, provided that it is still ours."""
        if not (lock := self._lock):
            raise StoreWriteError(f"{self}: it is not locked, so it cannot be written")
        lock.check()
        return lock.directory

    @contextlib.contextmanager
    def _changing(self) -> Iterator[int]:
        directory = self._directory()
        try:
            yield directory
        except OSError as error:
            self.check()  # If the store was deleted just now, that is the better explanation.
            raise StoreWriteError(
                f"{self}: cannot write: {error.strerror}. What was recorded is safe; "
                "put that right and run again to resume"
            ) from error


def _replace(directory: int, key: str, content: bytes) -> None:
    partial = f"{key}.{uuid.uuid4().hex}.partial"
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=directory)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            _sync(descriptor)
        try:
            os.replace(partial, key, src_dir_fd=directory, dst_dir_fd=directory)
        except IsADirectoryError:  # A kill or a copy left the empty folders of another generation.
            for folder, *_ in os.fwalk(key, topdown=False, dir_fd=directory):
                os.rmdir(folder, dir_fd=directory)
            os.replace(partial, key, src_dir_fd=directory, dst_dir_fd=directory)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(partial, dir_fd=directory)
        raise


def _sync_folder(directory: int, folder: PurePosixPath) -> None:
    descriptor = os.open(folder, os.O_RDONLY, dir_fd=directory)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise
