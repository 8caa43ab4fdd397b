"""Making room in the store for a study, and marking what is asked of it."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from storage.groups import Group, Variable
from storage.store import Store
from storage.writer import Writer
from sweeps.experiments.axes import Role
from sweeps.experiments.base import Theory
from sweeps.isolation.runner import Runners
from sweeps.results import OpenResults, Results
from sweeps.scope import Scope
from sweeps.spec.model import Spec
from sweeps.studies import carrying, questions
from sweeps.studies.inputs import OPTIONAL_ATTRS, Inputs
from sweeps.studies.matching import Match
from sweeps.studies.provenance import describe
from sweeps.studies.study import Study, axes_of, check_size
from sweeps.studies.survey import Survey
from sweeps.versions import PACKAGES, versions

log = logging.getLogger("sweeps")

_THEORY_NAMES = {"exponent": "theory", "kappa": "theory_kappa"}


def requested(study: Study, survey: Survey, stored: Results | None) -> Results:
    """The stored results on axes that hold the study's too, with its missing entries pending."""
    axes = axes_of(study)
    if stored:
        lengths = [len(np.union1d(axis, stored.axes[dim])) for dim, axis in axes.items()]
        check_size(study.source, study.name, lengths, with_store=True)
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
    spec: Spec, surveyed: Sequence[tuple[Match, Survey]], writer: Writer, runners: Runners
) -> list[Request]:
    """Store the spec, and each study's request and theory, in one commit.

    That also moves what the studies continue into place, and archives what they replace. If they
    are only some of the spec's, whatever was fitted stays so.
    """
    matches = [match for match, _ in surveyed]
    groups = carrying.carried_groups(matches, writer)
    extended, opened, scope = [], [], carrying.carried_scope(matches, writer)
    for match, survey in surveyed:
        study = match.study
        name, theory_path = study.name, f"{study.name}/theory"
        results, inputs = _described(match, survey, writer, runners)
        results.attrs |= spec.fit.choice().attrs()
        groups[name] = results
        if survey.theories:
            kept = carrying.carried_theory(match, writer)
            groups[theory_path] = _theory(study, survey, results, kept)
        elif theory_path in writer:  # The spec has withdrawn its claim.
            groups[theory_path] = None
        extended += [name, theory_path] if carrying.stays_in_place(match) else []
        # Even in new results, nights must avoid the sizes and the seeds that were taken out.
        remembered = study.labels if match.found else study.declaration.names(Role.SIZE, Role.SEED)
        scope = scope.after_request(writer, name, axes_of(study), remembered)
        opened.append((study, results, inputs))

    names = [match.study.name for match in matches]
    stored = carrying.renamed(writer.attrs.get("experiments", []), matches)
    in_spec = [name for name in spec.experiments if name in names or name in stored]
    # The cluster's table may hold secrets.
    public = spec.model_dump(exclude_unset=True, exclude={"cluster"})
    tables = json.loads(writer.attrs.get("spec", "{}")).get("experiments", {})
    for name in (tables.keys() & spec.experiments.keys()).difference(names):
        public["experiments"][name] = tables[name]  # The one that its results came from.
    attrs = {
        "spec": json.dumps(public, default=str),
        "versions": json.dumps(versions((*PACKAGES, "xarray", "zarr"))),
        "experiments": list(dict.fromkeys([*in_spec, *stored])),
        **_with_experiments(scope, names, spec).attrs(),
    }
    writer.commit(groups, extended=set(extended), attrs=attrs)
    for line in (line for match in matches for line in match.lines()):
        log.info("%s", line)
    return [
        Request(study, OpenResults(writer, study.name, results), inputs)
        for study, results, inputs in opened
    ]


def _with_experiments(scope: Scope, names: list[str], spec: Spec) -> Scope:
    if len(names) == len(spec.experiments):
        return scope.with_experiments(names)
    fitted = dict.fromkeys([*scope.experiments, *names])
    in_order = dict.fromkeys([*(name for name in spec.experiments if name in fitted), *fitted])
    return replace(scope.with_experiments(list(in_order)), everything=scope.everything)


def _described(
    match: Match, survey: Survey, store: Store, runners: Runners
) -> tuple[Group, Inputs]:
    """The requested results, with the attributes and coordinates that say what they are."""
    study, stored = match.study, carrying.carried_results(match, store)
    group = requested(study, survey, stored).group
    is_known = stored and stored.finished().any()
    inputs = match.found.inputs if match.found and is_known else Inputs(study.bundle)
    inputs.owner = f"{study.source}: experiments.{study.name}"
    group.attrs = {key: x for key, x in group.attrs.items() if key not in OPTIONAL_ATTRS}
    group.attrs |= match.attrs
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
