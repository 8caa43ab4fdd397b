"""What a user's module keeps: the objects that its variables lead to."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, ModuleType

import numpy as np

MOST_OBJECTS = 5000
"""Of one variable, the nearest first. A container of more items is taken as a whole."""


def reachable(module: ModuleType) -> Iterator[tuple[str, object]]:
    """Each object, with the first variable that leads to it. Other modules' code is not entered."""
    seen: set[int] = set()
    for variable, value in list(vars(module).items()):
        waiting, count = deque([] if variable.startswith("__") else [value]), 0
        while waiting and count < MOST_OBJECTS:
            if id(found := waiting.popleft()) not in seen:
                seen.add(id(found))
                count += 1
                yield variable, found
                waiting += _parts(found, module.__name__)


def _parts(value: object, home: str) -> list[object]:
    # By type, since `isinstance` would wake a lazy proxy.
    kind = type(value)
    if issubclass(kind, ModuleType | CodeType | FrameType | np.random.Generator):
        return []
    if issubclass(kind, type | FunctionType) and value.__module__ != home:
        return []
    if type(value) is dict and "__spec__" in value:  # A module's variables.
        return []
    parts = gc.get_referents(value)
    return parts if len(parts) <= MOST_OBJECTS else []
