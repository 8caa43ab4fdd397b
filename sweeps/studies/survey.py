"""What an experiment can say about its grid before any cell is computed. Runs in a runner."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sweeps.experiment import Cell, Experiment, Forecast, Grid, Measure, Sources, Theory
from sweeps.streams import stream_of
from sweeps.usercode.reads import Read
from sweeps.usercode.workspace import Workspace


@dataclass(frozen=True)
class Survey:
    """Lists in the store's order, measures last; empty if the experiment has nothing to say."""

    obstacles: list[str]
    """Over the grid without its seeds."""
    theories: list[Theory]
    """Over the curves."""
    reads: frozenset[Read] = frozenset()
    """The files that loading and asking the experiment read."""


def survey(
    workspace: Workspace, experiment: Experiment, grid: Grid, measures: Sequence[Measure]
) -> Survey:
    """Check the settings, and find the inadmissible entries and the theory of each curve."""

    def afresh() -> Workspace:
        if experiment.code():
            workspace.begin_cell()
        return workspace

    for reference in experiment.code():
        workspace.function(reference)
    experiment.check(workspace, grid)
    obstacles, theories = [], []
    if experiment.overrides("obstacle"):
        cells = itertools.product(points(grid, omit=["seed"]), measures)
        obstacles = [experiment.obstacle(afresh(), *entry) for entry in cells]
    if experiment.overrides("theory"):
        curves = itertools.product(points(grid, omit=["seed", experiment.size]), measures)
        theories = [experiment.theory(afresh(), *curve) for curve in curves]
    return Survey(obstacles, theories)


def derived(sources: Sources, experiment: Experiment, grid: Grid) -> dict[str, Any]:
    """The coordinates that follow from the axes."""
    return experiment.derived(grid)


def forecast(workspace: Workspace, experiment: Experiment, *arguments: Any) -> Forecast:
    """One curve's forecast."""
    workspace.begin_cell()
    return experiment.forecast(workspace, *arguments)


def points(grid: Mapping[str, Sequence[Any]], omit: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Every combination of the other axes, the last one changing fastest."""
    names = [name for name in grid if name not in omit]
    for values in itertools.product(*(grid[name] for name in names)):
        yield dict(zip(names, values, strict=True))


def exported(workspace: Workspace, experiment: Experiment, cell: Cell) -> dict[str, Any]:
    """One cell's network, from the stream that first gave it."""
    workspace.begin_cell()
    return experiment.export(workspace, cell, lambda: stream_of(experiment, cell))
