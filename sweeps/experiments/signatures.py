"""Reading the keywords of a user's function, and the numbers that it returns."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

from sweeps.spec.labels import Label, canonical

Function = Callable[..., Any]


def axis_keywords(function: Function, offered: Collection[str], skip: int = 0) -> list[str]:
    """The parameters, after the first `skip`, that the grid offers or that need a value."""
    return [
        parameter.name
        for parameter in list(inspect.signature(function).parameters.values())[skip:]
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        and (parameter.name in offered or parameter.default is parameter.empty)
    ]


def default_label(function: Function, keyword: str) -> Label | None:
    """A keyword's default, if a label can stand for exactly that value."""
    parameter = inspect.signature(function).parameters.get(keyword)
    default: Any = parameter.default if parameter else None
    if isinstance(default, float):
        default = float(default)  # NumPy's is a subclass.
    elif type(default) not in (bool, int, str) or (type(default) is int and abs(default) >= 2**53):
        return None
    return label if (label := canonical(default)) == default else None


def names(function: Function, keyword: str) -> bool:
    """Whether a function has a parameter of this name."""
    return keyword in inspect.signature(function).parameters


def accepts(function: Function, keyword: str) -> bool:
    """Whether a function can be given this keyword."""
    return names(function, keyword) or takes_any_keyword(function)


def takes_any_keyword(function: Function) -> bool:
    """Whether a function has a parameter such as `**options`."""
    parameters = inspect.signature(function).parameters.values()
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def float_keywords(function: Function) -> set[str]:
    """The keywords that ask for a float, by an annotation or a default."""
    return {
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.annotation in (float, "float") or isinstance(parameter.default, float)
    }


def keywords(function: Function, labels: Mapping[str, Any]) -> dict[str, Any]:
    """Labels as a user's function gets them: a whole number is an int, unless it asks for float.

    How the spec spelt the number never matters.
    """
    floats = float_keywords(function)
    return {name: as_float(label) if name in floats else label for name, label in labels.items()}


def as_float(label: Any) -> Any:
    """An int as a float, and any other label as it is."""
    return float(label) if type(label) is int else label


def as_number(value: Any) -> float | None:
    """A user's value as a float, if it is one real number."""
    import numpy as np

    try:
        if getattr(value, "shape", None) == () and not np.ma.is_masked(value):
            value = value.item()
        return float(value) if isinstance(value, Real | Decimal) else None
    except (ValueError, TypeError, OverflowError, AttributeError):
        return None
