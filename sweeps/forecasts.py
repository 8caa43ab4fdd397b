"""Computing the expected and the predicted curves that the store lacks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from storage.groups import Group
from sweeps.experiments.axes import Role
from sweeps.experiments.base import MOST_SHAPES, Forecast, combinations
from sweeps.fitting.predicted import DOUBLINGS
from sweeps.results import Results
from sweeps.scope import Withdrawn
from sweeps.studies.study import Study

Ask = Callable[[list[tuple[Any, ...]]], list[Forecast]]
"""Has workers call `Experiment.forecast` with each tuple: the experiment, and its arguments."""


def complete_forecasts(
    study: Study, results: Results, withdrawn: Withdrawn, stored: dict[str, Group], ask: Ask
) -> dict[str, Group]:
    """The groups `predicted_curves` and, if there is any such curve, `expected`."""
    declared = study.declaration
    groups = _on_axes_of(study, results, stored)
    grid = {dim: declared[dim].as_arguments(axis.tolist()) for dim, axis in results.axes.items()}
    curves = list(combinations(grid, declared.names(Role.CURVE)))
    measures = list(combinations(grid, declared.names(Role.MEASURE)))
    labels, sizes = results.axes[declared.size], groups["predicted_curves"].axes["predicted_size"]

    done = results.done() & results.without(withdrawn)
    done = np.asarray(done.reshape(len(curves), len(labels), -1, len(measures)).any(axis=2))
    covered = groups["predicted_curves"].variables["predicted_yet"].values
    covered = covered.reshape(len(curves), len(measures), -1)[..., np.searchsorted(sizes, labels)]
    if len(lacking := np.flatnonzero((done & ~covered.mT).any(axis=(1, 2)))):
        largest = {at: int(labels[done[at].any(axis=1)].max()) for at in lacking.tolist()}
        calls = [
            (study.experiment, curves[at], measures, sizes, size, np.array(DOUBLINGS))
            for at, size in largest.items()
        ]
        shape = [len(grid[dim]) for dim in declared.names(Role.CURVE)]
        for (at, size), found in zip(largest.items(), ask(calls), strict=True):
            _enter(groups, np.unravel_index(at, shape), found, size)
    if np.isnan(groups["expected"].variables["expected_error"].values).all():
        del groups["expected"]
    return groups


def _on_axes_of(study: Study, results: Results, stored: dict[str, Group]) -> dict[str, Group]:
    """Both groups, with room for every curve, measure and size of the results."""
    curve = {dim: results.axes[dim] for dim in study.declaration.names(Role.CURVE)}
    measured = curve | results.measure_axes
    expected = Group(curve | {"expected_size": np.array(DOUBLINGS)})
    expected.add("expected_error", tuple(expected.axes), np.float64)
    expected.add("expected_limit", tuple(curve), np.float64)

    sizes = np.union1d(DOUBLINGS, results.axes[study.declaration.size])
    predicted = Group(
        measured | {"predicted_shape": np.arange(MOST_SHAPES), "predicted_size": sizes}
    )
    predicted.add("predicted_error", tuple(predicted.axes), np.float64)
    predicted.add("predicted_yet", (*measured, "predicted_size"), np.bool_)
    predicted.add("largest_size", tuple(curve), np.float64)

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
