"""The state of one entry."""

from enum import IntEnum
from typing import Any


class Status(IntEnum):
    """The values of a `status` array. They are part of the store's format."""

    UNREQUESTED = 0
    PENDING = 1
    DONE = 2
    UNRESOLVED = 3
    FAILED = 4
    INADMISSIBLE = 5

    @classmethod
    def flags(cls) -> dict[str, Any]:
        """The CF attributes that explain the values."""
        return {
            "flag_values": [int(status) for status in cls],
            "flag_meanings": " ".join(status.name.lower() for status in cls),
        }


FINISHED = (Status.DONE, Status.UNRESOLVED)
"""The statuses of an entry that has been measured, and that no run computes again."""
