"""Which stored entries are fitted: those on the last spec's grid, and what nights and merges added.

Nothing is deleted when a spec shrinks. Its former labels are *withdrawn*, and so are experiments.
A stored label that no spec has listed came from a night or a merge, and is fitted.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storage.groups import Axes, Group
from storage.store import Store
from sweeps.experiments.axes import SEED
from sweeps.spec.labels import Label

Withdrawn = Mapping[str, Sequence[Label]]
"""For each axis of one experiment, the stored labels that are not fitted."""


@dataclass(frozen=True)
class Scope:
    """What the root's attribute `scope` records."""

    experiments: list[str]
    """Those of the last spec."""
    withdrawn: dict[str, Withdrawn] = field(default_factory=dict)
    listed: dict[str, dict[str, int | list[Label]]] = field(default_factory=dict)
    """The labels that each experiment's spec last listed; n stands for the whole numbers below."""
    merged: list[str] = field(default_factory=list)
    """The experiments that a merge brought, and that no spec has listed since."""
    everything: bool = False
    """Whether `reduce --all` has set the rest of this aside, until the next run or `reduce`."""

    @classmethod
    def of(cls, store: Store) -> Scope:
        """As stored. Where no run has recorded a scope, nothing is withdrawn."""
        if "scope" not in store.attrs:
            return cls(store.attrs.get("experiments", []))
        kept = json.loads(store.attrs["scope"])
        return cls(**{one.name: kept[one.name] for one in fields(cls) if one.name in kept})

    def attrs(self) -> dict[str, str]:
        """As the root keeps it."""
        return {"scope": json.dumps(vars(self))}

    def knows(self, name: str) -> bool:
        """False for an experiment that only release 0.1.0 has run."""
        return name in self.withdrawn

    def fitted(self, store: Store) -> dict[str, Withdrawn]:
        """The experiments to fit, each with the labels to leave out."""
        if self.everything:
            return {name: {} for name in store.attrs.get("experiments", [])}
        return {name: self.withdrawn.get(name, {}) for name in (*self.experiments, *self.merged)}

    def with_experiments(self, names: Sequence[str]) -> Scope:
        """The scope once a spec with these stored experiments has run."""
        merged = [name for name in self.merged if name not in names]
        return replace(self, experiments=list(names), merged=merged, everything=False)

    def without(self, name: str) -> Scope:
        """The scope once an experiment has left the store.

        Its labels are remembered, so that nights still avoid those that were taken out.
        """
        return replace(
            self,
            experiments=[other for other in self.experiments if other != name],
            merged=[other for other in self.merged if other != name],
        )

    def after_request(
        self, store: Store, name: str, requested: Axes, remembered: Collection[str]
    ) -> Scope:
        """The scope once a spec has `requested` these labels of an experiment.

        Only on the `remembered` axes do the labels of earlier specs become withdrawn.
        """
        former, withdrawn = self.last_listed(store, name), self.withdrawn.get(name, {})
        gone = {
            dim: sorted({*former.get(dim, []), *withdrawn.get(dim, [])} - set(axis.tolist()))
            for dim, axis in requested.items()
            if dim in remembered
        }
        return replace(
            self,
            withdrawn=self.withdrawn | {name: {dim: x for dim, x in gone.items() if x}},
            listed=self.listed | {name: {dim: _shortened(x) for dim, x in requested.items()}},
        )

    def last_listed(self, store: Store, name: str) -> dict[str, list[Label]]:
        """The labels of an experiment that came from its last spec, and not from a night."""
        if name in self.listed:
            kept = self.listed[name].items()
            return {dim: list(range(x)) if isinstance(x, int) else x for dim, x in kept}
        if name not in store:
            return {}
        layout = store.layouts[name]
        labels = {dim: layout.axis(dim).tolist() for dim in layout.labels}
        if SEED.name in labels and f"history/{name}" in store:
            labels[SEED.name] = _seeds_in_stored_spec(store, name)
        return labels


def _shortened(axis: NDArray[Any]) -> int | list[Label]:
    counts_up = axis.dtype.kind == "i" and np.array_equal(axis, np.arange(len(axis)))
    return len(axis) if counts_up else axis.tolist()


def restricted(group: Group, axes: Axes) -> Group:
    """A group with only the given labels, on those of its axes that are given."""
    shared = group.axes.keys() & axes.keys()
    others = {dim: group.axes[dim][~np.isin(group.axes[dim], axes[dim])] for dim in shared}
    return group.without({dim: axis.tolist() for dim, axis in others.items()})


def _seeds_in_stored_spec(store: Store, name: str) -> list[Label]:
    """A store from before scopes were recorded knows only the seeds of its last spec."""
    spec: dict[str, Any] = json.loads(store.attrs.get("spec", "{}"))
    grids = [spec.get("grid", {}), spec.get("experiments", {}).get(name, {}).get("grid", {})]
    given = [pair for grid in grids for pair in grid.items() if SEED.is_spelt(pair[0])]
    return SEED.labels(*given[-1]) if given else [0]
