"""Whether two stores hold the same experiment, and the same results where both have any."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from storage.groups import Values
from storage.status import Status
from sweeps.errors import InputError
from sweeps.experiments.base import Experiment, StoredEntry
from sweeps.operations.merging.holdings import Holding, settled
from sweeps.operations.selection import listed
from sweeps.results import MOST_VARIABLES, Results
from sweeps.studies.study import MOST_ENTRIES


def refusal(ours: Holding, theirs: Holding, problem: str) -> InputError:
    """The error for two holdings that cannot be merged."""
    return InputError(
        f"{theirs.source}: {theirs.name} cannot be merged with that of {ours.source}: {problem}"
    )


def refuse_different(ours: Holding, theirs: Holding) -> None:
    """Raise `InputError` unless a cell of either would give the same result in the other."""
    if found := [*_of_definitions(ours, theirs), *_of_axes(ours, theirs)]:
        raise refusal(ours, theirs, "; ".join(found))
    if found := [*_of_code_and_data(ours, theirs)]:
        raise refusal(ours, theirs, "; ".join(found))


def refuse_unstorable(ours: Holding, theirs: Holding) -> None:
    """Raise `InputError` unless one group can hold the results of both."""
    lengths = [len(np.union1d(x, theirs.results.axes[d])) for d, x in ours.results.axes.items()]
    if (entries := math.prod(lengths)) > MOST_ENTRIES:
        shape = " × ".join(f"{length:,}" for length in lengths)
        problem = f"the union of their axes has {shape} = {entries:,} entries"
        raise refusal(ours, theirs, f"{problem}, past the limit of {MOST_ENTRIES:,}")
    names = ours.results.group.variables.keys() | theirs.results.group.variables.keys()
    if len(names) > MOST_VARIABLES:
        raise refusal(ours, theirs, f"an experiment stores at most {MOST_VARIABLES:,} variables")
    seen: dict[str, str] = {}
    for name in sorted(names):
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise refusal(ours, theirs, f"the outputs {twin} and {name} differ only in case")


def refuse_disagreement(ours: Holding, theirs: Holding, shared: Results) -> None:
    """Raise `InputError` if an entry differs beyond rounding. `shared` is ours, on their axes.

    Two unresolved entries always agree: their figures may be mere noise, and are never fitted.
    """
    other, experiment = theirs.results, ours.experiment
    differ = _flat(shared, "status") != _flat(other, "status")
    differ |= shared.done().ravel() & (_flat(shared, "error") != _flat(other, "error"))
    suspects = np.flatnonzero(differ & (settled(shared) & settled(other)).ravel()).tolist()
    pairs = ((number, _entry(shared, number), _entry(other, number)) for number in suspects)
    if apart := [number for number, one, two in pairs if not _agree(experiment, one, two)]:
        labels = shared.entry(apart[0]).labels
        cell = " ".join(f"{dim}={listed(np.array([x]).tolist())}" for dim, x in labels.items())
        more = f", and {len(apart) - 1:,} more disagree" if apart[1:] else ""
        both = f"{_outcome(other, apart[0])} against {_outcome(shared, apart[0])}"
        fix = "`eignet verify` tells which is wrong, and `eignet drop` takes it out"
        raise refusal(ours, theirs, f"the entry at {cell} is {both}{more}; {fix}")


def numerics_of(holding: Holding) -> dict[str, int]:
    """The version of each part that computed it. Release 0.1.0 had every part at 1."""
    labels = {dim: axis.tolist() for dim, axis in holding.results.axes.items()}
    recorded: dict[str, int] = holding.recorded("numerics", {})
    return dict.fromkeys(holding.experiment.numerics(labels), 1) | recorded


def _of_definitions(ours: Holding, theirs: Holding) -> Iterator[str]:
    one, other = ours.recorded("definition"), theirs.recorded("definition")
    for key in one | other:
        # Release 0.1.0 kept the version of its numerics here.
        if key != "numerics" and one.get(key) != other.get(key):
            yield f"its {key} is {json.dumps(other.get(key))} against {json.dumps(one.get(key))}"


def _of_axes(ours: Holding, theirs: Holding) -> Iterator[str]:
    one, other = ours.results.axes, theirs.results.axes
    if list(one) != list(other):
        yield f"its axes are {', '.join(other)} against {', '.join(one)}"
        return
    for dim in one:
        if _kind(one[dim]) != _kind(other[dim]):
            yield f"its axis {dim} holds {_kind(other[dim])} against {_kind(one[dim])}"
    defaults = [holding.recorded("former_defaults") or {} for holding in (theirs, ours)]
    if defaults[0] != defaults[1]:
        both = " against ".join(json.dumps(x) if x else "none" for x in defaults)
        yield f"its random streams differ, as the defaults that became axes are {both}"


def _of_code_and_data(ours: Holding, theirs: Holding) -> Iterator[str]:
    for file in _unequal(ours.recorded("inputs"), theirs.recorded("inputs")):
        yield f"it was computed from another {file}"
    if parts := _unequal(numerics_of(ours), numerics_of(theirs)):
        yield f"it was computed by another version of eignet's numerics ({', '.join(parts)})"


def _unequal(one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    return [key for key in one if key in other and one[key] != other[key]]


def _kind(axis: Values) -> str:
    return {"O": "texts", "b": "booleans"}.get(axis.dtype.kind, "numbers")


def _flat(results: Results, name: str) -> Values:
    return results.group.variables[name].values.reshape(-1)


def _entry(results: Results, number: int) -> StoredEntry:
    """With the figure of an unresolved entry as its error, since rounding may tip the status."""
    entry = results.entry(number)
    if _flat(results, "status")[number] != Status.UNRESOLVED:
        return entry
    figure = float(_flat(results, "unresolved_error")[number])
    return entry._replace(error=figure, least_error=float(np.fmin(entry.least_error, figure)))


def _agree(experiment: Experiment, one: StoredEntry, other: StoredEntry) -> bool:
    for stored, fresh in ((one, other), (other, one)):
        low, high = experiment.rounding_range(stored, fresh.outputs)
        if low <= fresh.error <= high:
            return True
    return False


def _outcome(results: Results, number: int) -> str:
    status = Status(_flat(results, "status")[number])
    return f"{results.entry(number).error:.9g}" if status is Status.DONE else status.name.lower()
