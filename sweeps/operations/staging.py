"""Groups that are not stored yet: fitting them, and storing them together with their fit."""

from __future__ import annotations

from storage.groups import Group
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
    return groups | fitted_groups(name, results, withdrawn, theory, forecasts)
