"""Durations and amounts of memory, as people write them."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BeforeValidator, ByteSize, Field, WithJsonSchema


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    from dask.utils import parse_timedelta

    try:
        return parse_timedelta(value.replace("min", "m") if value.endswith("min") else value)
    except (KeyError, ValueError, IndexError):
        raise ValueError(
            f'{value!r} is no duration; write seconds, or "90s", "20m", "6h"'
        ) from None


_NUMBER_OR_TEXT = WithJsonSchema({"type": ["number", "string"]})

Duration = Annotated[float, Field(gt=0, strict=True), BeforeValidator(_seconds), _NUMBER_OR_TEXT]
"""Seconds."""

Memory = Annotated[ByteSize, _NUMBER_OR_TEXT]
"""Bytes."""
