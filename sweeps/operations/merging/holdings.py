"""All that a store holds of one experiment, in memory."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from storage.entries import blank_invalid
from storage.groups import Group
from storage.reading import snapshot
from storage.store import Store
from sweeps.experiments.base import Experiment
from sweeps.forecast_groups import forecasts_among, stored_forecasts
from sweeps.operations.staging import stored_experiment
from sweeps.results import Mask, Results
from sweeps.scope import Scope, Withdrawn, restricted


@dataclass(frozen=True)
class Holding:
    """One experiment of one store, or of several that are being merged."""

    name: str
    source: str
    """The store or stores, for messages."""
    results: Results
    theory: Group | None
    forecasts: dict[str, Group]
    folder: Path
    """Where its files were."""
    withdrawn: Withdrawn
    is_withdrawn: bool
    """Whether the last spec left the whole experiment out."""
    awaits_upgrade: bool
    """Whether its next run must check its results, as `sweeps.upgrading` says."""

    @property
    def attrs(self) -> dict[str, Any]:
        """Those of its results."""
        return self.results.group.attrs

    @property
    def experiment(self) -> Experiment:
        """What computed it."""
        return stored_experiment(self.source, self.name, self.results.group)

    def recorded(self, key: str, default: Any = None) -> Any:
        """An attribute that is kept as JSON."""
        return json.loads(self.attrs[key]) if key in self.attrs else default

    def trimmed(self) -> Holding:
        """A copy without the labels at which no entry is settled."""
        axes = self.results.axes
        entries = settled(self.results).reshape([len(axis) for axis in axes.values()])
        used = {
            dim: axis[np.moveaxis(entries, at, 0).reshape(len(axis), -1).any(axis=1)]
            for at, (dim, axis) in enumerate(axes.items())
        }
        return replace(
            self,
            results=Results(restricted(self.results.group, used)),
            theory=self.theory and restricted(self.theory, used),
            forecasts={kind: restricted(group, used) for kind, group in self.forecasts.items()},
        )


def settled(results: Results) -> Mask:
    """The entries that a merge takes: those that are finished or inadmissible."""
    return results.finished() | results.inadmissible()


def own_holding(store: Store, name: str) -> Holding:
    """An experiment of a store that we have locked."""
    groups = {path: store.read(path) for path in store.paths(name)}
    blank_invalid(groups[name])
    return _holding(store, name, groups, stored_forecasts(store, name))


def holdings_of(store: Store) -> list[Holding]:
    """Every experiment of a store as it stood at one moment, even if a run is writing it."""
    while True:
        before = store.attrs
        groups = snapshot(store, skip=["archive", "history"])
        if store.attrs == before:
            break
    names = store.attrs.get("experiments", [])
    for name in names:  # The entries that came as we read may have added to the `inputs`.
        groups[name].attrs = store.attributes(name)
    return [_holding(store, name, groups, forecasts_among(groups, name)) for name in names]


def _holding(
    store: Store, name: str, groups: Mapping[str, Group], forecasts: dict[str, Group]
) -> Holding:
    scope, source, results = Scope.of(store), str(store.place), Results(groups[name])
    has_code = any(file.endswith(".py") for file in json.loads(groups[name].attrs["inputs"]))
    return Holding(
        name,
        source,
        results,
        groups.get(f"{name}/theory"),
        forecasts,
        folder=Path(os.path.normpath(Path(source).resolve() / groups[name].attrs["folder"])),
        withdrawn=scope.withdrawn.get(name, {}),
        is_withdrawn=name not in (*scope.experiments, *scope.merged),
        awaits_upgrade=has_code and not scope.knows(name) and bool(results.finished().any()),
    )
