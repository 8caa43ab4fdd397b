"""The errors that every interface reports in one line."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator


class InputError(ValueError):
    """Something that the user gave us is wrong. One line: the file, the key and the fix."""


class SettingError(InputError):
    """A key of some table is wrong, or with an empty key, the table. `blamed` says which table."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}" if self.key else self.problem


class StaleError(InputError):
    """Stored results were computed from another definition than today's."""


class RunnerDiedError(RuntimeError):
    """A runner's process ended, or had to be ended, before it answered."""


class ClusterError(RuntimeError):
    """The cluster was lost in mid-run. What was recorded is safe."""


class StoppedError(RuntimeError):
    """The sweep was told to stop. What was recorded is safe."""


class AlarmError(RuntimeError):
    """A night found drift, failed cells, or a new unexplained `slower`. Its work is saved."""


@contextlib.contextmanager
def blamed(source: str, table: str = "") -> Iterator[None]:
    """Turn the fault of a key into an `InputError` that also names the file and the table."""
    try:
        yield
    except SettingError as error:
        is_dotted_key = error.key.replace(".", "").replace("-", "_").isidentifier()
        joint = "." if is_dotted_key else ": "
        where = f"{table}{joint}" if table else ""
        raise InputError(f"{source}: {where}{error}") from None
    except RunnerDiedError as error:
        raise InputError(f"{source}: {table}: its code cannot be loaded: {error}") from None
