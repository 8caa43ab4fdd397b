"""Exponents, intervals and verdicts from error curves."""

from importlib import import_module
from typing import Any

import lazy_loader

_own_attribute, _, _own_names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [*_own_names, "fit_table"]


def __getattr__(name: str) -> Any:
    # `fit_table` is public under this name, but lives in a package that builds on this one.
    if name == "fit_table":
        return import_module("sweeps.tables.fitting").fit_table
    return _own_attribute(name)


def __dir__() -> list[str]:
    return __all__
