"""Files outside the project, which two copies of it may know by different paths."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from pathlib import Path, PurePath

from sweeps.operations.merging.holdings import Holding
from sweeps.results import Results
from sweeps.usercode.bundle import input_name


def with_our_paths(ours: Holding, theirs: Holding) -> Holding:
    """Their holding, with each outside file under the name that ours has or would have for it."""
    known, inputs = ours.recorded("inputs"), theirs.recorded("inputs")
    spare = [name for name in known if _is_outside(name) and name not in inputs]
    moves = {}
    for name in (name for name in inputs if _is_outside(name) and name not in known):
        path = _path(theirs, name)
        twins = [other for other in spare if _path(ours, other) == path]
        twins += [other for other in spare if _end_alike(other, name)]
        if twins:
            moves[name] = twins[0]
            spare.remove(twins[0])
        elif Path(path).is_file() and not (ours.folder / name).is_file():
            moves[name] = input_name(ours.folder, path)
    attrs = {"inputs": json.dumps({moves.get(name, name): x for name, x in inputs.items()})}
    for key in {"unseen_inputs", "made_inputs"} & theirs.attrs.keys():
        attrs[key] = json.dumps([moves.get(name, name) for name in theirs.recorded(key)])
    group = replace(theirs.results.group, attrs=theirs.attrs | attrs)
    return replace(theirs, results=Results(group))


def _is_outside(name: str) -> bool:
    return name.startswith(("../", "/"))


def _path(holding: Holding, name: str) -> str:
    return os.path.normpath(Path(holding.attrs.get("origin", holding.folder)) / name)


def _end_alike(one: str, other: str) -> bool:
    """Whether one path ends in the other, but for their ways up, as on two machines."""
    shorter, longer = sorted(
        (
            [part for part in PurePath(name).parts if part not in ("..", "/")]
            for name in (one, other)
        ),
        key=len,
    )
    return longer[-len(shorter) :] == shorter
