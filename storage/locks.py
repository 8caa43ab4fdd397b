"""Being the only writer of a directory, and noticing when that is no longer so."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import json
import os
import socket
from pathlib import Path

from storage.errors import StoreLockedError, StoreWriteError
from storage.holders import has_died, this_process

_NO_FLOCK = {errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL}


class FolderLock:
    """Holds a store's directory open, and a lock on the file `STORE.lock`.

    That lies beside the store, because Zarr warns of any file inside that it does not know.
    Where the file system has no flock, the lock is to have created the file `STORE.lock.owner`.
    """

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as self._held:
            # Never deleted: by then the name could be that of another writer's lock.
            self._file = Path(f"{path}.lock")
            self._descriptor = self._open(self._file, os.O_RDWR | os.O_CREAT)
            try:
                self._flock(self._descriptor)
            except OSError as error:
                if error.errno not in _NO_FLOCK:
                    raise
                self._file = Path(f"{path}.lock.owner")
                self._create_owner_file()
            path.mkdir(exist_ok=True)
            self.directory = self._open(path, os.O_RDONLY | os.O_DIRECTORY)
            # This second lock moves with the store, and outlasts the deletion of the first.
            # Some file systems, such as NFS, lock no directories.
            with contextlib.suppress(OSError):
                self._flock(self.directory)
            self._held = self._held.pop_all()

    def check(self) -> None:
        """Raise `StoreWriteError` unless both paths still lead to what we opened."""
        if not _leads_to(self._path, self.directory):
            raise StoreWriteError(
                f"{self._name}: the store was moved, deleted or replaced, so writing stopped; "
                "run again, with --store if it has moved"
            )
        if not _leads_to(self._file, self._descriptor):
            raise StoreWriteError(
                f"{self._name}: its lock {self._file} was removed or replaced, so writing "
                "stopped; run again to resume"
            )

    def release(self) -> None:
        """Let the next writer in."""
        self._held.close()

    def _open(self, path: Path, flags: int) -> int:
        descriptor = os.open(path, flags, 0o666)
        self._held.callback(os.close, descriptor)
        return descriptor

    def _flock(self, descriptor: int) -> None:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreLockedError(
                f"{self._name}: another process is writing to this store; wait for it, or stop it"
            ) from None
        self._held.callback(_unlock, descriptor)

    def _create_owner_file(self) -> None:
        owner = _owner_in(self._file)
        if has_died(owner):
            self._file.unlink(missing_ok=True)
        try:
            self._descriptor = self._open(self._file, os.O_WRONLY | os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            who = f"process {owner['process']} on {owner['host']}" if owner else "another process"
            raise StoreLockedError(
                f"{self._name}: {who} is writing to this store, or died while it was; this file "
                f"system has no flock to tell which. If it has ended, delete {self._file}"
            ) from None
        self._held.callback(self._delete_owner_file)
        record = this_process() | {"host": socket.gethostname()}
        os.write(self._descriptor, json.dumps(record).encode())

    def _delete_owner_file(self) -> None:
        if _leads_to(self._file, self._descriptor):
            self._file.unlink(missing_ok=True)


def _leads_to(path: Path, descriptor: int) -> bool:
    """While a file is open its number is not reused, so no successor can pass for it."""
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except OSError:
        return False


def _unlock(descriptor: int) -> None:
    """Closing would not do, if a forked child shares the descriptor."""
    with contextlib.suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_UN)


def _owner_in(file: Path) -> dict[str, str]:
    """Empty if there is no such file, or if its owner has yet to write to it."""
    try:
        return dict(json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}
