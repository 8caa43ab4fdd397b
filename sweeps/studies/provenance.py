"""What stored results were computed from, and whether that is still so."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from storage.status import finished_in
from sweeps.errors import InputError, StaleError
from sweeps.experiment import Grid
from sweeps.spec.axes import as_arguments
from sweeps.spec.loading import suggestion
from sweeps.spec.model import ExperimentTable
from sweeps.studies.inputs import Inputs
from sweeps.studies.study import Study, study_of

if TYPE_CHECKING:
    from storage.store import Store


def describe(study: Study, axes: Grid, location: str) -> dict[str, Any]:
    """The attributes of results on these axes, but for those that list the files read."""
    definition, numerics = study.experiment.definition(), study.experiment.numerics(axes)
    identity = json.dumps(
        [definition, list(study.grid), study.bundle.digests, *numerics.items()], sort_keys=True
    )
    root = study.bundle.root
    return {
        "family": study.table.family,
        "method": getattr(study.table, "method", None) or definition.get("method", ""),
        "size": study.experiment.size,
        "measures": list(study.measure),
        "fingerprint": hashlib.sha256(identity.encode()).hexdigest()[:32],
        "definition": json.dumps(definition),
        "numerics": json.dumps(numerics),
        "settings": study.table.model_dump_json(exclude_unset=True, exclude={"grid"}),
        "folder": str(root)
        if "://" in location
        else os.path.relpath(root, Path(location).resolve()),
    }


def changes(study: Study, store: Store) -> list[str]:
    """Each way in which the stored results are not this study's."""
    attrs = store.attributes(study.name)
    old, new = (
        json.loads(attrs["definition"]),
        json.loads(json.dumps(study.experiment.definition())),
    )
    # The first release kept one version in the definition, and there every part was at 1.
    old.pop("numerics", None)
    found = [
        f"{key} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
        for key in old | new
        if old.get(key) != new.get(key)
    ]
    axes = list(store.layouts[study.name].labels)
    if axes != (wanted := [*study.grid, *study.measure]):
        found.append(f"the axes were {', '.join(axes)} and are now {', '.join(wanted)}")
    else:
        for dim, values in study.grid.items():
            if _kind(store.layouts[study.name].axis(dim).item(0)) != _kind(values[0]):
                found.append(f"the axis {dim} holds another kind of value")
    if not found:
        found += _changed_numerics(study, store)
    return found + Inputs(study, attrs).changes()


def _changed_numerics(study: Study, store: Store) -> list[str]:
    """Of the parts that the stored entries depend on, whatever today's grid asks for."""
    layout = store.layouts[study.name]
    now = study.experiment.numerics({dim: layout.axis(dim).tolist() for dim in layout.labels})
    then = json.loads(store.attributes(study.name).get("numerics", "{}"))
    parts = [part for part, version in now.items() if then.get(part, 1) != version]
    return [f"eignet's numerics have changed ({', '.join(parts)})"] if parts else []


def stored_study(store: Store, name: str, folder: Path | None = None) -> Study:
    """Rebuild a study from the store, with the user's files in `folder` or where they were."""
    source = str(store.place)
    if name not in (names := store.attrs.get("experiments", [])):
        raise InputError(f"{source}: there is no experiment {name}; {suggestion(name, names)}")
    attrs, layout = store.attributes(name), store.layouts[name]
    table: ExperimentTable = TypeAdapter(ExperimentTable).validate_json(attrs["settings"])
    study = study_of(name, source, table, folder or Path(source).resolve() / attrs["folder"])
    axes = {
        dim: as_arguments(study.experiment, dim, layout.axis(dim).tolist()) for dim in layout.labels
    }
    measure = {dim: axes.pop(dim) for dim in attrs["measures"]}
    study = replace(study, grid=axes, measure=measure)
    if found := changes(study, store):
        raise StaleError(f"{source}: {name} cannot be rebuilt as it was: {'; '.join(found)}")
    return study


def _kind(label: object) -> type:
    return float if type(label) is int else type(label)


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
    """If not, as after a first attempt whose every cell failed, there is nothing to protect."""
    return bool(finished_in(store.read(name)).any())


def refuse_stale(source: str, changed: Mapping[str, list[str]], store: Store) -> None:
    """Raise `StaleError`, naming each change, if a changed experiment has results to protect."""
    if stale := {name: ways for name, ways in changed.items() if holds_results(store, name)}:
        raise StaleError(
            f"{source}: the results in {store.place} are stale: "
            + "; ".join(f"for {name}, {' and '.join(ways)}" for name, ways in stale.items())
            + ". Undo that, or use `eignet run --recompute`, which archives them first"
        )
