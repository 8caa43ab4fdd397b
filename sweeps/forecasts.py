"""Computing the expected and the predicted curves that the store lacks."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from storage.groups import Group
from storage.status import Status
from sweeps.execution.dispatch import ask_workers
from sweeps.execution.supervision import Terms
from sweeps.experiment import DOUBLINGS, MOST_SHAPES, Forecast
from sweeps.scope import Withdrawn, in_scope
from sweeps.spec.axes import as_arguments
from sweeps.studies import survey
from sweeps.studies.study import Study, measures_of

if TYPE_CHECKING:
    from distributed import Client


def complete_forecasts(
    study: Study,
    results: Group,
    withdrawn: Withdrawn,
    stored: dict[str, Group],
    client: Callable[[], Client],
    terms: Terms,
) -> dict[str, Group]:
    """The groups `predicted_curves` and, if there is any such curve, `expected`."""
    experiment = study.experiment
    groups = _on_axes_of(study, results, stored)
    grid = {dim: as_arguments(experiment, dim, results.axes[dim].tolist()) for dim in study.curve}
    curves = list(survey.points(grid, omit=[]))
    measures = measures_of({dim: results.axes[dim].tolist() for dim in study.measure})
    labels, sizes = results.axes[experiment.size], groups["predicted_curves"].axes["predicted_size"]

    done = (results.variables["status"].values == Status.DONE) & in_scope(results, withdrawn)
    done = np.asarray(done.reshape(len(curves), len(labels), -1, len(measures)).any(axis=2))
    covered = groups["predicted_curves"].variables["predicted_yet"].values
    covered = covered.reshape(len(curves), len(measures), -1)[..., np.searchsorted(sizes, labels)]
    if len(lacking := np.flatnonzero((done & ~covered.mT).any(axis=(1, 2)))):
        largest = {at: int(labels[done[at].any(axis=1)].max()) for at in lacking.tolist()}
        calls = [(experiment, curves[at], measures, sizes, size) for at, size in largest.items()]
        answers = ask_workers(client(), terms, survey.forecast, calls)
        for (at, size), found in zip(largest.items(), answers, strict=True):
            _enter(groups, np.unravel_index(at, [len(axis) for axis in grid.values()]), found, size)
    if np.isnan(groups["expected"].variables["expected_error"].values).all():
        del groups["expected"]
    return groups


def _on_axes_of(study: Study, results: Group, stored: dict[str, Group]) -> dict[str, Group]:
    """Both groups, with room for every curve, measure and size of the results."""
    curve = {dim: results.axes[dim] for dim in study.curve}
    measured = curve | {dim: results.axes[dim] for dim in study.measure}
    expected = Group(curve | {"expected_size": np.array(DOUBLINGS)})
    expected.add("expected_error", tuple(expected.axes), np.float64)
    expected.add("expected_limit", study.curve, np.float64)

    sizes = np.union1d(DOUBLINGS, results.axes[study.experiment.size])
    predicted = Group(
        measured | {"predicted_shape": np.arange(MOST_SHAPES), "predicted_size": sizes}
    )
    predicted.add("predicted_error", tuple(predicted.axes), np.float64)
    predicted.add("predicted_yet", (*measured, "predicted_size"), np.bool_)
    predicted.add("largest_size", study.curve, np.float64)

    groups = {"expected": expected, "predicted_curves": predicted}
    for name, group in stored.items():
        groups[name].paste(group)
    return groups


def _enter(
    groups: dict[str, Group], at: tuple[np.intp, ...], found: Forecast, largest: int
) -> None:
    expected, predicted = groups["expected"].variables, groups["predicted_curves"].variables
    if found.expected is not None:
        expected["expected_error"].values[at] = found.expected
        expected["expected_limit"].values[at] = found.limit
    sizes = groups["predicted_curves"].axes["predicted_size"]
    errors = predicted["predicted_error"].values[at].reshape(-1, MOST_SHAPES, len(sizes))
    for slots, shapes in zip(errors, found.predicted, strict=True):
        slots[: len(shapes)] = shapes
    predicted["predicted_yet"].values[at] = sizes <= largest
    predicted["largest_size"].values[at] = found.largest_size
