"""Giving each experiment of a spec its axes and its files."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from sweeps.errors import InputError, SettingError
from sweeps.execution.runner import RunnerDiedError, Runners
from sweeps.experiment import Cell, Experiment, Measure, Sources
from sweeps.fitting.variables import EVERYDAY_NAMES, VARIABLES
from sweeps.spec.axes import (
    COUNTS,
    RESERVED,
    Label,
    as_arguments,
    check_labels,
    labels,
    standard_name,
)
from sweeps.spec.loading import suggestion
from sweeps.spec.model import CustomTable, NetworkTable, Spec
from sweeps.studies.claims import claimed
from sweeps.studies.survey import Survey, points, survey
from sweeps.usercode.bundle import Bundle, gather

FIGURES = ("neurons", "bandwidth", "total_variation", "expected_error")
MOST_ENTRIES = 20_000_000
"""For one experiment. The driver holds them all, at up to 100 bytes each."""


@dataclass(frozen=True)
class Study:
    """An experiment, and the entries that are asked of it."""

    name: str
    source: str
    """The spec or the store that it comes from, for messages."""
    table: NetworkTable | CustomTable
    experiment: Experiment
    bundle: Bundle
    grid: dict[str, list[Label]] = field(default_factory=dict)
    measure: dict[str, list[Label]] = field(default_factory=dict)
    """The axes p and a, unless the experiment is not measured."""

    @property
    def curve(self) -> tuple[str, ...]:
        """The axes along which curves differ, other than p and a."""
        return tuple(dim for dim in self.grid if dim not in (self.experiment.size, "seed"))

    def blamed(self) -> contextlib.AbstractContextManager[None]:
        """Report faults as those of this experiment's table."""
        return blamed(self.source, f"experiments.{self.name}")


def measures_of(axes: Mapping[str, Sequence[Label]]) -> tuple[Measure, ...]:
    """Each pair of p and a, in the store's order; without those axes, one unnamed measure."""
    pairs = itertools.product(axes.get("p", [math.nan]), axes.get("a", [math.nan]))
    return tuple(Measure(float(p), float(a)) for p, a in pairs)


def check_size(source: str, name: str, sizes: Sequence[int]) -> None:
    """Refuse a grid that the driver could not hold."""
    if (entries := math.prod(sizes)) > MOST_ENTRIES:
        raise InputError(
            f"{source}: experiments.{name}: {entries:,} entries is past the limit of "
            f"{MOST_ENTRIES:,}; use a smaller grid, or split it into several experiments"
        )


@contextlib.contextmanager
def blamed(source: str, table: str) -> Iterator[None]:
    """Add the file and the table to the fault of a key."""
    try:
        yield
    except SettingError as error:
        joint = "." if error.key.replace(".", "").isidentifier() else ": "
        raise InputError(f"{source}: {table}{joint}{error}") from None
    except RunnerDiedError as error:
        raise InputError(f"{source}: {table}: its code cannot be loaded: {error}") from None


def study_of(name: str, source: str, table: NetworkTable | CustomTable, folder: Path) -> Study:
    """A study without a grid yet. None of the user's code is run."""
    with blamed(source, f"experiments.{name}"):
        experiment = table.experiment()
        bundle = gather(folder, experiment.code(), experiment.data(), table.files, table.untracked)
    return Study(name, source, table, experiment, bundle)


def resolve(spec: Spec, runners: Runners) -> list[Study]:
    """The studies of a spec, each with the axes that apply to it."""
    with blamed(spec.source, "grid"):
        for key, given in spec.grid.items():
            labels(key, given)  # Raises if it is no axis, whoever may take it.
    with blamed(spec.source, "measure"):
        measure = {key: labels(key, given) for key, given in spec.measure}
        for key, values in measure.items():
            check_labels(key, key, values)
    studies = [
        study_of(n, spec.source, table, spec.folder) for n, table in spec.experiments.items()
    ]
    taken = {key for study in studies for key in _take_axes(study, spec.grid, runners)}

    known = [axis for study in studies for axis in study.grid]
    for key in spec.grid:
        if key not in taken:
            raise InputError(
                f"{spec.source}: grid.{key}: {_not_taken(key, known, 'no experiment takes')}"
            )
    for study in studies:
        for axis, values in study.grid.items():
            if not values:
                raise InputError(
                    f"{spec.source}: grid.{axis}: missing, but experiments.{study.name} needs it; "
                    f"add {axis} = [...] under [grid]"
                )
        if study.experiment.measured:
            study.measure.update(measure)
        sizes = [len(values) for values in (study.grid | study.measure).values()]
        check_size(spec.source, study.name, sizes)
    return studies


def surveyed(study: Study, runners: Runners) -> Survey:
    """Ask the experiment about its grid, and refuse one that has no admissible cell."""
    with study.blamed():
        measures = measures_of(study.measure)
        with runners.lease(study.bundle) as runner:
            found = runner.ask(survey, study.experiment, study.grid, measures)
            found = replace(found, reads=frozenset(runner.reads))
        if isinstance(study.table, CustomTable) and study.table.theory is not None:
            curves: list[Cell] = list(points(study.grid, omit=["seed", study.experiment.size]))
            theories = claimed(study.table.theory, curves, study.bundle.root, runners)
            found = replace(found, theories=theories)
    if found.obstacles and all(found.obstacles):
        raise all_inadmissible(study, found.obstacles[0])
    return found


def all_inadmissible(study: Study, reason: str) -> InputError:
    """The error for an experiment that has nothing to compute."""
    return InputError(
        f"{study.source}: experiments.{study.name}: every cell is inadmissible: {reason}"
    )


def _take_axes(study: Study, shared: dict[str, Any], runners: Runners) -> set[str]:
    """Fill in the study's grid, and return the shared keys that it took or overrode."""
    own, own_table = study.table.grid, f"experiments.{study.name}.grid"
    offered = list(shared | own)
    with study.blamed():
        if study.experiment.code():
            names, axes = runners.ask(study.bundle, _axes, study.experiment, offered)
        else:  # Then no source is asked for, and a runner would only be slower.
            names, axes = _axes(cast(Sources, None), study.experiment, offered)

    _check_names(study, axes)
    taken = set()
    for axis in axes:
        study.grid[axis] = [0] if axis == "seed" else []
        for table, grid in (("grid", shared), (own_table, own)):
            keys = [key for key in grid if names[key] == axis]
            if len(keys) > 1:
                raise InputError(
                    f"{study.source}: {table}: {' and '.join(keys)} are one axis; keep one"
                )
            for key in keys:
                meaning = _meaning(study.experiment, axis)
                with blamed(study.source, table):
                    values = labels(key, grid[key], whole=_is_rounded(meaning, axis))
                    check_labels(key, meaning, values)
                study.grid[axis] = as_arguments(study.experiment, axis, values)
                taken.add(key)
    for key in own:
        if key not in taken:
            problem = _not_taken(key, axes, "this experiment does not take")
            raise InputError(f"{study.source}: {own_table}.{key}: {problem}")
    return taken


def _meaning(experiment: Experiment, axis: str) -> str:
    """Which rule an axis's values must follow. A custom function may mean anything by q or r."""
    if experiment.measured or axis == "seed":
        return axis
    return "size" if axis == experiment.size else ""


def _is_rounded(meaning: str, axis: str) -> bool:
    """Whether a range by a factor is rounded to whole numbers."""
    return meaning in COUNTS or (meaning == "size" and standard_name(axis) == "M")


def _check_names(study: Study, axes: Sequence[str]) -> None:
    """An axis becomes a folder, beside those of the variables, on any file system."""
    ours = [*RESERVED, *(VARIABLES.keys() - EVERYDAY_NAMES), "experiment", "run", "time"]
    ours += ["p", "a", *FIGURES] * study.experiment.measured
    for axis in axes:
        if not axis.isidentifier() or axis.lower() in ours:
            raise InputError(
                f"{study.source}: grid.{axis}: the store cannot use this name; rename it"
            )
        if (twin := next(other for other in axes if other.lower() == axis.lower())) != axis:
            raise InputError(
                f"{study.source}: grid.{axis}: it differs from {twin} only in case; rename one"
            )


def _axes(
    sources: Sources, experiment: Experiment, offered: list[str]
) -> tuple[dict[str, str], tuple[str, ...]]:
    """What each key means to this experiment, and its axes. A user's own `m` stays `m`."""
    literal = experiment.axes(sources, offered)
    names = {key: key if key in literal else standard_name(key) for key in offered}
    return names, experiment.axes(sources, list(dict.fromkeys(names.values())))


def _not_taken(key: str, known: Sequence[str], who: str) -> str:
    axis = standard_name(key)
    if axis in ("p", "a"):
        return "this belongs under [measure]"
    if key in ("store", "report"):
        return "this belongs at the top of the file, before any [table]"
    if axis in ("q", "input_dim", "r", "gamma", "beta", "seed"):
        return f"{who} the axis {axis}; remove it"
    return f"{who} this axis; {suggestion(key, known)}"
