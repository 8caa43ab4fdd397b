"""Rebuilding the network of one stored cell."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from storage.places import Location
from storage.store import Store
from sweeps.errors import InputError
from sweeps.isolation.runner import Runners
from sweeps.results import Results
from sweeps.spec.labels import Label, canonical
from sweeps.spec.names import suggestion
from sweeps.studies import questions
from sweeps.studies.provenance import stored_study
from sweeps.studies.study import Study, axes_of


def export_network(
    store: Location, experiment: str, cell: Mapping[str, Label], *, code: Path | None = None
) -> dict[str, Any]:
    """The arrays of the network behind a stored error. An axis with one label may be left out.

    This runs any code that the experiment names, from the folder `code` if it has moved.
    """
    opened = Store(store)
    with contextlib.closing(Runners()) as runners:
        study = stored_study(opened, experiment, runners, code)
        if not study.experiment.offers("export"):
            family = study.table.family
            raise InputError(
                f"{study.source}: {experiment} is a {family} experiment, which has no network"
            )
        chosen = _choose(study, cell)
        _check_finished(study, Results.stored(opened, experiment), chosen)
        with study.blamed():
            question = study.experiment, study.declaration, chosen
            return runners.ask(study.bundle, questions.exported, *question)


def _check_finished(study: Study, results: Results, cell: Mapping[str, Label]) -> None:
    entries = results.on(results.axes | axes_of(study, {dim: [x] for dim, x in cell.items()}))
    if not (entries & results.finished()).any():
        for status, reasons in results.reasons(entries).items():
            if reasons:
                raise InputError(f"{study.source}: that cell is {status}: {max(reasons)}")
        status = "pending" if (entries & results.pending()).any() else "unrequested"
        raise InputError(f"{study.source}: that cell is {status}: run it first")


def _choose(study: Study, given: Mapping[str, Label]) -> dict[str, Label]:
    where, named = f"{study.source}: {study.name}", {}
    for key, label in given.items():
        if not (axis := study.declaration.axis_for(key)):
            raise InputError(f"{where} has no axis {key}; {suggestion(key, study.grid)}")
        named[axis.name] = label
    chosen = {}
    for dim, labels in study.grid.items():
        choices = ", ".join(map(str, labels if len(labels) <= 20 else [*labels[:20], "…"]))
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
