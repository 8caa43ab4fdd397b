"""What the driver asks an experiment, other than to compute cells. All of it runs in a runner."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from sweeps.errors import InputError, SettingError
from sweeps.experiments.axes import Declaration, Role
from sweeps.experiments.base import Cell, Experiment, Forecast, Grid, Theory, combinations
from sweeps.experiments.streams import stream_of
from sweeps.usercode.workspace import Workspace

Question = TypeVar("Question", bound=Callable[..., Any])


def _blaming_user_code(question: Question) -> Question:
    """Report what a user's class or function raises before the sweep as a fault of its table."""

    @functools.wraps(question)
    def asked(workspace: Workspace, experiment: Experiment, *arguments: Any) -> Any:
        try:
            return question(workspace, experiment, *arguments)
        except Exception as error:
            if isinstance(error, InputError) or not experiment.code():
                raise
            raise SettingError("", workspace.explain(error)) from error

    return cast(Question, asked)


@_blaming_user_code
def declaration(workspace: Workspace, experiment: Experiment, keys: Sequence[str]) -> Declaration:
    """Its axes and outputs, given the keys of a grid."""
    workspace.load_code()
    return experiment.declare(workspace, keys)


@_blaming_user_code
def obstacles(
    workspace: Workspace, experiment: Experiment, declared: Declaration, labels: Grid
) -> list[str]:
    """Check the grid, and say why each entry but for the seeds is inadmissible, or ""."""
    workspace.load_code()
    experiment.check(workspace, labels)
    if not experiment.offers("obstacle"):
        return []
    return [
        experiment.obstacle(_as_for_a_cell(workspace, experiment), cell, measure)
        for cell in combinations(labels, declared.names(Role.CURVE, Role.SIZE))
        for measure in combinations(labels, declared.names(Role.MEASURE))
    ]


@_blaming_user_code
def theories(
    workspace: Workspace, experiment: Experiment, declared: Declaration, labels: Grid
) -> list[Theory]:
    """The theory of each curve."""
    workspace.load_code()
    return [
        experiment.theory(_as_for_a_cell(workspace, experiment), curve, measure)
        for curve in combinations(labels, declared.names(Role.CURVE))
        for measure in combinations(labels, declared.names(Role.MEASURE))
    ]


def derived(workspace: Workspace, experiment: Experiment, grid: Grid) -> dict[str, Any]:
    """The coordinates that follow from the axes."""
    workspace.load_code()
    return experiment.derived(workspace, grid)


def forecast(workspace: Workspace, experiment: Experiment, *arguments: Any) -> Forecast:
    """One curve's forecast."""
    workspace.load_code()
    return experiment.forecast(_as_for_a_cell(workspace, experiment), *arguments)


def exported(
    workspace: Workspace, experiment: Experiment, declared: Declaration, cell: Cell
) -> dict[str, Any]:
    """One cell's network, from the stream that first gave it."""
    workspace.load_code()
    sources = _as_for_a_cell(workspace, experiment)
    return experiment.export(sources, cell, lambda: stream_of(declared, cell))


def _as_for_a_cell(workspace: Workspace, experiment: Experiment) -> Workspace:
    """Give a user's code the folder and the generators that a cell finds."""
    if experiment.code():
        workspace.begin_cell()
    return workspace
