"""Computing the exact expected curves that the store lacks."""

from __future__ import annotations

import numpy as np
from distributed import Client

from storage.groups import Group
from storage.status import Status
from sweeps.execution.dispatch import shared
from sweeps.execution.supervision import Terms, ask_on_worker
from sweeps.spec.axes import as_arguments
from sweeps.studies import survey
from sweeps.studies.study import Study

SIZES = 2.0 ** np.arange(65)


def complete_expected(
    study: Study, results: Group, stored: Group | None, client: Client, terms: Terms
) -> Group | None:
    """The expected curve of each curve that has a result, or None if the experiment has none."""
    experiment, dims = study.experiment, study.curve
    group = Group({dim: results.axes[dim] for dim in dims} | {"expected_size": SIZES})
    group.add("expected_error", (*dims, "expected_size"), np.float64)
    group.add("expected_limit", dims, np.float64)
    if stored:
        group.paste(stored)
    errors = group.variables["expected_error"].values.reshape(-1, len(SIZES))
    limits = group.variables["expected_limit"].values.reshape(-1)
    measured = (results.variables["status"].values == Status.DONE).reshape(len(limits), -1)
    lacking = np.flatnonzero(measured.any(axis=1) & np.isnan(errors).all(axis=1))

    grid = {dim: as_arguments(experiment, dim, group.axes[dim].tolist()) for dim in dims}
    curves = list(survey.points(grid, omit=[]))
    if len(lacking):
        sent = shared(client, terms)
        futures = [
            client.submit(ask_on_worker, sent, survey.expected, experiment, curves[at], pure=False)
            for at in lacking
        ]
        for at, found in zip(lacking, client.gather(futures), strict=True):
            if found:
                errors[at, : len(found.errors)], limits[at] = found.errors, found.limit
    return None if np.isnan(errors).all() else group
