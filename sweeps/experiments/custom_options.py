"""The keys of the `custom` family. They are apart from it so that runners need no pydantic."""

from __future__ import annotations

import math
from typing import Annotated, Any

from pydantic import Field, field_validator

from sweeps.spec.model import Number, Table
from sweeps.spec.names import is_code


class CustomOptions(Table):
    """An experiment on any function of the grid's axes."""

    cell: str
    """The function, as "file.py:name". It returns the error, or a dict with "error" in it."""
    size: str = "M"
    """The axis to fit against."""
    theory: Annotated[Number, Field(gt=0)] | str | None = None
    """The exponent that you claim, or "file.py:name", a function of the curve's axes."""

    @field_validator("theory", mode="before")
    @classmethod
    def _is_claim(cls, given: Any) -> Any:
        is_number = isinstance(given, int | float) and not isinstance(given, bool)
        if given is None or (is_number and 0 < given < math.inf) or is_code(given):
            return given
        raise ValueError(
            f'must be the positive s of error ∝ size^-s, or "file.py:name", not {given!r}'
        )
