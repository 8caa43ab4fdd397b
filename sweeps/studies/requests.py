"""Making room in the store for a study, and marking what is asked of it."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from storage.groups import Group, Values, Variable, plain
from storage.store import Store
from storage.writer import Writer
from sweeps.archives import archived, removed
from sweeps.experiments.axes import Role
from sweeps.experiments.base import Theory
from sweeps.isolation.runner import Runners
from sweeps.results import OpenResults, Results
from sweeps.scope import Scope
from sweeps.spec.labels import Label
from sweeps.spec.model import Spec
from sweeps.studies import questions
from sweeps.studies.inputs import Inputs
from sweeps.studies.provenance import describe, holds_results
from sweeps.studies.study import Study, check_size
from sweeps.studies.survey import Survey
from sweeps.versions import PACKAGES, versions

_THEORY_NAMES = {"exponent": "theory", "kappa": "theory_kappa"}


def axes_of(study: Study, labels: Mapping[str, Sequence[Label]] | None = None) -> dict[str, Values]:
    """A study's labels, or the given ones, as the store keeps them: float64 unless they count."""
    axes = {}
    for name, values in (study.labels if labels is None else labels).items():
        axis, declared = plain(values), study.declaration[name]
        stores_ints = declared.type is int or declared.stores_ints
        axes[name] = axis.astype(np.float64) if axis.dtype.kind == "i" and not stores_ints else axis
    return axes


def requested(study: Study, survey: Survey, stored: Results | None) -> Results:
    """The stored results on axes that hold the study's too, with its missing entries pending."""
    axes = axes_of(study)
    if stored:
        lengths = [len(np.union1d(axis, stored.axes[dim])) for dim, axis in axes.items()]
        check_size(study.source, study.name, lengths)
        results = stored.widened(axes)
    else:
        measures = study.labels_of(Role.MEASURE)
        results = Results.blank(axes_of(study, study.grid), axes_of(study, measures))
    results.request(axes, survey.obstacles, study.declaration.outputs)
    return results


@dataclass(frozen=True)
class Request:
    """A study, its results in the locked store, and the files that they depend on."""

    study: Study
    results: OpenResults
    inputs: Inputs


def commit_requests(
    spec: Spec,
    surveyed: Sequence[tuple[Study, Survey]],
    writer: Writer,
    runners: Runners,
    afresh: Collection[str],
) -> list[Request]:
    """Store the spec, and each study's request and theory, in one commit.

    The old results of the experiments that start `afresh` are archived.
    """
    groups: dict[str, Group | None] = {}
    extended, opened, scope = [], [], Scope.of(writer)
    for study, survey in surveyed:
        name, theory_path = study.name, f"{study.name}/theory"
        if name in afresh:
            groups |= (
                archived(writer, name) if holds_results(writer, name) else removed(writer, name)
            )
        stored = Results.stored(writer, name) if name in writer and name not in afresh else None
        results, inputs = _described(study, survey, stored, writer, runners)
        results.attrs |= spec.fit.choice().attrs()
        groups[name] = results
        if survey.theories:
            kept = writer.salvage(theory_path)[0] if stored and theory_path in writer else None
            groups[theory_path] = _theory(study, survey, results, kept)
        elif theory_path in writer:  # The spec has withdrawn its claim.
            groups[theory_path] = None
        extended += [name, theory_path] if stored else []
        # Even in new results, nights must avoid the sizes and the seeds that were taken out.
        remembered = study.labels if stored else study.declaration.names(Role.SIZE, Role.SEED)
        scope = scope.after_request(writer, name, axes_of(study), remembered)
        opened.append((study, results, inputs))

    names = [study.name for study, _ in surveyed]
    # The cluster's table may hold secrets.
    public = spec.model_dump(exclude_unset=True, exclude={"cluster"})
    attrs = {
        "spec": json.dumps(public, default=str),
        "versions": json.dumps(versions((*PACKAGES, "xarray", "zarr"))),
        "experiments": list(dict.fromkeys([*names, *writer.attrs.get("experiments", [])])),
        **scope.with_experiments(names).attrs(),
    }
    writer.commit(groups, extended=set(extended), attrs=attrs)
    return [
        Request(study, OpenResults(writer, study.name, results), inputs)
        for study, results, inputs in opened
    ]


def _described(
    study: Study, survey: Survey, stored: Results | None, store: Store, runners: Runners
) -> tuple[Group, Inputs]:
    """The requested results, with the attributes and coordinates that say what they are."""
    group = requested(study, survey, stored).group
    known = stored.group.attrs if stored and stored.finished().any() else None
    inputs = Inputs(study.bundle, known, owner=f"{study.source}: experiments.{study.name}")
    inputs.note(survey.reads)
    labels = {dim: study.declaration[dim].as_arguments(x.tolist()) for dim, x in group.axes.items()}
    group.attrs |= describe(study, labels, str(store.place)) | inputs.attrs()
    if study.experiment.offers("derived"):
        derived = runners.ask(study.bundle, questions.derived, study.experiment, labels)
        group.variables |= {
            key: Variable(dims, np.asarray(x)) for key, (dims, x) in derived.items()
        }
        group.attrs |= {"coordinates": " ".join(derived)} if derived else {}
    return group, inputs


def _theory(study: Study, survey: Survey, results: Group, stored: Group | None) -> Group:
    dims = study.declaration.names(Role.CURVE, Role.MEASURE)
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
