"""From what a user types for an axis to its sorted, canonical labels."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from sweeps.errors import SettingError

Label = bool | int | float | str

MOST_LABELS = 1_000_000
RANGES = "{ from, to, factor }, { from, to, step }, { from, to, count } or { count }"


def canonical(value: Label) -> Label:
    """One spelling for each number: 1.0 is 1, and 0.1 + 0.2 is 0.3, but 1/3 stays exact."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    short = float(f"{value:.12g}")
    if not value.is_integer() and abs(short - value) <= 4 * math.ulp(value):
        value = short
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def expanded(key: str, given: Any, *, whole: bool = False) -> list[Label]:
    """Expand a value, a list or a range; one by a factor is rounded if `whole`. Repeats go."""
    if key.lower() == "seeds" and type(given) is int:
        raise SettingError(
            key,
            f"write seed = {{ count = {given} }} for so many seeds, or seeds = [{given}] for one",
        )
    if isinstance(given, Mapping):
        values = _range(key, given, whole)
    else:
        values = given if isinstance(given, list) else [given]
    if not values:
        raise SettingError(key, "the axis is empty; give it at least one value")
    _limit(key, len(values))
    kinds = {float if kind is int else kind for kind in set(map(type, values))}
    if not kinds <= {float, str, bool}:
        raise SettingError(key, f"give a value, a flat list of values, or a range: {RANGES}")
    if len(kinds) > 1:
        raise SettingError(key, "give only numbers (without quotes), only text, or only booleans")
    if any(value != value for value in values):
        raise SettingError(key, "nan cannot label an axis; remove it")
    if any(type(value) is int and abs(value) >= 2**53 for value in values):
        raise SettingError(key, "whole numbers must be below 2^53")
    return sorted(set(map(canonical, values)))


def _range(key: str, given: Mapping[str, Any], whole: bool) -> Sequence[Any]:
    forms = [{"count"}, *({"from", "to", last} for last in ("factor", "step", "count"))]
    if set(given) not in forms:
        raise SettingError(key, f"{{ {', '.join(given)} }} is no range; write {RANGES}")
    for part, value in given.items():
        if type(value) not in (int, float) or not math.isfinite(value):
            raise SettingError(f"{key}.{part}", f"give a finite number, not {value!r}")
    first, last = given.get("from", 0), given.get("to", 0)
    if "count" in given:
        if given["count"] < 1 or given["count"] % 1:
            problem = f"{given['count']!r} is not allowed; give a whole number from 1"
            raise SettingError(f"{key}.count", problem)
        count = _limit(key, int(given["count"]))
        if "from" not in given:
            return range(count)
        return _stepped(first, (last - first) / max(count - 1, 1), count)
    if "step" in given:
        if not given["step"]:
            raise SettingError(f"{key}.step", "give a step other than 0")
        return _stepped(first, given["step"], _steps(key, (last - first) / given["step"]))
    factor = given["factor"]
    if min(first, last, factor) <= 0 or factor == 1:
        raise SettingError(key, "from, to and factor must be above 0, and factor other than 1")
    count = _steps(key, math.log(last / first) / math.log(factor))
    values = [first * factor**i for i in range(count)]
    return [round(value) for value in values] if whole and min(first, last) >= 1 else values


def _stepped(first: float, step: float, count: int) -> list[float]:
    # Rounding is on the scale of the step, so that -0.3 + 3 × 0.1 is 0.
    digits = 12 - math.floor(math.log10(abs(step) or 1))
    exact = [first + i * step for i in range(count)]
    noise = 4 * math.ulp(max(abs(exact[0]), abs(exact[-1])))
    return [short if abs((short := round(x, digits)) - x) <= noise else x for x in exact]


def _steps(key: str, span: float) -> int:
    """How many values a range has whose end lies `span` steps on, allowing for rounding."""
    if span < 0:
        raise SettingError(key, "the range is empty; swap from and to")
    return _limit(key, math.floor(min(span, 1e18) + 1e-9) + 1)


def _limit(key: str, count: int) -> int:
    if count > MOST_LABELS:
        raise SettingError(key, f"{count:,} values is past the limit of {MOST_LABELS:,} an axis")
    return count
