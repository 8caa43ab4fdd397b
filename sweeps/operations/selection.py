"""From what a user types, as `AXIS=VALUE`, to stored labels."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sweeps.errors import InputError
from sweeps.experiments.vocabulary import standard_name
from sweeps.spec.labels import Label, canonical
from sweeps.spec.names import suggestion

Selection = Mapping[str, Label | Iterable[Label]]
"""One value or several for some axes, by any of their spellings. A text may stand for a number."""

MOST_CHOICES = 20


def parse_pairs(pairs: Iterable[str]) -> dict[str, list[str]]:
    """The values that the arguments of a command give for each key."""
    given: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise InputError(f"{pair}: write AXIS=VALUE, without spaces")
        given.setdefault(key, []).append(value)
    return given


def selected_labels(
    where: str, axes: Mapping[str, Sequence[Label]], selection: Selection
) -> dict[str, list[Label]]:
    """For each of the `axes` that a selection names, the labels that it means, in their order.

    Raises an `InputError` that begins with `where` for any axis or value that is not there.
    """
    places: dict[str, set[int]] = {}
    for key, given in selection.items():
        if (dim := key if key in axes else standard_name(key)) not in axes:
            raise InputError(f"{where} has no axis {key}; {suggestion(key, axes)}")
        values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else [*given]
        if not values:
            raise InputError(f"{where}: give {key} at least one value")
        labels = axes[dim]
        place_of = {label: place for place, label in enumerate(labels)}
        for value in values:
            is_list = isinstance(value, str) and value not in place_of
            for part in map(str.strip, str(value).split(",")) if is_list else [value]:
                if (label := _as_label(part, like=labels[0])) is None or label not in place_of:
                    raise InputError(f"{where} has no {dim}={part}; {_fix(part, labels)}")
                places.setdefault(dim, set()).add(place_of[label])
    return {dim: [axes[dim][at] for at in sorted(places[dim])] for dim in axes if dim in places}


def listed(labels: Sequence[Label], joint: str = ", ") -> str:
    """The first labels of an axis, as a user would type them."""
    texts = [str(x).lower() if isinstance(x, bool) else str(canonical(x)) for x in labels]
    return joint.join(texts if len(texts) <= MOST_CHOICES else [*texts[:MOST_CHOICES], "…"])


def _as_label(value: Any, like: Label) -> Label | None:
    """A value as the kind of label that an axis has, or None if it is of another kind."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(like, str):
        return str(value)
    if isinstance(like, bool):
        return {"true": True, "false": False}.get(str(value).lower())
    with contextlib.suppress(ValueError):
        return math.inf if value == "∞" else canonical(float(str(value)))
    return None


def _fix(value: Label, labels: Sequence[Label]) -> str:
    if isinstance(labels[0], str) and len(labels) <= MOST_CHOICES:
        return suggestion(str(value), map(str, labels))
    return f"choose from {listed(labels)}"
