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
from sweeps.operations.selection import Selection, listed, selected_labels
from sweeps.results import Results
from sweeps.spec.labels import Label
from sweeps.studies import questions
from sweeps.studies.provenance import stored_study
from sweeps.studies.study import Study, axes_of


def export_network(
    store: Location, experiment: str, cell: Selection, *, code: Path | None = None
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


def _choose(study: Study, given: Selection) -> dict[str, Label]:
    where = f"{study.source}: {study.name}"
    spelt = {key: axis.name for key in given if (axis := study.declaration.axis_for(key))}
    named = selected_labels(where, study.grid, {spelt.get(k, k): x for k, x in given.items()})
    chosen = study.grid | named
    for dim, labels in chosen.items():
        if len(labels) > 1:
            verb = "give only one" if dim in named else "add"
            raise InputError(f"{where}: {verb} {dim}=VALUE, with one of {listed(labels)}")
    return {dim: labels[0] for dim, labels in chosen.items()}
