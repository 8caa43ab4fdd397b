"""Turning a user's exceptions and messages into text that a store can hold."""

from __future__ import annotations

import os
import traceback
from collections.abc import Collection
from pathlib import Path

from sweeps.errors import InputError

LONGEST_LINE = 400


def explained(error: BaseException, files: Collection[str], root: Path) -> str:
    """An exception in one line, with the last place in one of these files that it passed."""
    try:
        message = str(error)
    except Exception:
        message = ""
    text = message if isinstance(error, InputError) else f"{type(error).__name__}: {message}"
    text = one_line(text).removesuffix(":")
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if (file := frame.f_code.co_filename) in files:
            return f"{text} ({os.path.relpath(file, root)}, line {line})"
    return text


def one_line(text: str) -> str:
    """A user's message as the reason of an entry."""
    return storable(" ".join(text.split())[:LONGEST_LINE])


def storable(text: str) -> str:
    """The text without lone surrogates, which come from file names that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()
