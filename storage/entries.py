"""The variables that every entry has, and which of them its status makes valid."""

from __future__ import annotations

import numpy as np

from storage.groups import Group, Values, fill_value
from storage.sparse import Sparse
from storage.status import Status, is_among

VALID_UNDER = {
    "error": [Status.DONE],
    "unresolved_error": [Status.UNRESOLVED],
    "uncertainty": [Status.DONE, Status.UNRESOLVED],
    "reason": [Status.UNRESOLVED, Status.FAILED, Status.INADMISSIBLE],
}
"""The variables of an entry, and the statuses under which each means something."""


def blank_results(axes: dict[str, Values]) -> Group:
    """A group of results in which nothing is requested yet."""
    group = Group(axes)
    for name in VALID_UNDER:
        group.add(name, tuple(axes), object if name == "reason" else np.float64)
    group.add("status", tuple(axes), np.uint8, **Status.flags())
    return group


def blank_invalid(group: Group) -> None:
    """Blank whatever the status does not make valid, as after a kill between two writes."""
    status = group.variables["status"].values
    for name, statuses in VALID_UNDER.items():
        variable = group.variables[name]
        held, fill = variable.held, fill_value(variable.held.dtype)
        if isinstance(held, Sparse):
            variable.put(held.places[~is_among(status.reshape(-1)[held.places], statuses)], fill)
        else:
            held[~is_among(status, statuses)] = fill
