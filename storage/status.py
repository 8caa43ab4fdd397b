"""The state of one entry."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Sequence

    import numpy as np
    from numpy.typing import NDArray

    from storage.groups import Group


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


def finished_in(group: Group) -> NDArray[np.bool_]:
    """The entries that are done or unresolved."""
    return is_among(group.variables["status"].values, FINISHED)


def is_among(status: NDArray[Any], statuses: Sequence[Status]) -> NDArray[np.bool_]:
    """As `np.isin`, which takes many times the time and the memory for so few values."""
    found: NDArray[np.bool_] = status == int(statuses[0])
    for other in statuses[1:]:
        found |= status == int(other)
    return found
