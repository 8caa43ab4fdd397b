"""What stored results were computed from, and whether that is still so."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from storage.store import Store
from sweeps.errors import InputError, StaleError, blamed
from sweeps.experiments.axes import Role
from sweeps.experiments.base import Experiment, Grid
from sweeps.isolation.runner import Runners
from sweeps.results import Results
from sweeps.spec.model import ExperimentTable
from sweeps.spec.names import suggestion
from sweeps.studies.inputs import Inputs
from sweeps.studies.study import Study, declaration_of, experiment_and_files
from sweeps.usercode.bundle import Bundle


def describe(study: Study, axes: Grid, location: str) -> dict[str, Any]:
    """The attributes of results on these axes, but for those that list the files read."""
    definition, numerics = study.experiment.definition(), study.experiment.numerics(axes)
    identity = json.dumps(
        [definition, list(study.grid), study.bundle.digests, *numerics.items()], sort_keys=True
    )
    root = study.bundle.root
    folder = str(root) if "://" in location else os.path.relpath(root, Path(location).resolve())
    return {
        "family": study.table.family,
        "method": definition.get("method", ""),
        "size": study.declaration.size,
        "measures": list(study.declaration.names(Role.MEASURE)),
        **dict(study.declaration.attrs),
        "fingerprint": hashlib.sha256(identity.encode()).hexdigest()[:32],
        "definition": json.dumps(definition),
        "numerics": json.dumps(numerics),
        "settings": study.table.model_dump_json(exclude_unset=True, exclude={"grid"}),
        "folder": folder,
    }


def changes(study: Study, store: Store) -> list[str]:
    """Each way in which the stored results are not this study's."""
    of_axes = _changes_of_axes(study, store)
    return _changes(study.name, study.experiment, study.bundle, store, of_axes)


def stored_study(store: Store, name: str, runners: Runners, folder: Path | None = None) -> Study:
    """Rebuild a study from the store, with the user's files in `folder` or where they were.

    Raises `StaleError`, before it runs any of them, if they have changed.
    """
    source = str(store.place)
    if name not in (names := store.attrs.get("experiments", [])):
        raise InputError(f"{source}: there is no experiment {name}; {suggestion(name, names)}")
    attrs, stored = store.attributes(name), _stored_labels(store, name)
    table = ExperimentTable.model_validate_json(attrs["settings"])
    with blamed(source, f"experiments.{name}"):
        folder = folder or Path(source).resolve() / attrs["folder"]
        experiment, bundle = experiment_and_files(table, folder)
        if found := _changes(name, experiment, bundle, store, of_axes=[]):
            raise StaleError(f"{source}: {name} cannot be rebuilt as it was: {'; '.join(found)}")
        offered = [dim for dim in stored if dim not in attrs["measures"]]
        declared = declaration_of(experiment, bundle, offered, runners)
    labels = {axis.name: axis.as_arguments(stored[axis.name]) for axis in declared.axes}
    return Study(name, source, table, experiment, bundle, declared, labels)


def stale_studies(studies: Iterable[Study], store: Store) -> dict[str, list[str]]:
    """What changed, for each study whose stored results are not its own."""
    stored = {name.casefold(): name for name in store.attrs.get("experiments", [])}
    for study in studies:
        if (twin := stored.get(study.name.casefold(), study.name)) != study.name:
            raise InputError(
                f"{study.source}: experiments.{study.name}: the store has {twin}, "
                "which differs only in case; use that name, or another"
            )
    found = {study.name: changes(study, store) for study in studies if study.name in store}
    return {name: ways for name, ways in found.items() if ways}


def holds_results(store: Store, name: str) -> bool:
    """Whether any entry is finished. If every cell has failed, there is nothing to protect."""
    return bool(Results.stored(store, name).finished().any())


def refuse_stale(source: str, changed: Mapping[str, list[str]], store: Store) -> None:
    """Raise `StaleError`, naming each change, if a changed experiment has results to protect."""
    if stale := {name: ways for name, ways in changed.items() if holds_results(store, name)}:
        raise StaleError(
            f"{source}: the results in {store.place} are stale: "
            + "; ".join(f"for {name}, {' and '.join(ways)}" for name, ways in stale.items())
            + ". Undo that, or use `eignet run --recompute`, which archives them first"
        )


def _changes(
    name: str, experiment: Experiment, bundle: Bundle, store: Store, of_axes: list[str]
) -> list[str]:
    attrs = store.attributes(name)
    old, new = json.loads(attrs["definition"]), json.loads(json.dumps(experiment.definition()))
    old.pop("numerics", None)  # Release 0.1.0 kept one version here, when every part was at 1.
    found = [
        f"{key} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
        for key in old | new
        if old.get(key) != new.get(key)
    ]
    found = found + of_axes or _changes_of_numerics(name, experiment, store)
    return found + Inputs(bundle, attrs).changes()


def _changes_of_axes(study: Study, store: Store) -> list[str]:
    layout = store.layouts[study.name]
    if list(layout.labels) != list(study.labels):
        return [f"the axes were {', '.join(layout.labels)} and are now {', '.join(study.labels)}"]
    return [
        f"the axis {dim} holds another kind of value"
        for dim, labels in study.grid.items()
        if _kind(layout.axis(dim).item(0)) != _kind(labels[0])
    ]


def _changes_of_numerics(name: str, experiment: Experiment, store: Store) -> list[str]:
    """Of the parts that the stored entries depend on, whatever today's grid requests."""
    now = experiment.numerics(_stored_labels(store, name))
    then = json.loads(store.attributes(name).get("numerics", "{}"))
    parts = [part for part, version in now.items() if then.get(part, 1) != version]
    return [f"eignet's numerics have changed ({', '.join(parts)})"] if parts else []


def _stored_labels(store: Store, name: str) -> dict[str, list[Any]]:
    layout = store.layouts[name]
    return {dim: layout.axis(dim).tolist() for dim in layout.labels}


def _kind(label: object) -> type:
    return float if type(label) is int else type(label)
