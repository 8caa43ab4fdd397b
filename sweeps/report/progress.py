"""How far each experiment has come, and why entries are missing."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from storage.status import Status
from sweeps.report import wording

if TYPE_CHECKING:
    import xarray as xr

STATES = (Status.DONE, Status.PENDING, Status.UNRESOLVED, Status.FAILED, Status.INADMISSIBLE)
MOST_REASONS = 8
"""The reasons that are listed for each experiment and status. The rest are counted."""

NOT_POSITIVE = "an error that is not positive has no logarithm, and stays out of fits"


class Failure(NamedTuple):
    """Entries that stay out of fits, with the same status and for the same reason."""

    experiment: str
    status: str
    entries: int
    reason: str
    example: str
    """The coordinates of the first of them."""


def counts(tree: xr.DataTree) -> dict[str, dict[str, int]]:
    """Entries (a cell in one norm) by experiment and status."""
    return {
        name: {
            s.name.lower(): int(np.count_nonzero(tree[name]["status"].values == s.value))
            for s in STATES
        }
        for name in tree.attrs["experiments"]
    }


def not_fitted(tree: xr.DataTree) -> str:
    """A line on the finished entries that lie outside the last spec, if there are any."""
    if not (entries := tree.attrs.get("not_fitted")):
        return ""
    line = f"Not fitted: {wording.count(entries, 'entry', 'entries')} outside the last spec."
    return line if "archive" in tree.attrs else f"{line} See `eignet reduce --all`."


def failures(tree: xr.DataTree) -> list[Failure]:
    """The entries that stay out of fits, once for each reason, with the failed ones first."""
    return [
        failure
        for status in (Status.FAILED, Status.UNRESOLVED, Status.INADMISSIBLE, Status.DONE)
        for name in tree.attrs["experiments"]
        for failure in _failures(name, tree.children[name].to_dataset(), status)
    ]


def _failures(name: str, results: xr.Dataset, status: Status) -> list[Failure]:
    flags = results["status"]
    if status == Status.DONE:
        places = np.flatnonzero(results["error"].values <= 0)
        reasons = [NOT_POSITIVE] * len(places)
    else:
        places = np.flatnonzero(flags.values == status.value)
        reasons = results["reason"].values.flat[places].tolist() if len(places) else []
    commonest = Counter(reasons).most_common()
    experiment, state, found = wording.label(name), status.name.lower(), []
    for reason, entries in commonest[:MOST_REASONS]:
        index = np.unravel_index(places[reasons.index(reason)], flags.shape)
        cell = {str(a): results[a].values.item(i) for a, i in zip(flags.dims, index, strict=True)}
        found.append(
            Failure(experiment, state, entries, wording.label(reason), wording.describe(cell))
        )
    if rest := commonest[MOST_REASONS:]:
        summary = f"{wording.count(len(rest), 'other reason')}: see the store's `reason` variable"
        found.append(Failure(experiment, state, sum(n for _, n in rest), summary, ""))
    return found
