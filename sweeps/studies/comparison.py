"""How one group of stored results differs from what a study would compute."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from storage.store import Store
from sweeps.experiments.axes import Role
from sweeps.experiments.base import Experiment
from sweeps.isolation.runner import Runners
from sweeps.spec.labels import Label
from sweeps.spec.model import ExperimentTable
from sweeps.spec.names import is_code
from sweeps.studies.inputs import Inputs
from sweeps.studies.relocation import Relocation
from sweeps.studies.study import Study, declaration_of
from sweeps.studies.survey import survey_of
from sweeps.usercode.bundle import Bundle

FORMER_DEFAULTS = "former_defaults"
"""The attribute of results that holds `Declaration.former_defaults`, as JSON."""


@dataclass
class Changes:
    """What has changed since some results were computed, in a line each."""

    harmless: list[str] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)
    """Of code or data. They may alter results, and `--keep` can see whether they do."""
    redefinitions: list[str] = field(default_factory=list)
    """Of options, axes or numerics. They make it another experiment."""

    @property
    def stale(self) -> list[str]:
        """Those that keep a plain run from using the results."""
        return self.redefinitions + self.edits

    @property
    def may_be_kept(self) -> bool:
        """Whether the results are stale, but only in ways that `--keep` can accept."""
        return bool(self.edits) and not self.redefinitions


@dataclass(frozen=True)
class Comparison:
    """A study beside the results at `path`."""

    path: str
    study: Study
    """As it would continue those results: with their streams, and all of their axes."""
    changes: Changes
    inputs: Inputs
    """The files that they depend on, by today's names."""
    new_axes: dict[str, Label]
    """The axes that they lack, each with the label under which they belong."""


def compare(study: Study, store: Store, path: str, runners: Runners) -> Comparison:
    """Compare a study with a group of results, which may be another name's or an archive's."""
    changes, inputs = compare_files(study.table, study.experiment, study.bundle, store, path)
    labels = stored_labels(store, path)
    if not changes.redefinitions:
        study = _with_axes_of(labels, study, runners)
    new_axes = _compare_axes(study, labels, changes)
    if not changes.redefinitions:
        changes.redefinitions += changes_of_numerics(study.experiment, store, path)
    if inputs.has_moved_code and not changes.stale:  # Such as the __init__.py of its new folder.
        loaded = {read.name for read in survey_of(study, runners).reads}
        changes.edits += [f"{name} is now used" for name in inputs.strangers(loaded)]
    former = tuple(sorted((former_defaults(store, path) | new_axes).items()))
    study = replace(study, declaration=replace(study.declaration, former_defaults=former))
    return Comparison(path, study, changes, inputs, new_axes)


def compare_files(
    table: ExperimentTable, experiment: Experiment, bundle: Bundle, store: Store, path: str
) -> tuple[Changes, Inputs]:
    """The changes of the definition and of the files. None of the user's code is run."""
    attrs, changes = store.attributes(path), Changes()
    old, new = json.loads(attrs["definition"]), json.loads(json.dumps(experiment.definition()))
    old.pop("numerics", None)  # Release 0.1.0 kept one version here, when every part was at 1.
    renamed: dict[str, str] = {}
    references: list[str] = []
    for key in old | new:
        line = f"{key} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
        pairs = list(_differences(old.get(key), new.get(key)))
        if not all(_are_references(*pair, experiment) for pair in pairs):
            changes.redefinitions.append(line)
            continue
        is_same_function = True
        for then, now in pairs:
            is_same_function &= _split(then)[1] == _split(now)[1]
            # Two references that shared a file and no longer do are more than a move.
            is_same_function &= (
                renamed.setdefault(_split(then)[0], _split(now)[0]) == _split(now)[0]
            )
        if pairs:
            (references if is_same_function else changes.edits).append(line)

    inputs = Inputs(bundle, attrs)
    moved = Relocation(inputs, bundle)
    in_spec = [_split(one)[0] for one in (*experiment.code(), *experiment.data())]
    moved.follow_project([*in_spec, *table.files], but=renamed)
    if renamed:
        moved.follow_references(renamed)
    deleted = inputs.deleted()
    if list(table.files) != json.loads(attrs["settings"]).get("files", []):
        moved.follow_listed()
    changes.harmless += moved.harmless
    if deleted:
        others = f" and {len(deleted) - 1:,} more" if deleted[1:] else ""
        changes.harmless.append(f"{deleted[0]}{others}, which its cells made, can be made again")
    if edits := list(dict.fromkeys(moved.doubts + inputs.changes())):
        changes.edits += references + edits
    return changes, inputs


def changes_of_numerics(experiment: Experiment, store: Store, path: str) -> list[str]:
    """Of the parts that the stored entries depend on, whatever today's grid requests."""
    now = experiment.numerics(stored_labels(store, path))
    then = json.loads(store.attributes(path).get("numerics", "{}"))
    parts = [part for part, version in now.items() if then.get(part, 1) != version]
    return [f"eignet's numerics have changed ({', '.join(parts)})"] if parts else []


def stored_labels(store: Store, path: str) -> dict[str, list[Any]]:
    """The labels of a group's axes, without reading it."""
    layout = store.layouts[path]
    return {dim: layout.axis(dim).tolist() for dim in layout.labels}


def former_defaults(store: Store, path: str) -> dict[str, Label]:
    """The labels that stay out of the key of these results' streams."""
    return dict(json.loads(store.attributes(path).get(FORMER_DEFAULTS, "{}")))


def _differences(old: Any, new: Any) -> Iterator[tuple[Any, Any]]:
    """The innermost values in which two nested tables or lists differ."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from _differences(old[key], new[key])
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _differences(*pair)
    elif old != new:
        yield old, new


def _are_references(old: Any, new: Any, experiment: Experiment) -> bool:
    if is_code(old) or is_code(new):
        return is_code(old) and is_code(new)
    return isinstance(old, str) and new in experiment.data() and "." in old


def _split(reference: str) -> tuple[str, str]:
    """The file, and the function or class if it is code."""
    file, _, name = reference.rpartition(":")
    return (file, name) if is_code(reference) else (reference, "")


def _with_axes_of(stored: Mapping[str, list[Any]], study: Study, runners: Runners) -> Study:
    """The study with each stored axis that its grid has lost, at the default of that keyword."""
    if not (lost := [dim for dim in stored if dim not in study.labels]):
        return study
    with study.blamed():
        declared = declaration_of(study.experiment, study.bundle, [*study.grid, *lost], runners)
    labels = {}
    for axis in declared.axes:
        if axis.name in study.labels:
            labels[axis.name] = study.labels[axis.name]
        elif (default := axis.former_default()) is not None:
            labels[axis.name] = [default]
        else:
            return study
    return replace(study, declaration=declared, labels=labels)


def _compare_axes(
    study: Study, stored: Mapping[str, list[Any]], changes: Changes
) -> dict[str, Label]:
    """Add the changes of the axes, and return the new ones with their former defaults."""
    may_be_new = study.declaration.names(Role.CURVE, Role.SEED)
    defaults = {dim: study.declaration[dim].former_default() for dim in may_be_new}
    new = {dim: x for dim, x in defaults.items() if dim not in stored and x is not None}
    if [dim for dim in study.labels if dim not in new] != list(stored):
        line = f"the axes were {', '.join(stored)} and are now {', '.join(study.labels)}"
        if lacking := [dim for dim in may_be_new if dim not in stored and dim not in new]:
            line += f" ({lacking[0]} has no default that could label the old results)"
        changes.redefinitions.append(line)
        return {}
    for dim, labels in study.grid.items():
        if _kind(new[dim] if dim in new else stored[dim][0]) != _kind(labels[0]):
            changes.redefinitions.append(f"the axis {dim} holds another kind of value")
    for dim, label in new.items():
        line = f"{dim} is a new axis, with the old results under {dim}={label}"
        # The default of a seed is ours, unless it is a keyword's. The code may have another.
        axis = study.declaration[dim]
        is_shown = axis.keyword_default is not None or axis.role is not Role.SEED
        (changes.harmless if is_shown else changes.edits).append(line)
    return new


def _kind(label: object) -> type:
    return float if type(label) is int else type(label)
