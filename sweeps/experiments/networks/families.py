"""The built-in families."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, field_validator

import eignet
from eignet import catalog
from sweeps.errors import SettingError
from sweeps.experiments.axes import Axis
from sweeps.experiments.base import Grid
from sweeps.experiments.networks.parts import Choice, Context, Family, Method, Offer, blaming
from sweeps.experiments.vocabulary import DIMENSION, INPUT_DIMENSION, KERNEL_TYPE, POWER
from sweeps.spec.model import Count
from sweeps.spec.names import is_code, known_or_code

if TYPE_CHECKING:
    from eignet.arrays import Array

Rotations = Annotated[Count, Field(le=1024)] | tuple[tuple[tuple[float, ...], ...], ...]

TERMS_OF_A_MATRIX = 2048
"""Where the svd kernel's series stops by default, for a method that needs it as a matrix."""


class _BuiltIn(Family):
    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        has_own_activation = is_code(getattr(self, "activation", None))
        return {self.name, "own activations"} if has_own_activation else {self.name}


class ZonalFamily(_BuiltIn):
    """A family of kernels G(x·y), which on a sphere can be twisted or averaged."""

    rotations: Rotations | None = None
    """For twisted networks: so many random rotations, or a list of matrices."""
    group: Rotations | None = None
    """For the rotation-averaged kernel: the order of a cyclic group, or a group's matrices."""

    def zonal_kernel(self, context: Context) -> eignet.ZonalKernel:
        """The kernel before any rotation."""
        raise NotImplementedError

    def check(self, choice: Choice) -> None:
        if choice.domain.kind != "sphere":
            self.refuse("rotations", "relu and zonal on a sphere")
        if choice.domain.kind != "sphere" or self.rotations:
            self.refuse("group", "relu and zonal on a sphere, without rotations")

    def kernel(self, space: eignet.Space, context: Context) -> eignet.Kernel:
        kernel = _zonal_kernel(self, context)
        q = space.dim
        if (turns := self.rotations) is not None:
            with blaming("rotations"):
                matrices = eignet.random_rotations(q, turns) if isinstance(turns, int) else turns
                return eignet.Twisted(kernel, matrices)
        if (turns := self.group) is not None:
            with blaming("group"):
                matrices = eignet.cyclic_group(q, turns) if isinstance(turns, int) else turns
                return eignet.Averaged(kernel, matrices)
        return kernel


@functools.lru_cache(maxsize=64)
def _zonal_kernel(family: ZonalFamily, context: Context) -> eignet.ZonalKernel:
    """One kernel serves every dimension, and keeps the spectra that it has computed."""
    return family.zonal_kernel(context)


class Relu(ZonalFamily):
    """max(x·y, 0)^r on a sphere, or max(w·x + b, 0)^r on a box."""

    name: ClassVar[str] = "relu"
    axes: ClassVar[tuple[Axis, ...]] = (POWER,)
    domains: ClassVar[tuple[str, ...]] = ("sphere", "box")

    def limits(self) -> dict[str, int]:
        from eignet.kernels.relu import MAX_POWER

        return {POWER.name: MAX_POWER}

    def zonal_kernel(self, context: Context) -> eignet.ReLU:
        return eignet.ReLU(context["r"])

    def kernel(self, space: eignet.Space, context: Context) -> eignet.Kernel:
        kernel = super().kernel(space, context)
        if isinstance(space, eignet.Box) and isinstance(kernel, eignet.ReLU):
            return eignet.Lifted(kernel, space)
        return kernel

    def derived(self, grid: Grid) -> dict[str, tuple[tuple[str, ...], Array]]:
        import numpy as np

        if "beta" in grid or "q" not in grid:
            return {}
        types = [[eignet.ReLU(r).type(q) for r in grid["r"]] for q in grid["q"]]
        return {"beta": (("q", "r"), np.array(types))}


class Zonal(ZonalFamily):
    """Any kernel G(x·y) on a sphere, given by its spectrum or by an activation."""

    name: ClassVar[str] = "zonal"

    kernel_name: str | None = Field(default=None, alias="kernel")
    """For zonal: "matern" (the default), or a ZonalKernel class as "file.py:name"."""
    activation: str | None = None
    """A name, or a function of t as "file.py:name"."""

    @field_validator("kernel_name")
    @classmethod
    def _known_kernel(cls, value: str | None) -> str | None:
        return value and known_or_code(value, catalog.ZONAL_KERNELS)

    @field_validator("activation")
    @classmethod
    def _known_activation(cls, value: str | None) -> str | None:
        return value and known_or_code(value, catalog.ACTIVATIONS)

    def check(self, choice: Choice) -> None:
        super().check(choice)
        if self.activation and self.kernel_name:
            raise SettingError("", "kernel applies only to zonal, without an activation; remove it")

    def grid_axes(self, choice: Choice, offer: Offer) -> tuple[Axis, ...]:
        if self.activation:
            return offer.axes_of(self.activation, catalog.ACTIVATIONS, skip=1)
        return offer.axes_of(self.kernel_name or "matern", catalog.ZONAL_KERNELS, skip=0)

    def zonal_kernel(self, context: Context) -> eignet.ZonalKernel:
        if self.activation:
            with blaming("activation"):
                kernel = eignet.Activation(context.function(self.activation, catalog.ACTIVATIONS))
                kernel.type(1)  # Calls the function, so that it fails here if it does.
                return kernel
        name = self.kernel_name or "matern"
        made = context.function(name, catalog.ZONAL_KERNELS)()
        if not isinstance(made, eignet.ZonalKernel):
            raise SettingError("kernel", f"{name} must be a subclass of eignet.ZonalKernel")
        return made


class Translation(_BuiltIn):
    """Periodic neurons on a torus of `input_dim` dimensions, each of which sees q of them."""

    name: ClassVar[str] = "translation"
    domains: ClassVar[tuple[str, ...]] = ("torus",)
    dimension: ClassVar[Axis] = INPUT_DIMENSION

    activation: str | None = None
    """A name, or a function of t as "file.py:name"."""

    @field_validator("activation")
    @classmethod
    def _known_activation(cls, value: str | None) -> str | None:
        return value and known_or_code(value, catalog.PERIODIC_ACTIVATIONS)

    def grid_axes(self, choice: Choice, offer: Offer) -> tuple[Axis, ...]:
        axes = offer.axes_of(self.activation or "relu-cos", catalog.PERIODIC_ACTIVATIONS, skip=1)
        seen = replace(DIMENSION, keyword_default=1)
        return (*axes, seen) if DIMENSION.name in offer.keys else axes

    def kernel(self, space: eignet.Space, context: Context) -> eignet.Kernel:
        name, q = self.activation or "relu-cos", dict(context.labels).get("q", 1)
        with blaming(f"activation {name}"):
            return eignet.Translation(context.function(name, catalog.PERIODIC_ACTIVATIONS), q)


class Svd(_BuiltIn):
    """A kernel given by its singular value decomposition, between two different spaces."""

    name: ClassVar[str] = "svd"
    domains: ClassVar[tuple[str, ...]] = ("sphere", "torus", "cloud", "matrix")

    center_space: Literal["S1", "S2", "T1", "T2", "T3"] | None = None
    """The space Y. By default a torus if X is a sphere, and the other way round."""
    terms: Annotated[int, Field(ge=16, le=1 << 21, strict=True)] | None = None
    """Where the kernel's series stops."""

    def check(self, choice: Choice) -> None:
        if choice.domain.kind not in ("sphere", "torus"):
            self.refuse("center_space", "svd on a sphere or a torus")
        if choice.domain.kind == "matrix":
            self.refuse("terms", "svd, without a matrix")

    def grid_axes(self, choice: Choice, offer: Offer) -> tuple[Axis, ...]:
        return () if choice.domain.kind == "matrix" else (KERNEL_TYPE,)

    def for_method(self, method: Method) -> Self:
        if method.evaluates_neurons and not self.terms:
            return self.model_copy(update={"terms": TERMS_OF_A_MATRIX})
        return self

    def kernel(self, space: eignet.Space, context: Context) -> eignet.Kernel:
        centers = space
        if not space.finite:
            is_sphere = isinstance(space, eignet.Sphere)
            name = self.center_space or (f"T{space.dim}" if is_sphere else f"S{min(space.dim, 2)}")
            centers = (eignet.Sphere if name[0] == "S" else eignet.Torus)(int(name[1:]))
        return eignet.SVD(space, centers, context["beta"], self.terms)


FAMILIES: dict[str, type[Family]] = {
    family.name: family for family in (Relu, Zonal, Translation, Svd)
}
