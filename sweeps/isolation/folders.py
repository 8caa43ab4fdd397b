"""Folders on a local disk that only this user can enter.

A folder is locked for as long as it is in use, and the kernel frees the lock of a killed process.
Names end in random letters, so another user cannot take one first.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from sweeps.errors import InputError

LOCAL_FILE_SYSTEMS = ("apfs", "btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs")
SCRATCH_PREFIX = "eignet-scratch-"


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new folder, removed at the end. Those that killed processes left are removed now."""
    parent = _local_parent()
    for folder in parent.glob(f"{SCRATCH_PREFIX}*"):
        with _claim(folder) as abandoned:
            if abandoned:
                shutil.rmtree(folder, ignore_errors=True)
    with _new_folder(parent, SCRATCH_PREFIX) as folder:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def kept_folder(name: str) -> Iterator[Path]:
    """The folder that was used under this name before, if it is free, or else a new one."""
    parent, prefix = _local_parent(), f"eignet-kept-{name}-"
    for folder in sorted(parent.glob(f"{prefix}*")):
        with _claim(folder) as free:
            if free:
                yield folder
                return
    with _new_folder(parent, prefix) as folder:
        yield folder


@contextlib.contextmanager
def _new_folder(parent: Path, prefix: str) -> Iterator[Path]:
    for _ in range(10):  # Until it is locked, another run may take it for abandoned.
        try:
            folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
        except OSError as error:
            raise InputError(f"{parent}: {error.strerror}; set TMPDIR to another folder") from None
        with _claim(folder) as claimed:
            if claimed:
                yield folder
                return
    raise InputError(f"{parent}: cannot lock a folder there; set TMPDIR to one on a local disk")


@contextlib.contextmanager
def _claim(folder: Path) -> Iterator[bool]:
    """Lock a folder. Gives False if it is in use, has gone, or is not this user's."""
    with contextlib.ExitStack() as stack:
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, descriptor)
            opened = os.fstat(descriptor)
            if claimed := opened.st_uid == os.geteuid():
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                claimed = os.path.samestat(opened, folder.lstat())
        except OSError:
            claimed = False
        yield claimed


def _local_parent() -> Path:
    """The first folder for temporary files that is on a local disk, as SQLite and locks need."""
    names = (os.environ.get("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm")
    writable = [Path(name).resolve() for name in names if name and os.access(name, os.W_OK)]
    if not writable:
        raise InputError("there is no folder for temporary files; set TMPDIR to one")
    kinds = {Path(disk.mountpoint): disk.fstype for disk in psutil.disk_partitions(all=True)}
    for folder in writable:
        mount = next((path for path in (folder, *folder.parents) if path in kinds), None)
        if mount and kinds[mount] in LOCAL_FILE_SYSTEMS:
            return folder
    return writable[0]
