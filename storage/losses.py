"""Entries whose status says finished, though their figures are missing or belong elsewhere."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from storage.digests import figures_of
from storage.groups import Group
from storage.status import Status, finished_in

Mask = NDArray[np.bool_]

_OUTPUTS_IN_FORMAT_1 = ("neurons", "total_variation")
"""What that format holds for every finished cell of a group that has a method."""


def done_without_error(group: Group) -> Mask:
    """The entries that lack the one figure which every reader needs."""
    done: Mask = group.variables["status"].values == Status.DONE
    places = np.flatnonzero(done)
    done.flat[places] = ~np.isfinite(group.variables["error"].take(places))
    return done


def lacking_figures(group: Group) -> Mask:
    """The finished entries that lack something which a run of format 1 always recorded.

    That format has no digests, so this is all that can be told about it.
    """
    status, reason = (group.variables[name].values for name in ("status", "reason"))
    figures = {name: variable.values for name, variable in figures_of(group).items()}
    lacking: Mask = (status == Status.UNRESOLVED) & (
        np.isnan(figures["unresolved_error"]) | (reason == "")
    )
    for name in ["seconds", *(_OUTPUTS_IN_FORMAT_1 if group.attrs.get("method") else ())]:
        if name not in figures:
            return finished_in(group)
        lacking[np.isnan(figures[name])] = True
    return finished_in(group) & lacking


def give_up(group: Group, lost: Mask) -> None:
    """Make entries pending, and blank their figures unless a finished entry shares them."""
    group.variables["status"].values[lost] = Status.PENDING
    finished = finished_in(group)
    for variable in figures_of(group).values():
        measures = tuple(range(len(variable.dims), lost.ndim))
        variable.put(np.flatnonzero(lost.any(axis=measures) & ~finished.any(axis=measures)), np.nan)
