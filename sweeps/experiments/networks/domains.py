"""The built-in domains."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field, field_validator

import eignet
from sweeps.experiments.axes import Axis
from sweeps.experiments.base import Grid
from sweeps.experiments.networks.parts import Choice, Context, Domain, Offer, blaming
from sweeps.spec.model import Count

if TYPE_CHECKING:
    from eignet.spaces.finite import FiniteSpace

DATA_KINDS = ("cloud", "matrix")
"""The kinds of domain that are finite sets of points."""


class _OfAnyDimension(Domain):
    """Takes its dimension from the grid, by the axis that the family names."""

    def grid_axes(self, choice: Choice, offer: Offer) -> tuple[Axis, ...]:
        return (choice.family.dimension, *self.axes)

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        return set()

    @staticmethod
    def dimension_in(context: Context) -> int:
        """The label of the first of its axes."""
        return int(context.labels[0][1])


class Sphere(_OfAnyDimension):
    """The unit sphere S^q."""

    kind: ClassVar[str] = "sphere"

    def space(self, context: Context) -> eignet.Space:
        return eignet.Sphere(self.dimension_in(context))


class Torus(_OfAnyDimension):
    """The torus T^q."""

    kind: ClassVar[str] = "torus"

    def space(self, context: Context) -> eignet.Space:
        return eignet.Torus(self.dimension_in(context))


class Box(_OfAnyDimension):
    """The box [low, high]^q."""

    kind: ClassVar[str] = "box"

    box: tuple[float, float]
    """[low, high]."""

    @field_validator("box", mode="before")
    @classmethod
    def _is_one_interval(cls, value: object) -> object:
        if isinstance(value, list) and any(isinstance(end, list) for end in value):
            raise ValueError("a box is [low, high], the same on every axis; rescale in your target")
        return value

    @field_validator("box")
    @classmethod
    def _rises(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if not -math.inf < ends[0] < ends[1] < math.inf:
            raise ValueError("must be [low, high], with low < high")
        return ends

    def space(self, context: Context) -> eignet.Space:
        return eignet.Box(self.dimension_in(context), *self.box)


class Cloud(Domain):
    """The manifold that a file of points was sampled from."""

    kind: ClassVar[str] = "cloud"

    cloud: str
    """A file with one point a row."""
    dimension: Count | None = None
    """By default it is estimated."""
    eigenpairs: Annotated[int, Field(ge=8, le=2048, strict=True)] = 256
    """How many to compute."""

    def data(self) -> tuple[str, ...]:
        return (self.cloud,)

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        return {"point clouds"}

    def space(self, context: Context) -> FiniteSpace:
        with blaming("domain.cloud"):
            points = context.array(self.cloud)
            return eignet.point_cloud(points, dimension=self.dimension, eigenpairs=self.eigenpairs)


class Matrix(Domain):
    """The rows of a kernel that is given by its values."""

    kind: ClassVar[str] = "matrix"

    matrix: str
    """A file with the kernel's values G(x_i, y_k)."""
    points: str | None = None
    """A file with the coordinates of each x_i, for an own target."""
    dimension: Count | None = None
    """Of the rows. By default 1."""

    def data(self) -> tuple[str, ...]:
        return (self.matrix, self.points) if self.points else (self.matrix,)

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        return {"kernel matrices"}

    def space(self, context: Context) -> eignet.Space:
        return self.own_kernel(context).inputs

    def own_kernel(self, context: Context) -> eignet.MatrixKernel:
        return _matrix_kernel(self, context)


@functools.lru_cache(maxsize=4)
def _matrix_kernel(domain: Matrix, context: Context) -> eignet.MatrixKernel:
    with blaming("domain"):
        points = context.array(domain.points) if domain.points else None
        return eignet.MatrixKernel(context.array(domain.matrix), domain.dimension or 1, points)


NAMED_DOMAINS: dict[str, type[Domain]] = {domain.kind: domain for domain in (Sphere, Torus)}
"""Those that a spec gives by name, as in `domain = "torus"`."""

TABLE_DOMAINS: dict[str, type[Domain]] = {domain.kind: domain for domain in (Box, Cloud, Matrix)}
"""Those that a spec gives as a table with this key, as in `domain = { box = [0, 1] }`."""
