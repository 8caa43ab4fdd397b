"""Carrying stored groups over to the studies that continue them. Nothing is written here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from storage.groups import Group
from storage.store import Store
from sweeps.archives import (
    archive_numbers,
    archived,
    labels_of_specs,
    next_archive,
    parts_of,
    removed,
)
from sweeps.experiments.axes import Role
from sweeps.results import Results
from sweeps.scope import Scope
from sweeps.studies.comparison import stored_labels
from sweeps.studies.matching import Match, holds_results
from sweeps.studies.new_axes import with_new_axes
from sweeps.studies.study import axes_of

T = TypeVar("T")

KEPT_CHANGES = "kept_changes"
"""The attribute of results that lists, as JSON, each change that `--keep` has accepted."""


def stays_in_place(match: Match) -> bool:
    """Whether a study continues the groups under its name, on the axes that they have."""
    return bool(match.found and match.found.path == match.given.name and not match.found.new_axes)


def carried_results(match: Match, store: Store) -> Results | None:
    """The results that a study continues, on its axes."""
    if not match.found:
        return None
    return Results(_on_new_axes(match, "results", store.read(match.found.path)))


def carried_theory(match: Match, store: Store) -> Group | None:
    """What is left of the theory of those results."""
    if not match.found or (path := f"{match.found.path}/theory") not in store:
        return None
    return _on_new_axes(match, "results/theory", store.salvage(path)[0])


def carried_groups(matches: Sequence[Match], store: Store) -> dict[str, Group | None]:
    """The changes that put all other groups in their places, and archive the results replaced."""
    gone: dict[str, Group | None] = {}
    put: dict[str, Group] = {}
    owners = {match.owner for match in matches}
    for match in matches:
        name = match.given.name
        if not stays_in_place(match):
            # Under its name there may be results that no study continues.
            displaced = [
                other
                for other in store.attrs.get("experiments", [])
                if other.casefold() == name.casefold() and other not in owners and other in store
            ]
            former = [*displaced, *filter(None, [match.owner])]
            for other in former:
                gone |= removed(store, other)
            left, archives = _archives(match, former, store)
            gone |= dict.fromkeys(left)
            put |= _fits_and_history(match, store) | archives
        if KEPT_CHANGES in match.attrs:  # An edit may alter the forecasts, which no sample checks.
            below = f"exponents/{name}/"
            gone |= {path: None for path in store.paths() if path.startswith(below)}
            put = {path: group for path, group in put.items() if not path.startswith(below)}
    return gone | put


def carried_scope(matches: Sequence[Match], store: Store) -> Scope:
    """The stored scope under today's names, with the labels that come with the results."""
    scope = Scope.of(store)
    # The last spec is about to be replaced, and an older store may know its seeds only from that.
    stored = [name for name in store.attrs.get("experiments", []) if name in store]
    listed: dict[str, dict[str, Any]] = {
        name: scope.last_listed(store, name) for name in stored if name not in scope.listed
    }
    names = new_names(matches)
    withdrawn = _renamed(scope.withdrawn, names)
    everyones = _renamed(listed | scope.listed, names)
    for match in matches:
        if not match.found:
            continue
        name, of_curves = match.given.name, match.study.declaration.names(Role.CURVE, Role.MEASURE)
        labels = {dim: [label] for dim, label in match.found.new_axes.items()}
        if match.archive:  # The scope forgot these when they were archived.
            its_own = labels_of_specs(store, f"archive/{match.owner}/{match.archive}")
            its_own = its_own or stored_labels(store, match.found.path)
            labels |= {dim: x for dim, x in its_own.items() if dim in of_curves}
        everyones[name] = everyones.get(name, {}) | labels
        withdrawn[name] = {d: x for d, x in withdrawn.get(name, {}).items() if d not in labels}
    experiments, merged = renamed(scope.experiments, matches), renamed(scope.merged, matches)
    return replace(
        scope, experiments=experiments, withdrawn=withdrawn, listed=everyones, merged=merged
    )


def new_names(matches: Sequence[Match]) -> dict[str, str]:
    """Today's name for each stored experiment that a study takes over."""
    return {match.owner: match.given.name for match in matches if match.owner}


def renamed(stored: Sequence[str], matches: Sequence[Match]) -> list[str]:
    """Some stored experiments, by today's names."""
    names = new_names(matches)
    spelt = {match.given.name.casefold(): match.given.name for match in matches}
    return list(dict.fromkeys(names.get(x) or spelt.get(x.casefold(), x) for x in stored))


def _renamed(by_name: Mapping[str, T], names: Mapping[str, str]) -> dict[str, T]:
    others = {name: x for name, x in by_name.items() if name not in {*names, *names.values()}}
    return others | {new: by_name[old] for old, new in names.items() if old in by_name}


def _on_new_axes(match: Match, part: str, group: Group) -> Group:
    if not (match.found and match.found.new_axes):
        return group
    axes = axes_of(match.study, {dim: [label] for dim, label in match.found.new_axes.items()})
    return with_new_axes(part, group, axes, match.study.declaration)


def _fits_and_history(match: Match, store: Store) -> dict[str, Group]:
    """All that goes with the results that a study continues, but for their theory."""
    if not (match.found and match.owner):
        return {}
    groups = {}
    for part, top in parts_of(match.owner).items():
        source = f"archive/{match.owner}/{match.archive}/{part}" if match.archive else top
        for path in store.paths(source):
            if part + (below := path.removeprefix(source)) not in ("results", "results/theory"):
                group = _on_new_axes(match, part + below, store.read(path))
                groups[parts_of(match.given.name)[part] + below] = group
    return groups


def _archives(
    match: Match, former: Sequence[str], store: Store
) -> tuple[list[str], dict[str, Group]]:
    """The groups to remove and to write, so that the study has the archives of `former` names.

    Whatever results of those names it does not continue become the newest archives.
    """
    name = match.given.name
    gone: list[str] = []
    put: dict[str, Group] = {}

    def file_under(number: int, top: str, groups: Mapping[str, Group | None]) -> None:
        for path, group in groups.items():
            if group and path.startswith(f"{top}/"):
                put[f"archive/{name}/{number}{path.removeprefix(top)}"] = group

    last = 0 if name in store else max(archive_numbers(store, name), default=0)
    for other in former:
        offset = last
        for number in archive_numbers(store, other):
            paths = store.paths(top := f"archive/{other}/{number}")
            if (other, number) == (match.owner, match.archive):  # It is brought back.
                gone += paths
                continue
            if (last := offset + number) != number or other != name:
                gone += paths
                file_under(last, top, {path: store.read(path) for path in paths})
        is_worth_keeping = f"history/{other}" in store or holds_results(store, other)
        if not (match.found and match.found.path == other) and is_worth_keeping:
            file_under(last := last + 1, next_archive(store, other), archived(store, other))
    return gone, put
