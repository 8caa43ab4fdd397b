"""Where a store's bytes live: a folder, or a prefix of an S3 bucket."""

from __future__ import annotations

import contextlib
import os
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from storage.errors import StoreError, StoreLockedError, StoreWriteError

Location = str | os.PathLike[str]


class Place(ABC):
    """Keys and their bytes. Each key is written whole or not at all."""

    @abstractmethod
    def read(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The contents of those keys that exist."""

    @abstractmethod
    def write(self, contents: Mapping[str, bytes]) -> None:
        """Write in any order, and return once everything is durable."""

    @abstractmethod
    def delete(self, keys: Iterable[str]) -> None:
        """Remove keys."""

    @abstractmethod
    def keys(self, prefix: str = "") -> Iterator[str]:
        """Every key under a group."""

    @abstractmethod
    def locked(self) -> contextlib.AbstractContextManager[None]:
        """Be the only writer, or raise `StoreLockedError`. A dead writer's lock frees itself."""


def place_of(location: Location) -> Place:
    """The place that a path or an `s3://` URL names."""
    name = os.fspath(location)
    if name.startswith("s3://"):
        try:
            from storage.s3 import Bucket
        except ModuleNotFoundError as error:
            raise StoreError(f"{name}: S3 stores need eignet's extra s3") from error
        return Bucket(name)
    if "://" in name:
        raise StoreError(f"{name}: a store is a folder or an s3:// URL")
    return Folder(Path(name).expanduser())


class Folder(Place):
    """A directory. Zarr's own local store never syncs, so a power cut could undo a commit."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self.path = path.resolve()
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

    def write(self, contents: Mapping[str, bytes]) -> None:
        paths = [self.path / key for key in contents]
        folders = {self.path / parent for key in contents for parent in Path(key).parents}
        try:
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(_replace, paths, contents.values()))
                list(pool.map(_sync, folders))
        except OSError as error:
            raise StoreWriteError(
                f"{self}: cannot write: {error.strerror}. What was recorded is safe; "
                "put that right and run again to resume"
            ) from error

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self.path / key).unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # Stops at the first folder that is not empty.
                for parent in Path(key).parents[:-1]:
                    (self.path / parent).rmdir()

    def keys(self, prefix: str = "") -> Iterator[str]:
        for folder, _, names in os.walk(self.path / prefix):
            inside = Path(folder).relative_to(self.path)
            yield from ((inside / name).as_posix() for name in names)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        import filelock

        # Beside the store, because Zarr warns of any file inside that it does not know.
        lock = filelock.FileLock(f"{self.path}.lock", blocking=False, thread_local=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise StoreLockedError(
                f"{self}: another process is writing to this store; wait for it, or stop it"
            ) from None
        except OSError as error:
            raise StoreError(f"{self}: cannot write there: {error.strerror}") from error
        try:
            yield
        finally:
            lock.release()


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        _sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
