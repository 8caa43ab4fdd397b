"""Groups that are not stored yet: fitting them, and storing them together with their fit."""

from __future__ import annotations

from collections.abc import Mapping

from storage.groups import Group
from storage.store import Store
from sweeps.errors import blamed
from sweeps.experiments.base import Experiment
from sweeps.experiments.registry import experiment_of
from sweeps.reduction import fitted_groups
from sweeps.scope import Withdrawn
from sweeps.spec.model import ExperimentTable


def stored_experiment(source: str, name: str, results: Group) -> Experiment:
    """The experiment that gave some results. None of the user's code is run, or even read."""
    with blamed(source, f"experiments.{name}"):
        return experiment_of(ExperimentTable.model_validate_json(results.attrs["settings"]))


def with_exponents(
    name: str,
    results: Group,
    theory: Group | None,
    forecasts: dict[str, Group],
    withdrawn: Withdrawn,
) -> dict[str, Group]:
    """All the groups of an experiment but its history, by path, each after its parent."""
    groups = {name: results} | ({f"{name}/theory": theory} if theory else {})
    return groups | fitted_groups(_Staged(groups), name, results, withdrawn, forecasts)


class _Staged(Store):
    """Groups in memory, from which a fit reads the theory."""

    def __init__(self, groups: Mapping[str, Group]) -> None:
        self._groups = groups

    def __contains__(self, path: str) -> bool:
        return path in self._groups

    def read(self, path: str) -> Group:
        return self._groups[path]
