"""One experiment from two holdings of it. Where both have something, the first one's stays."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

import numpy as np

from storage.groups import Axes, Group, Values
from storage.sparse import is_filled
from sweeps.errors import InputError
from sweeps.operations.merging import agreement
from sweeps.operations.merging.holdings import Holding, settled
from sweeps.operations.merging.outside_files import with_our_paths
from sweeps.results import Mask, Results
from sweeps.scope import restricted


def emptied(holding: Holding) -> Holding:
    """A holding of the same experiment on the same axes, in which nothing is requested."""
    group = holding.results.group
    blank = Group(group.axes, attrs=dict(group.attrs))
    _add_lacking(blank, group)
    return replace(holding, results=Results(blank), theory=None, forecasts={})


def united(ours: Holding, theirs: Holding) -> tuple[Holding, int]:
    """Ours with the settled entries of theirs, and how many are new. Raises if they disagree."""
    theirs = with_our_paths(ours, theirs)
    agreement.refuse_different(ours, theirs)
    agreement.refuse_unstorable(ours, theirs)
    results = ours.results.widened(theirs.results.axes)
    _add_lacking(results.group, theirs.results.group)
    shared = Results(restricted(results.group, theirs.results.axes))
    agreement.refuse_disagreement(ours, theirs, shared)
    if not (new := settled(theirs.results) & ~settled(shared)).any():
        return ours, 0
    if ours.awaits_upgrade != theirs.awaits_upgrade and ours.results.finished().any():
        raise needs_upgrade(ours if ours.awaits_upgrade else theirs)

    _take(shared, theirs.results, new)
    results.group.paste(shared.group)
    results.group.attrs |= _united_attrs(ours, theirs, results.axes)
    both = replace(
        ours,
        source=" and ".join(dict.fromkeys([ours.source, theirs.source])),
        results=results,
        theory=_united_theory(ours, theirs, results.axes),
        forecasts=_united_forecasts(ours.forecasts, theirs.forecasts),
        awaits_upgrade=theirs.awaits_upgrade,
    )
    return both, int(new.sum())


def needs_upgrade(holding: Holding) -> InputError:
    """The error for results that would escape `sweeps.upgrading`, which samples only a few."""
    return InputError(
        f"{holding.source}: only release 0.1.0 has run {holding.name}, and its cells may have "
        "depended on each other; run its spec on that store once, which checks that, and then merge"
    )


def same_claims(ours: Holding, theirs: Holding) -> bool:
    """Whether both judge their curves by the same theory, which is no part of the definition."""
    if ours.recorded("settings").get("theory") != theirs.recorded("settings").get("theory"):
        return False
    if not (ours.experiment.theory_code() and ours.theory and theirs.theory):
        return True
    # The files of a user's claim have no digests, so only its values can show an edit.
    one = restricted(ours.theory, theirs.theory.axes).variables["theory"].values
    other = restricted(theirs.theory, ours.theory.axes).variables["theory"].values
    return bool(np.all(np.isclose(one, other) | np.isnan(one + other)))


def _add_lacking(group: Group, other: Group) -> None:
    for name, variable in other.variables.items():
        if name not in group.variables:
            group.add(name, variable.dims, variable.held.dtype, **variable.attrs)


def _take(ours: Results, theirs: Results, new: Mask) -> None:
    """Copy the `new` entries between results on the same axes, with the outputs of their cells."""
    coordinates = {
        x for one in (ours, theirs) for x in one.group.attrs.get("coordinates", "").split()
    }
    cells, was_finished = new.any(axis=1), ours.finished().any(axis=1)
    _add_lacking(theirs.group, ours.group)
    for name, variable in ours.group.variables.items():
        values = variable.values
        if name in coordinates:
            where = ~is_filled(values)
        elif variable.dims == tuple(ours.axes):
            where = new.reshape(values.shape)
        else:  # As in a run, a cell that only gains a measure keeps its first outputs.
            where = (cells & (~was_finished | ~is_filled(values).ravel())).reshape(values.shape)
        np.copyto(values, theirs.group.variables[name].values, where=where)


def _united_attrs(ours: Holding, theirs: Holding, axes: Axes) -> dict[str, Any]:
    # A part that only the union of the axes needs has computed nothing, so it is today's.
    numerics = ours.experiment.numerics({dim: axis.tolist() for dim, axis in axes.items()})
    numerics |= agreement.numerics_of(theirs) | agreement.numerics_of(ours)
    attrs = {
        "inputs": json.dumps(theirs.recorded("inputs") | ours.recorded("inputs"), sort_keys=True),
        "numerics": json.dumps(numerics, sort_keys=True),
    }
    for key in ("unseen_inputs", "made_inputs", "kept_changes"):
        items = ours.recorded(key, [])
        if more := [item for item in theirs.recorded(key, []) if item not in items]:
            attrs[key] = json.dumps([*items, *more])
    return attrs


def _united_theory(ours: Holding, theirs: Holding, axes: Axes) -> Group | None:
    """Ours, and theirs for each curve of which ours says nothing, unless the claims differ."""
    if not (theirs.theory and same_claims(ours, theirs)):
        return ours.theory and ours.theory.widened(axes)
    if not ours.theory:
        return theirs.theory.widened(axes)
    one, other = ours.theory.widened(axes), theirs.theory.widened(axes)
    unknown = np.logical_and.reduce([~is_filled(x.values) for x in one.variables.values()])
    _add_lacking(one, other)
    for name, variable in other.variables.items():
        np.copyto(one.variables[name].values, variable.values, where=unknown)
    return one


def _united_forecasts(ours: dict[str, Group], theirs: dict[str, Group]) -> dict[str, Group]:
    forecasts = ours | theirs
    for kind in ours.keys() & theirs.keys():
        one, other = ours[kind].widened(theirs[kind].axes), theirs[kind].widened(ours[kind].axes)
        _add_lacking(one, other)
        where = {name: ~is_filled(variable.values) for name, variable in one.variables.items()}
        if "predicted_error" in where:
            where["predicted_error"] = _better_predicted(one, other)
        for name, variable in other.variables.items():
            np.copyto(one.variables[name].values, variable.values, where=where[name])
        forecasts[kind] = one
    return forecasts


def _better_predicted(ours: Group, theirs: Group) -> Values:
    """Where their predicted errors should replace ours.

    A curve's shapes are followed exactly only up to the largest size that was measured. So the
    one that went further counts, and the other gives just the sizes that only it has.
    """
    one, other = (group.variables["predicted_yet"].values for group in (ours, theirs))
    sizes = ours.axes["predicted_size"]
    is_further = (other * sizes).max(axis=-1) > (one * sizes).max(axis=-1)
    return np.where(is_further[..., None], other | ~one, other & ~one)[..., None, :]
