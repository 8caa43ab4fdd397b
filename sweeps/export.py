"""Rebuilding the network of one stored cell."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from storage.places import Location
from storage.status import FINISHED, Status
from storage.store import Store
from sweeps.errors import InputError
from sweeps.execution.runner import Runners
from sweeps.spec.axes import Label, canonical, standard_name
from sweeps.spec.loading import suggestion
from sweeps.studies.provenance import stored_study
from sweeps.studies.requests import axes_of
from sweeps.studies.study import Study
from sweeps.studies.survey import exported


def export_network(
    store: Location, experiment: str, cell: Mapping[str, Label], *, code: Path | None = None
) -> dict[str, Any]:
    """The arrays of the network behind a stored error. An axis with one label may be left out.

    This runs any code that the experiment names, from the folder `code` if it has moved.
    """
    opened = Store(store)
    study = stored_study(opened, experiment, code)
    if not study.experiment.overrides("export"):
        raise InputError(
            f"{study.source}: {experiment} is a custom experiment, which has no network"
        )
    chosen = _choose(study, cell)
    group = opened.read(experiment)
    index = group.index(axes_of(study, {dim: [x] for dim, x in chosen.items()}), tuple(chosen))
    states = set(map(Status, group.variables["status"].values[index].ravel()))
    if states.isdisjoint(FINISHED):
        reason = max(group.variables["reason"].values[index].ravel()) or "run it first"
        raise InputError(f"{study.source}: that cell is {max(states).name.lower()}: {reason}")
    with contextlib.closing(Runners()) as runners, study.blamed():
        return runners.ask(study.bundle, exported, study.experiment, chosen)


def _choose(study: Study, given: Mapping[str, Label]) -> dict[str, Label]:
    where = f"{study.source}: {study.name}"
    named = {key if key in study.grid else standard_name(key): x for key, x in given.items()}
    for key in named.keys() - study.grid.keys():
        raise InputError(f"{where} has no axis {key}; {suggestion(key, study.grid)}")
    chosen = {}
    for dim, labels in study.grid.items():
        choices = ", ".join(map(str, labels[:20])) + ", …" * (len(labels) > 20)
        if dim not in named and len(labels) > 1:
            raise InputError(f"{where}: add {dim}=VALUE, with one of {choices}")
        value = named.get(dim, labels[0])
        if isinstance(value, str) and not isinstance(labels[0], str):
            with contextlib.suppress(ValueError):
                value = {"true": True, "false": False}.get(value.lower(), value)
                value = float(value)
        if (value := canonical(value)) not in labels:
            raise InputError(f"{where} has no {dim}={named[dim]}; choose from {choices}")
        chosen[dim] = labels[labels.index(value)]
    return chosen
