"""A merge: what the other stores add, what of it is fitted, and the one commit that stores it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from storage.groups import Group
from storage.places import Location
from storage.store import Store
from storage.writer import writing
from sweeps.archives import DROPPED
from sweeps.errors import InputError
from sweeps.operations.merging.holdings import Holding, holdings_of, own_holding, settled
from sweeps.operations.merging.union import emptied, needs_upgrade, same_claims, united
from sweeps.operations.selection import listed
from sweeps.operations.staging import with_exponents
from sweeps.scope import Scope, Withdrawn
from sweeps.spec.fit import FitChoice
from sweeps.spec.labels import Label
from sweeps.usercode.digests import digest


@dataclass
class Merged:
    """What `merge_stores` did."""

    added: dict[str, int] = field(default_factory=dict)
    """How many entries each experiment gained, if any."""
    notes: list[str] = field(default_factory=list)
    """Lines on what was not taken over, or is not fitted."""


def merge_stores(store: Location, *others: Location) -> Merged:
    """Add the finished and inadmissible entries of the `others` to a store, and fit again.

    The store is made if need be, and the others are only read. If any of them holds another
    definition of an experiment, or an entry that disagrees, `InputError` leaves all unchanged.
    """
    sources = [Store(other) for other in others]
    offered: dict[str, list[Holding]] = {}
    for source in sources:
        for holding in holdings_of(source):
            offered.setdefault(holding.name, []).append(holding)
    with writing(store, create=True) as writer:
        stored = writer.attrs.get("experiments", [])
        _refuse_twins(writer, offered)
        merge = _Merge(writer, Scope.of(writer))
        for name, holdings in offered.items():
            merge.add(name, holdings)
        if merge.groups:
            names = list(dict.fromkeys([*stored, *merge.done.added]))
            # A new store has had no run of its own, but its report names a spec and versions.
            first = next(source.attrs for source in sources if "spec" in source.attrs)
            attrs = {key: writer.attrs.get(key, first[key]) for key in ("spec", "versions")}
            writer.commit(merge.groups, attrs=attrs | {"experiments": names} | merge.scope.attrs())
    return merge.done


@dataclass
class _Merge:
    """The changes to a locked store, until they are committed."""

    store: Store
    scope: Scope
    groups: dict[str, Group | None] = field(default_factory=dict)
    done: Merged = field(default_factory=Merged)

    def add(self, name: str, offered: Sequence[Holding]) -> None:
        """Take in the others' holdings of one experiment."""
        for theirs in offered:
            if left := int((theirs.results.pending() | theirs.results.failed()).sum()):
                self._note(name, f"{left:,} pending or failed in {theirs.source}, and not taken")
        if not (offered := [one.trimmed() for one in offered if settled(one.results).any()]):
            return
        own = own_holding(self.store, name) if name in self.store else None
        merged = first = own or emptied(offered[0])
        adding = []
        for theirs in offered:
            merged, count = united(merged, theirs)
            if count:
                adding.append(theirs)
                self.done.added[name] = self.done.added.get(name, 0) + count
        if not adding:
            return
        for line in _differences(first, adding):
            self._note(name, line)
        self._place_files(merged, is_new=own is None)
        merged.attrs.pop(DROPPED, None)
        withdrawn = self._join_scope(own, merged, adding)
        self.groups |= dict.fromkeys(self.store.paths(f"exponents/{name}"))
        group = merged.results.group
        self.groups |= with_exponents(name, group, merged.theory, merged.forecasts, withdrawn)

    def _join_scope(
        self, own: Holding | None, merged: Holding, adding: Sequence[Holding]
    ) -> Withdrawn:
        """Record what is fitted of a merged experiment. Returns the labels to leave out now."""
        name, scope = merged.name, self.scope
        withdrawn = _withdrawn(scope.withdrawn.get(name, {}), own, merged, adding)
        hidden = {
            dim: [label for label in merged.results.axes[dim].tolist() if label in labels]
            for dim, labels in withdrawn.items()
        }
        is_all_hidden = any(len(x) == len(merged.results.axes[d]) for d, x in hidden.items())
        is_out = own.is_withdrawn if own else any(theirs.is_withdrawn for theirs in adding)
        if merged.awaits_upgrade and withdrawn:  # Recording those would say that it is upgraded.
            raise needs_upgrade(next(one for one in (own, *adding) if one and one.awaits_upgrade))

        known = {other: x for other, x in scope.withdrawn.items() if other != name}
        self.scope = replace(
            scope,
            withdrawn=known if merged.awaits_upgrade else known | {name: withdrawn},
            # Without this record, the next run would take the new labels for an earlier spec's.
            listed={name: dict(scope.last_listed(self.store, name)), **scope.listed},
            merged=scope.merged if own or is_out or is_all_hidden else [*scope.merged, name],
        )
        if scope.everything:
            return {}
        fix = "`eignet reduce --all`, or a spec that lists it, fits it"
        if is_out:
            self._note(name, f"it is not fitted, since a later spec had left it out; {fix}")
        for theirs in adding:
            for dim, axis in theirs.results.axes.items():
                left_out = set(theirs.withdrawn.get(dim, [])) - set(hidden.get(dim, []))
                if labels := [label for label in axis.tolist() if label in left_out]:
                    though = f"though the last spec of {theirs.source} had left that out"
                    self._note(name, f"{dim}={listed(labels, ',')} stays fitted, {though}")
        for dim, labels in hidden.items():
            if labels:
                why = "since a later spec had left that out"
                self._note(name, f"{dim}={listed(labels, ',')} is not fitted, {why}; {fix}")
        return {} if is_all_hidden else withdrawn

    def _place_files(self, merged: Holding, *, is_new: bool) -> None:
        """Record where a new experiment's files are: beside the store, or else where they were."""
        location, folder = str(self.store.place), merged.folder
        inputs: dict[str, str] = merged.recorded("inputs")
        if is_new:
            merged.attrs["folder"] = str(folder)
        if is_new and "://" not in location:
            path = Path(location).resolve()
            if all(digest(path.parent / file) == then for file, then in inputs.items()):
                folder = path.parent
            merged.attrs["folder"] = os.path.relpath(folder, path)
        unseen = [*merged.recorded("unseen_inputs", []), *merged.recorded("made_inputs", [])]
        if lacking := [x for x in inputs if x not in unseen and digest(folder / x) != inputs[x]]:
            problem = f"{folder} lacks {listed(lacking)} as the cells read it"
            self._note(merged.name, f"{problem}, which `run`, `verify` and `export` need")

    def _note(self, name: str, line: str) -> None:
        self.done.notes.append(f"{name}: {line}.")


def _refuse_twins(store: Store, offered: dict[str, list[Holding]]) -> None:
    """Names that differ only in case would share a folder on some file systems."""
    seen = {
        name.casefold(): (name, str(store.place)) for name in store.attrs.get("experiments", [])
    }
    for name, (holding, *_) in offered.items():
        twin, source = seen.setdefault(name.casefold(), (name, holding.source))
        if twin != name:
            raise InputError(
                f"{holding.source}: {name} differs only in case from {twin} of {source}; "
                "rename one of them"
            )


def _withdrawn(
    ours: Withdrawn, own: Holding | None, merged: Holding, adding: Sequence[Holding]
) -> dict[str, list[Label]]:
    """The labels that any store had withdrawn, but for those that ours is fitting.

    Otherwise a copy that went on with other seeds would take ours out of our own tables.
    """
    withdrawn = {}
    for dim, axis in merged.results.axes.items():
        new = set(axis.tolist()) - set(own.results.axes[dim].tolist() if own else [])
        theirs = {label for one in adding for label in one.withdrawn.get(dim, [])}
        if labels := {*ours.get(dim, []), *(theirs & new)}:
            withdrawn[dim] = sorted(labels, key=lambda label: (isinstance(label, str), label))
    return withdrawn


def _differences(ours: Holding, adding: Sequence[Holding]) -> Iterator[str]:
    """The choices of other stores that give way to ours."""
    for theirs in adding:
        if FitChoice.stored(ours.attrs) != FitChoice.stored(theirs.attrs):
            yield f"{theirs.source} has another [fit]; that of {ours.source} holds for all"
        if not same_claims(ours, theirs):
            yield (
                f"{theirs.source} claims another theory; that of {ours.source} stays, "
                "and a new curve has none until a spec lists it"
            )
