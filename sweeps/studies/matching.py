"""Which stored results each study continues: its own, an archive's, or those of a former name."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from storage.store import ROOT, Store
from sweeps.archives import DROPPED, archive_numbers
from sweeps.errors import InputError
from sweeps.isolation.runner import Runners
from sweeps.results import Results
from sweeps.scope import Scope
from sweeps.studies.comparison import Changes, Comparison, compare, compare_files, stored_labels
from sweeps.studies.study import Study


@dataclass(frozen=True)
class Match:
    """A study, and what the store has for it."""

    given: Study
    """As the spec has it."""
    owner: str | None = None
    """The stored experiment whose place it takes, archives and all."""
    found: Comparison | None = None
    """The results that it continues, unless they are stale. With none, it starts afresh."""
    archive: int | None = None
    """The owner's archive that holds them, if one does."""
    attrs: dict[str, str] = field(default_factory=dict)
    """To add to those results."""

    @property
    def study(self) -> Study:
        """The study to run."""
        return self.found.study if self.found else self.given

    def afresh(self) -> Match:
        """Without its results. A former name that was only guessed keeps them."""
        is_own = (self.owner or "").casefold() == self.given.name.casefold()
        return Match(self.given, self.owner if is_own else None)

    def lines(self) -> list[str]:
        """One for each harmless change that was recognised."""
        lines = []
        if self.owner not in (None, self.given.name):
            lines.append(f"it was called {self.owner}")
        if self.archive:
            lines.append(f"its archive {self.archive} matches, and replaces the newer results")
        lines += self.found.changes.harmless if self.found else []
        return [f"{self.given.name}: {line}." for line in lines]


def matches_of(
    studies: Sequence[Study],
    store: Store,
    runners: Runners,
    *,
    in_spec: Collection[str] = (),
    keep: bool = False,
) -> list[Match]:
    """Each study's match. `in_spec` names further experiments, whose results no study may take.

    A new name may also be that of an experiment which has just left the spec, and whose files
    were edited. Its results are then stale. If its references differ too, it is taken for another
    experiment, unless the user asks to `keep` results.
    """
    names = store.attrs.get("experiments", [])
    stored = {name.casefold(): name for name in names if name in store}
    matches = {}
    for study in studies:
        _refuse_twin(study, store)
        matches[study.name] = _own(study, stored.get(study.name.casefold()), store, runners)

    scope = Scope.of(store)
    lacking = [match for match in matches.values() if not match.found or match.found.changes.stale]
    taken = {name.casefold() for name in (*in_spec, *matches)}
    retired = [name for key, name in stored.items() if key not in taken]
    # The results of a study that is stale may be another's, as when two swap their names.
    vacated = {match.owner: match.given.name for match in lacking if match.owner}
    just_left = [name for name in retired if name in scope.experiments]
    owners = [name for name in (*retired, *vacated) if lacking and holds_results(store, name)]
    offers: list[Comparison] = []
    for match, owner in itertools.product(lacking, owners):
        may_be_stale = not match.owner and owner in just_left
        may_be_stale = may_be_stale and (keep or _has_definition(match.given, store, owner))
        if owner != match.owner:
            offers += _offer(match.given, owner, store, runners, may_be_stale=may_be_stale)
    offers.sort(key=lambda offer: _merit(offer, store, scope), reverse=True)
    chosen: dict[str, Comparison] = {}
    for offer in offers:
        if all(offer.path != other.path for other in chosen.values()):
            chosen.setdefault(offer.study.name, offer)
    for offer in chosen.values():
        if name := vacated.get(offer.path):  # Its results live on, so it may start afresh.
            matches[name] = Match(matches[name].given)
    for name, offer in chosen.items():
        if offer.changes.stale:
            offer.changes.edits.insert(0, f"it takes the place of {offer.path}")
        matches[name] = Match(matches[name].given, offer.path, offer)
    return list(matches.values())


def holds_results(store: Store, path: str) -> bool:
    """Whether any entry is finished. If every cell has failed, there is nothing to protect."""
    return bool(Results.stored(store, path).finished().any())


def _own(study: Study, owner: str | None, store: Store, runners: Runners) -> Match:
    """By the results under its own name, or else the newest of their archives that matches."""
    if owner is None:
        return Match(study)
    match = Match(study, owner, current := compare(study, store, owner, runners))
    if not current.changes.stale:
        return match
    for number in reversed(archive_numbers(store, owner)):
        path = f"archive/{owner}/{number}/results"
        if path in store and DROPPED not in store.attributes(path):
            found = compare(study, store, path, runners)
            if not found.changes.stale:
                return replace(match, found=found, archive=number)
    return match if holds_results(store, owner) else match.afresh()


def _offer(
    study: Study, owner: str, store: Store, runners: Runners, *, may_be_stale: bool
) -> Iterator[Comparison]:
    """Another name's results, if they are this study's and some lie on its grid."""

    def will_do(changes: Changes) -> bool:
        return not changes.stale or (may_be_stale and changes.may_be_kept)

    of_files, _ = compare_files(study.table, study.experiment, study.bundle, store, owner)
    if will_do(of_files) and _shared_entries(study, store, owner):
        found = compare(study, store, owner, runners)
        yield from [found] if will_do(found.changes) else []


def _has_definition(study: Study, store: Store, path: str) -> bool:
    ours = json.loads(json.dumps(study.experiment.definition()))
    return bool(ours == json.loads(store.attributes(path)["definition"]))


def _shared_entries(study: Study, store: Store, path: str) -> int:
    stored = stored_labels(store, path)
    shared = [set(stored[dim]) & set(x) for dim, x in study.labels.items() if dim in stored]
    return math.prod(map(len, shared))


def _merit(offer: Comparison, store: Store, scope: Scope) -> tuple[int, ...]:
    """Of several experiments with one definition, the likeliest to be this one renamed."""
    listed = scope.last_listed(store, offer.path)
    return (
        not offer.changes.stale,
        offer.path in scope.experiments,
        -len(offer.changes.harmless),
        all(labels == offer.study.labels.get(dim) for dim, labels in listed.items()),
        _shared_entries(offer.study, store, offer.path),
    )


def _refuse_twin(study: Study, store: Store) -> None:
    """Where case does not tell folders apart, clearing the old one would clear the new one."""
    twins = (path for path in store.layouts if path.casefold() == study.name.casefold())
    twin = next((path for path in twins if path != study.name), None)
    if twin and store.place.read([ROOT.upper()]):
        raise InputError(
            f"{study.source}: experiments.{study.name}: the store has had {twin}, which differs "
            "only in case, and its file system cannot tell them apart; use that name, or another"
        )
