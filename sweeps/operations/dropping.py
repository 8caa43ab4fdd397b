"""Moving some entries, or a whole experiment, to an archive."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from storage.entries import blank_invalid
from storage.groups import Axes, Group
from storage.losses import give_up
from storage.places import Location
from storage.status import Status
from storage.store import Store
from storage.writer import Writer, writing
from sweeps.archives import DROPPED, archived, new_archive, next_archive
from sweeps.errors import InputError
from sweeps.forecast_groups import stored_forecasts
from sweeps.operations.selection import Selection, listed, selected_labels
from sweeps.operations.staging import stored_experiment, with_exponents
from sweeps.reduction import stored_theory
from sweeps.results import Mask, Results
from sweeps.scope import Scope, restricted
from sweeps.spec.names import suggestion


@dataclass(frozen=True)
class Dropped:
    """What `drop_entries` did."""

    entries: int
    """How many left the experiment, of those that had been computed."""
    archive: str | None
    """The path or URL that opens them as a store. None if there were none to drop."""


def drop_entries(store: Location, experiment: str, labels: Selection | None = None) -> Dropped:
    """Archive the entries that have these `labels`, so that the next run computes them again.

    For example, `{"seed": [0, 1], "n": 4096}`. Without any, the whole experiment leaves the store.
    """
    with writing(store) as writer:
        if experiment not in (names := writer.attrs.get("experiments", [])):
            fix = suggestion(experiment, names) if names else "it has none"
            raise InputError(f"{writer.place}: there is no experiment {experiment}; {fix}")
        if labels:
            return _drop_some(writer, experiment, labels)
        return _drop_all(writer, experiment)


def _drop_all(writer: Writer, name: str) -> Dropped:
    archive, changes = next_archive(writer, name), archived(writer, name)
    group = changes[f"{archive}/results"]
    assert group
    group.attrs[DROPPED] = "all"
    dropped = Dropped(int(_computed(writer, name, group).sum()), _location(writer, archive))
    names = [other for other in writer.attrs["experiments"] if other != name]
    writer.commit(changes, attrs={"experiments": names, **Scope.of(writer).without(name).attrs()})
    return dropped


def _drop_some(writer: Writer, name: str, selection: Selection) -> Dropped:
    results, scope = Results.stored(writer, name), Scope.of(writer)
    blank_invalid(results.group)
    stored = {dim: axis.tolist() for dim, axis in results.axes.items()}
    labels = selected_labels(f"{writer.place}: {name}", stored, selection)
    grid = {dim: np.array(x, results.axes[dim].dtype) for dim, x in labels.items()}
    entries = results.on(results.axes | grid) & _computed(writer, name, results.group)
    if not entries.any():
        return Dropped(0, None)

    theory = stored_theory(writer, name)
    forecasts = stored_forecasts(writer, name)
    part = restricted(results.group, grid)
    part.attrs = part.attrs | {
        DROPPED: " ".join(f"{dim}={listed(x, ',')}" for dim, x in labels.items())
    }
    # A withdrawn label that the user has named is one that the archive should show.
    hidden = {dim: x for dim, x in scope.withdrawn.get(name, {}).items() if dim not in grid}
    part_forecasts = {kind: restricted(group, grid) for kind, group in forecasts.items()}
    taken = with_exponents(name, part, theory and restricted(theory, grid), part_forecasts, hidden)

    _forget(results, entries, _requested(writer, name, results))
    withdrawn = scope.fitted(writer).get(name, scope.withdrawn.get(name, {}))
    left = with_exponents(name, results.group, theory, forecasts, withdrawn)
    dropped = Dropped(int(entries.sum()), _location(writer, next_archive(writer, name)))
    old_fit = dict.fromkeys(writer.paths(f"exponents/{name}"))
    writer.commit(old_fit | left | new_archive(writer, name, taken, hidden))
    return dropped


def _computed(store: Store, name: str, group: Group) -> Mask:
    """The entries that a cell has decided. An obstacle is found by every run, before any cell."""
    results = Results(group)
    if stored_experiment(str(store.place), name, group).offers("obstacle"):
        return results.finished() | results.failed()
    return ~results.untried()


def _requested(store: Store, name: str, results: Results) -> Mask:
    """The entries on the last spec's grid, and not those that a night or a merge added."""
    scope = Scope.of(store)
    labels = scope.last_listed(store, name) if name in scope.experiments else {}
    grid: Axes = {dim: x[np.isin(x, labels.get(dim, []))] for dim, x in results.axes.items()}
    return results.on(grid)


def _forget(results: Results, entries: Mask, requested: Mask) -> None:
    """Make some entries untried. A cell's outputs stay while any of its entries is finished."""
    status = results.group.variables["status"].values
    give_up(results.group, entries.reshape(status.shape))
    status[(entries & ~requested).reshape(status.shape)] = Status.UNREQUESTED
    blank_invalid(results.group)


def _location(store: Store, archive: str) -> str:
    return f"{str(store.place).rstrip('/')}/{archive}"
