"""Where a store's bytes live: a folder, or a prefix of an S3 bucket."""

from __future__ import annotations

import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping

Location = str | os.PathLike[str]


class Place(ABC):
    """Keys and their bytes. Each key is written whole or not at all."""

    @abstractmethod
    def read(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The contents of those keys that exist."""

    @abstractmethod
    def version(self, key: str) -> str | None:
        """A short text that changes with a key's contents, or None if the key does not exist."""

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

    @abstractmethod
    def check(self) -> None:
        """Raise `StoreWriteError` unless the place and its lock are still those that we locked.

        `write` and `delete` begin with this.
        """
