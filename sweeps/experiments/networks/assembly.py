"""Building one curve's space, kernel, target and method. Each is kept for the next cell."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import eignet
from eignet import InadmissibleError
from sweeps.errors import InputError, SettingError
from sweeps.experiments.axes import SEED
from sweeps.experiments.base import Cell, Sources
from sweeps.experiments.networks.parts import Context, Domain, Family, Offer, Part
from sweeps.experiments.networks.setup import Setup
from sweeps.experiments.vocabulary import SIZE

T = TypeVar("T")


def method_of(setup: Setup, sources: Sources, cell: Cell) -> eignet.Method:
    """What builds the networks of a cell's curve. Raises `InadmissibleError` if the curve is."""
    curve = sorted(item for item in cell.items() if item[0] not in (SIZE.name, SEED.name))
    if isinstance(method := _method_or_obstacle(setup, sources, tuple(curve)), str):
        raise InadmissibleError(method)
    return method


@functools.lru_cache(maxsize=1)
def _method_or_obstacle(
    setup: Setup, sources: Sources, curve: tuple[tuple[str, Any], ...]
) -> eignet.Method | str:
    labels = dict(curve)

    def context_of(part: Part) -> Context:
        axes = part.grid_axes(setup, Offer(labels.keys(), sources))
        return Context(tuple((axis.name, labels[axis.name]) for axis in axes), sources)

    try:
        space = _space(setup.domain, context_of(setup.domain))
        kernel = setup.domain.own_kernel(context_of(setup.domain)) or _kernel(
            setup.family.for_method(setup.method), space, context_of(setup.family)
        )
        target = setup.targeting.build(space, kernel, context_of(setup.targeting))
        prepare = functools.partial(setup.method.prepare, kernel, target)
        return _made("method", prepare, context_of(setup.method), eignet.Method)
    except InadmissibleError as error:
        return str(error)


@functools.lru_cache(maxsize=4)
def _space(domain: Domain, context: Context) -> eignet.Space:
    return _made("domain", domain.space, context, eignet.Space)


@functools.lru_cache(maxsize=4)
def _kernel(family: Family, space: eignet.Space, context: Context) -> eignet.Kernel:
    return _made("family", functools.partial(family.kernel, space), context, eignet.Kernel)


def _made(key: str, make: Callable[[Context], T], context: Context, kind: type) -> T:
    """What a part makes. A fault in a user's class is reported as one of the spec's `key`."""
    try:
        made = make(context)
    except (InadmissibleError, InputError):
        raise
    except Exception as error:
        raise SettingError(key, context.sources.explain(error)) from error
    if not isinstance(made, kind):
        raise SettingError(key, f"it must give an eignet.{kind.__name__}, not {made!r:.60}")
    return made
