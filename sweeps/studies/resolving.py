"""From a spec to its studies: giving each experiment the labels of the axes that it declares."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sweeps.errors import InputError, SettingError, blamed
from sweeps.experiments.axes import Axis, Declaration, Role
from sweeps.experiments.vocabulary import AXIS_TABLES, MEASURE_AXES, standard_name
from sweeps.fitting.variables import EVERYDAY_NAMES, HISTORY, NEEDS, VARIABLES
from sweeps.isolation.runner import Runners
from sweeps.records import RESERVED
from sweeps.spec.labels import Label, expanded
from sweeps.spec.model import Spec
from sweeps.spec.names import suggestion
from sweeps.studies.study import Study, check_size, declaration_of, experiment_and_files


def studies_of(spec: Spec, runners: Runners, only: Sequence[str] | None = None) -> list[Study]:
    """The studies of a spec, or `only` some. Raises `InputError` for a wrong or missing key."""
    chosen = [only] if isinstance(only, str) else only or list(spec.experiments)
    for name in chosen:
        if name not in spec.experiments:
            fix = suggestion(str(name), spec.experiments)
            raise InputError(f"{spec.source}: --only: there is no experiment {name}; {fix}")
    with blamed(spec.source, "grid"):
        for key, given in spec.grid.items():
            expanded(key, given)  # Raises if it is no axis, whoever may take it.
    for axis in MEASURE_AXES:
        _labels(axis, spec.source, {"measure": _own_entry(axis, spec.measure)})
    studies = [_study(spec, name, runners) for name in spec.experiments if name in chosen]
    others = (_study(spec, name, runners) for name in spec.experiments if name not in chosen)
    asked = list(studies)
    for key in spec.grid:  # The others' code is loaded only to see whether a key is theirs.
        while not any(study.declaration.axis_for(key) for study in asked):
            if not (other := next(others, None)):
                known = [name for study in asked for name in study.grid]
                with blamed(spec.source, "grid"):
                    raise SettingError(key, _not_taken(key, known, "no experiment takes"))
            asked.append(other)

    with blamed(spec.source, "grid"):
        for study in studies:
            for name in (name for name, labels in study.labels.items() if not labels):
                needs = f"missing, but experiments.{study.name} needs it"
                raise SettingError(name, f"{needs}; add {name} = [...] under [grid]")
    for study in studies:
        check_size(spec.source, study.name, [len(labels) for labels in study.labels.values()])
    return studies


def _study(spec: Spec, name: str, runners: Runners) -> Study:
    """A study in which an axis that the spec lacks has no labels."""
    table, own_grid = spec.experiments[name], f"experiments.{name}.grid"
    with blamed(spec.source, f"experiments.{name}"):
        experiment, bundle = experiment_and_files(table, spec.folder)
        declared = declaration_of(experiment, bundle, list(spec.grid | table.grid), runners)
    with blamed(spec.source, "grid"):
        _check_names(declared)
    with blamed(spec.source, own_grid):
        for key in table.grid:
            if not declared.axis_for(key):
                known = declared.names(Role.CURVE, Role.SIZE, Role.SEED)
                raise SettingError(key, _not_taken(key, known, "this experiment does not take"))

    labels = {}
    for axis in declared.axes:
        if axis.role is Role.MEASURE:
            tables = {"measure": _own_entry(axis, spec.measure)}
        else:
            tables = {
                where: {key: given for key, given in grid.items() if declared.axis_for(key) == axis}
                for where, grid in (("grid", spec.grid), (own_grid, table.grid))
            }
        labels[axis.name] = _labels(axis, spec.source, tables)
    return Study(name, spec.source, table, experiment, bundle, declared, labels)


def _own_entry(axis: Axis, table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: given for key, given in table.items() if key == axis.name}


def _labels(axis: Axis, source: str, tables: Mapping[str, Mapping[str, Any]]) -> list[Label]:
    """An axis's labels, from the last of some tables that has a key for it, or its default."""
    labels = [] if axis.default is None else axis.labels(axis.name, axis.default)
    for where, table in tables.items():
        with blamed(source, where):
            if len(table) > 1:
                raise SettingError("", f"{' and '.join(table)} are one axis; keep one")
            for key, given in table.items():
                labels = axis.labels(key, given)
    return labels


def _check_names(declared: Declaration) -> None:
    """An axis becomes a folder, beside those of the variables, on any file system."""
    taken = [*RESERVED, *(VARIABLES.keys() - EVERYDAY_NAMES), *NEEDS, *HISTORY, "experiment", "run"]
    taken += [*declared.outputs, *declared.names(Role.MEASURE)]
    names = declared.names(Role.CURVE, Role.SIZE, Role.SEED)
    for name in names:
        if not name.isidentifier() or name.lower() in taken:
            raise SettingError(name, "the store cannot use this name; rename it")
        if (twin := next(other for other in names if other.lower() == name.lower())) != name:
            raise SettingError(name, f"it differs from {twin} only in case; rename one")


def _not_taken(key: str, known: Sequence[str], who: str) -> str:
    name = standard_name(key)
    if AXIS_TABLES.get(name) == "measure":
        return "this belongs under [measure]"
    if key in ("store", "report"):
        return "this belongs at the top of the file, before any [table]"
    if name in AXIS_TABLES:
        return f"{who} the axis {name}; remove it"
    return f"{who} this axis; {suggestion(key, known)}"
