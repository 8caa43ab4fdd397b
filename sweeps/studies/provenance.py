"""What stored results were computed from, and whether that is still so."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from storage.store import Store
from sweeps.errors import InputError, StaleError, blamed
from sweeps.experiments.axes import Role
from sweeps.experiments.base import Grid
from sweeps.isolation.runner import Runners
from sweeps.spec.model import ExperimentTable
from sweeps.spec.names import suggestion
from sweeps.studies.comparison import (
    FORMER_DEFAULTS,
    Changes,
    changes_of_numerics,
    compare_files,
    former_defaults,
    stored_labels,
)
from sweeps.studies.matching import Match, matches_of
from sweeps.studies.study import Study, declaration_of, experiment_and_files


def describe(study: Study, axes: Grid, location: str) -> dict[str, Any]:
    """The attributes of results on these axes, but for those that list the files read."""
    definition, numerics = study.experiment.definition(), study.experiment.numerics(axes)
    former = dict(study.declaration.former_defaults)
    streams = {FORMER_DEFAULTS: json.dumps(former)} if former else {}
    identity = json.dumps(
        [definition, list(study.grid), study.bundle.digests, *numerics.items(), *streams.items()],
        sort_keys=True,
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
        **streams,
    }


def stored_study(store: Store, name: str, runners: Runners, folder: Path | None = None) -> Study:
    """Rebuild a study from the store, with the user's files in `folder` or where they were.

    Raises `StaleError`, before it runs any of them, if they have changed.
    """
    source = str(store.place)
    if name not in (names := store.attrs.get("experiments", [])):
        raise InputError(f"{source}: there is no experiment {name}; {suggestion(name, names)}")
    attrs, stored = store.attributes(name), stored_labels(store, name)
    table = ExperimentTable.model_validate_json(attrs["settings"])
    with blamed(source, f"experiments.{name}"):
        folder = folder or Path(source).resolve() / attrs["folder"]
        experiment, bundle = experiment_and_files(table, folder)
        changes, _ = compare_files(table, experiment, bundle, store, name)
        if found := changes.stale or changes_of_numerics(experiment, store, name):
            raise StaleError(f"{source}: {name} cannot be rebuilt as it was: {'; '.join(found)}")
        offered = [dim for dim in stored if dim not in attrs["measures"]]
        declared = declaration_of(experiment, bundle, offered, runners)
    declared = replace(declared, former_defaults=tuple(former_defaults(store, name).items()))
    labels = {axis.name: axis.as_arguments(stored[axis.name]) for axis in declared.axes}
    return Study(name, source, table, experiment, bundle, declared, labels)


def stale_among(matches: Iterable[Match]) -> dict[str, Changes]:
    """What changed, for each study whose stored results are stale."""
    found = {match.given.name: match.found.changes for match in matches if match.found}
    return {name: changes for name, changes in found.items() if changes.stale}


def stale_studies(studies: Sequence[Study], store: Store) -> dict[str, Changes]:
    """What would make a plain run of these studies refuse."""
    with contextlib.closing(Runners()) as runners:
        return stale_among(matches_of(studies, store, runners))


def refuse_stale(source: str, stale: Mapping[str, Changes], store: Store) -> None:
    """Raise `StaleError` if any study is stale, naming each change and the ways on."""
    if not stale:
        return
    named = "; ".join(f"for {name}, {' and '.join(x.stale)}" for name, x in stale.items())
    ways = "Undo that, or use `eignet run --recompute`, which archives them first"
    if any(changes.may_be_kept for changes in stale.values()):
        ways += "; if an edit alters no result, `--keep` checks a sample and keeps them"
    if any(changes.redefinitions for changes in stale.values()):
        ways += "; `--keep` cannot accept other options, axes or numerics"
    raise StaleError(f"{source}: the results in {store.place} are stale: {named}. {ways}")
