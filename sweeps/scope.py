"""Which stored entries are fitted: those on the last spec's grid, and the seeds that nights added.

Nothing is deleted when a spec shrinks. Its former labels are *withdrawn*, and so are experiments.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storage.groups import Axes, Group, Values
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
    spec_seeds: dict[str, int | list[int]] = field(default_factory=dict)
    """The seeds that each experiment's spec last listed; n stands for those below n."""
    everything: bool = False
    """Whether `reduce --all` has set the rest of this aside, until the next run or `reduce`."""

    @classmethod
    def of(cls, store: Store) -> Scope:
        """As stored. Where no run has recorded a scope, nothing is withdrawn."""
        if "scope" in store.attrs:
            return cls(**json.loads(store.attrs["scope"]))
        return cls(store.attrs.get("experiments", []))

    def attrs(self) -> dict[str, str]:
        """As the root keeps it."""
        return {"scope": json.dumps(asdict(self))}

    def knows(self, name: str) -> bool:
        """False for an experiment that only release 0.1.0 has run."""
        return name in self.spec_seeds

    def fitted(self, store: Store) -> dict[str, Withdrawn]:
        """The experiments to fit, each with the labels to leave out."""
        if self.everything:
            return {name: {} for name in store.attrs.get("experiments", [])}
        return {name: self.withdrawn.get(name, {}) for name in self.experiments}

    def after_request(self, store: Store, name: str, requested: Axes, *, afresh: bool) -> Scope:
        """The scope once a spec has `requested` for these labels of an experiment.

        Starting `afresh` leaves no label stored, but nights must still avoid the withdrawn seeds.
        """
        stored = store.layouts[name].labels if name in store else {}
        former = {
            dim: store.layouts[name].axis(dim)
            for dim in stored
            if not afresh or (dim == "seed" and dim in requested)
        }
        if "seed" in former:
            former["seed"] = self._seeds_of_specs(store, name, former["seed"])
        gone = {dim: np.setdiff1d(axis, requested[dim]).tolist() for dim, axis in former.items()}
        seeds = requested["seed"].tolist() if "seed" in requested else []
        return Scope(
            list(dict.fromkeys([*self.experiments, name])),
            self.withdrawn | {name: {dim: values for dim, values in gone.items() if values}},
            self.spec_seeds | {name: len(seeds) if seeds == list(range(len(seeds))) else seeds},
        )

    def _seeds_of_specs(self, store: Store, name: str, stored: Values) -> Values:
        """The stored seeds that came from a spec, and not from a night."""
        seeds = self.spec_seeds.get(name)
        if seeds is None:
            return _seeds_in_stored_spec(store, name) if f"history/{name}" in store else stored
        listed = np.arange(seeds) if isinstance(seeds, int) else seeds
        return np.union1d(listed, self.withdrawn[name].get("seed", [])).astype(np.int64)


def narrowed(group: Group, withdrawn: Withdrawn) -> Group:
    """A group without the withdrawn labels."""
    if not withdrawn.keys() & group.axes.keys():
        return group
    kept = _kept(group, withdrawn)
    axes = {dim: axis[kept[dim]] for dim, axis in group.axes.items()}
    narrow = Group(axes, attrs=group.attrs)
    for name, variable in group.variables.items():
        index = np.ix_(*(kept[dim] for dim in variable.dims))
        narrow.variables[name] = replace(variable, values=np.asarray(variable.values[index]))
    return narrow


def _kept(group: Group, withdrawn: Withdrawn) -> dict[str, NDArray[np.bool_]]:
    return {dim: ~np.isin(axis, withdrawn.get(dim, [])) for dim, axis in group.axes.items()}


def _seeds_in_stored_spec(store: Store, name: str) -> Values:
    """A store from before scopes were recorded knows only the seeds of its last spec."""
    spec: dict[str, Any] = json.loads(store.attrs.get("spec", "{}"))
    grids = [spec.get("grid", {}), spec.get("experiments", {}).get(name, {}).get("grid", {})]
    given = [pair for grid in grids for pair in grid.items() if SEED.is_spelt(pair[0])]
    return np.array(SEED.labels(*given[-1]) if given else [0])
