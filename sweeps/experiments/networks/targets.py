"""The keys that choose the function to approximate."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

import eignet
from eignet import catalog
from sweeps.errors import InputError, SettingError
from sweeps.experiments.axes import Axis
from sweeps.experiments.base import Grid
from sweeps.experiments.networks.domains import DATA_KINDS
from sweeps.experiments.networks.parts import Choice, Context, Offer, Part, blaming
from sweeps.experiments.vocabulary import SMOOTHNESS
from sweeps.spec.names import is_data, known_or_code

Parity = Literal["even", "odd", "both"]


class Targeting(Part):
    """A built-in target, a user's function, or a file of values."""

    target: str = Field(default="rough", examples=[*catalog.TARGETS, "file.py:name"])
    """A built-in target, "file.py:name", or for a data-defined domain a file of values."""
    smoothness: Annotated[float, Field(gt=0)] | Literal["gamma"] | None = None
    """An own target's γ, or "gamma" if its keyword of that name is it. By default estimated."""
    parity: Parity | None = None
    """The degrees of a built-in target on a sphere. By default those that the kernel sees."""

    @field_validator("target")
    @classmethod
    def _known_target(cls, value: str) -> str:
        return value if is_data(value) else known_or_code(value, catalog.TARGETS)

    @property
    def is_built_in(self) -> bool:
        """Whether the target is one of eignet's."""
        return self.target in catalog.TARGETS

    def check(self, choice: Choice) -> None:
        kind = choice.domain.kind
        if self.is_built_in:
            self.refuse("smoothness", "an own target")
        if not self.is_built_in or kind != "sphere":
            self.refuse("parity", "a built-in target on a sphere")
        if self.is_built_in and kind not in ("sphere", "torus", *DATA_KINDS):
            raise SettingError("target", f'a {kind} has no built-in target; give "file.py:name"')
        if is_data(self.target) and kind not in DATA_KINDS:
            raise SettingError("target", "a file of values needs a cloud or a matrix as the domain")

    def data(self) -> tuple[str, ...]:
        return (self.target,) if is_data(self.target) else ()

    def grid_axes(self, choice: Choice, offer: Offer) -> tuple[Axis, ...]:
        is_declared_by_axis = self.smoothness == SMOOTHNESS.name
        if is_declared_by_axis:
            offer = Offer({*offer.keys, SMOOTHNESS.name}, offer.sources)
        axes = () if is_data(self.target) else offer.axes_of(self.target, catalog.TARGETS, skip=1)
        if is_declared_by_axis and SMOOTHNESS not in axes:
            raise SettingError("smoothness", '"gamma" needs a target with the keyword gamma')
        return axes

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        if choice.domain.kind in DATA_KINDS:
            return {"norms on data", "targets on data"} if self.is_built_in else {"norms on data"}
        if not self.is_built_in:
            return {"norms of own targets"}
        norms = {"norms up to p = 2" if p <= 2 else "norms past p = 2" for p in axes["p"]}
        if (self.target, choice.domain.kind) == ("singularity", "torus"):
            return norms | {"singularity on tori"}
        if (self.target, choice.domain.kind) == ("rough", "torus"):
            return norms | {"rough", "rough on tori"}
        return norms | {self.target}

    def build(self, space: eignet.Space, kernel: eignet.Kernel, context: Context) -> eignet.Target:
        """The target of one curve."""
        return _target(self, space, self.parity or kernel.parity, context)


@functools.lru_cache(maxsize=1)
def _target(
    options: Targeting, space: eignet.Space, parity: Parity, context: Context
) -> eignet.Target:
    name, smoothness = options.target, options.smoothness
    if options.is_built_in:
        target: eignet.Target = context.function(name, catalog.TARGETS)(space, parity=parity)
        return target
    declared = context[smoothness] if isinstance(smoothness, str) else smoothness
    with blaming(f"target {name}"):
        if is_data(name):
            return _tabulated(space, context, name, declared)
        target = eignet.OwnTarget(space, context.function(name), declared)
        try_out(target, space)
        return target


def _tabulated(
    space: eignet.Space, context: Context, file: str, smoothness: float | None
) -> eignet.Target:
    from eignet.spaces.finite import FiniteSpace, rows

    assert isinstance(space, FiniteSpace)
    values = context.array(file, column=True)
    if values.shape not in ((len(space.data), 1), (1, len(space.data))):
        raise InputError(
            f"it must be one column of {len(space.data)} values, not of the shape {values.shape}"
        )
    return eignet.OwnTarget(space, lambda x: values.ravel()[rows(x)], smoothness, by_row=True)


def try_out(function: Callable[..., Any], space: eignet.Space) -> None:
    """Call a user's function where it will be called, so that it fails before the sweep."""
    import numpy as np

    rng = np.random.default_rng(0)
    points = space.sample(509, rng), space.probes(509, rng).points, space.landmarks(64)
    function(np.vstack(points))
