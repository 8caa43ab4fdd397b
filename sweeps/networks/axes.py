"""Which grid axes an experiment on networks takes."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from eignet import catalog
from sweeps.experiment import Sources
from sweeps.networks.settings import NetworkSettings, is_code

_ORDER = ("input_dim", "q", "r", "beta", "gamma")


def keyword_axes(function: Callable[..., Any], offered: Sequence[str], skip: int) -> list[str]:
    """A user's parameters, after the first `skip`, that the grid offers or that need a value."""
    return [
        parameter.name
        for parameter in list(inspect.signature(function).parameters.values())[skip:]
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        and (parameter.name in offered or parameter.default is parameter.empty)
    ]


def zonal_kernel_name(settings: NetworkSettings) -> str:
    return "relu" if settings.family == "relu" else settings.kernel or "matern"


def kernel_axes(settings: NetworkSettings, sources: Sources, offered: Sequence[str]) -> list[str]:
    if settings.family == "svd":
        return [] if settings.space_kind == "matrix" else ["beta"]
    if settings.activation and is_code(settings.activation):
        return keyword_axes(sources.function(settings.activation), offered, 1)
    if settings.activation or settings.family == "translation":
        return []
    if is_code(name := zonal_kernel_name(settings)):
        return keyword_axes(sources.function(name), offered, 0)
    return list(catalog.ZONAL_KERNELS[name].axes)


def target_axes(settings: NetworkSettings, sources: Sources, offered: Sequence[str]) -> list[str]:
    if is_code(settings.target):
        return keyword_axes(sources.function(settings.target), offered, 1)
    return list(catalog.TARGETS[settings.target].axes) if settings.target in catalog.TARGETS else []


def curve_axes(settings: NetworkSettings, sources: Sources, offered: Sequence[str]) -> list[str]:
    """All but M and seed, in the store's order."""
    taken = {*kernel_axes(settings, sources, offered), *target_axes(settings, sources, offered)}
    if settings.family == "translation":
        taken |= {"input_dim"} | ({"q"} & set(offered))
    elif settings.space_kind not in ("cloud", "matrix"):
        taken.add("q")
    return [axis for axis in _ORDER if axis in taken] + sorted(taken - set(_ORDER))
