"""Making room in the store for a study, and marking what is asked of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import PurePosixPath

import numpy as np

from storage.groups import Group, Values, Variable, plain
from storage.ledger import blank_results, settle
from storage.status import FINISHED, Status, finished_in
from storage.store import Store
from storage.writer import Writer
from sweeps.execution.runner import Runners
from sweeps.experiment import Theory
from sweeps.scope import Scope
from sweeps.spec.axes import COUNTS, Label, as_arguments
from sweeps.spec.fit import FitChoice
from sweeps.studies import survey as asking
from sweeps.studies.inputs import Inputs
from sweeps.studies.provenance import describe, holds_results
from sweeps.studies.study import Study, check_size
from sweeps.studies.survey import Survey

_THEORY_NAMES = {"exponent": "theory", "kappa": "theory_kappa"}


def axes_of(study: Study, given: Mapping[str, Sequence[Label]] | None = None) -> dict[str, Values]:
    """Labels as the store keeps them: numbers are float64, except counts."""
    axes = {}
    for dim, values in (given or study.grid | study.measure).items():
        axis = plain(values)
        counts = dim in COUNTS or dim == study.experiment.size
        axes[dim] = axis.astype(np.float64) if axis.dtype.kind == "i" and not counts else axis
    return axes


def requested(study: Study, survey: Survey, stored: Group | None) -> Group:
    """The stored results on axes that hold the study's too, with its missing entries pending."""
    axes = axes_of(study)
    if stored:
        sizes = [len(np.union1d(axis, stored.axes[dim])) for dim, axis in axes.items()]
        check_size(study.source, study.name, sizes)
    group = stored.widened(axes) if stored else blank_results(axes)
    if "seconds" not in group.variables:
        group.add("seconds", tuple(study.grid), np.float64)
    status, reason = (group.variables[name].values for name in ("status", "reason"))
    # What an earlier run left undone is work no longer, unless this grid still has it.
    status[status == Status.PENDING] = Status.UNREQUESTED
    index = group.index(axes, tuple(axes))
    ours = status[index]
    tried = [*FINISHED, Status.FAILED]
    if not survey.obstacles:  # Then it was the cell that said so, and it would say so again.
        tried.append(Status.INADMISSIBLE)
    ours[~np.isin(ours, tried)] = Status.PENDING
    if any(survey.obstacles):
        shape = [1 if dim == "seed" else len(axis) for dim, axis in axes.items()]
        obstacles = np.array(survey.obstacles, object).reshape(shape)
        barred = (obstacles != "") & (ours != Status.DONE)
        ours[barred] = Status.INADMISSIBLE
        reason[index] = np.where(barred, obstacles, reason[index])
    status[index] = ours
    settle(group)
    return group


def prepare(
    study: Study, survey: Survey, writer: Writer, runners: Runners, fit: FitChoice, *, afresh: bool
) -> tuple[Group, Inputs]:
    """Commit the study's request and its theory. Going `afresh` archives the old results."""
    name, theory_path = study.name, f"{study.name}/theory"
    groups = _archived(writer, name) if afresh else {}
    stored = writer.read(name) if name in writer and not afresh else None
    group = requested(study, survey, stored)

    inputs = Inputs(study, stored.attrs if stored and finished_in(stored).any() else None)
    inputs.note(survey.reads)
    axes = {dim: axis.tolist() for dim, axis in group.axes.items()}
    group.attrs |= describe(study, axes, str(writer.place)) | inputs.attrs() | fit.attrs()
    if study.experiment.overrides("derived"):
        grid = {d: as_arguments(study.experiment, d, group.axes[d].tolist()) for d in study.grid}
        labels = runners.ask(study.bundle, asking.derived, study.experiment, grid)
        group.variables |= {key: Variable(dims, np.asarray(x)) for key, (dims, x) in labels.items()}
        group.attrs |= {"coordinates": " ".join(labels)} if labels else {}
    groups[name] = group
    if survey.theories:
        kept = writer.salvage(theory_path)[0] if stored and theory_path in writer else None
        groups[theory_path] = _theory(study, survey, group, kept)
    elif theory_path in writer:  # The spec has withdrawn its claim.
        groups[theory_path] = None
    names = list(dict.fromkeys([*writer.attrs.get("experiments", []), name]))
    scope = Scope.of(writer).after_request(writer, name, axes_of(study), afresh=afresh)
    attrs = {"experiments": names, **scope.attrs()}
    writer.commit(groups, extended=[name, theory_path] if stored else [], attrs=attrs)
    return group, inputs


def _theory(study: Study, survey: Survey, results: Group, stored: Group | None) -> Group:
    dims = (*study.curve, *study.measure)
    ours = Group({dim: axis for dim, axis in axes_of(study).items() if dim in dims})
    shape = [len(axis) for axis in ours.axes.values()]
    for field in fields(Theory):
        kind = object if isinstance(field.default, str) else np.float64
        values = np.array([getattr(theory, field.name) for theory in survey.theories], kind)
        name = _THEORY_NAMES.get(field.name, field.name)
        ours.variables[name] = Variable(dims, values.reshape(shape))
    group = Group({dim: results.axes[dim] for dim in dims})
    for part in filter(None, (stored, ours)):
        group.paste(part)
    return group


def _archived(store: Store, name: str) -> dict[str, Group | None]:
    """The changes that move everything about an experiment under `archive/NAME/n`."""
    used = {PurePosixPath(path).parts[2] for path in store.paths(f"archive/{name}")}
    number = max(map(int, used), default=0) + 1
    groups: dict[str, Group | None] = {}
    worth_keeping = holds_results(store, name)
    for part, top in (("results", name), *((x, f"{x}/{name}") for x in ("exponents", "history"))):
        for path in store.paths(top):
            if worth_keeping:
                groups[f"archive/{name}/{number}/{part}{path.removeprefix(top)}"] = store.read(path)
            groups[path] = None
    return groups
