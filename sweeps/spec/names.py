"""Telling what a text in a spec names, and what a misspelt one may have meant."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

DATA_SUFFIXES = (".npy", ".csv", ".tsv", ".txt", ".xlsx")


def is_code(value: object) -> bool:
    """Whether a value names a user's function or class, as "file.py:name"."""
    return isinstance(value, str) and ".py:" in value


def is_data(value: object) -> bool:
    """Whether a value names a file of numbers."""
    return isinstance(value, str) and value.lower().endswith(DATA_SUFFIXES)


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """The fix for an unknown name: the nearest known one, or else all of them and `otherwise`."""
    names = {name.lower(): name for name in known}
    if near := difflib.get_close_matches(word.lower(), names, n=1):
        return f"did you mean {names[near[0]]}?"
    return f"choose from {', '.join(names.values())}{otherwise}"


def known_or_code(value: str, known: Iterable[str]) -> str:
    """The value, if it is a known name or a user's code. Raises `ValueError` otherwise."""
    names = list(known)
    if value in names or is_code(value):
        return value
    fix = suggestion(value, names, otherwise=', or give "file.py:name"')
    raise ValueError(f"{value!r} is unknown; {fix}")
