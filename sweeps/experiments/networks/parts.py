"""The parts of an experiment on networks. Each is one class, which a user can subclass too.

A class's annotated attributes are its options: keys of the experiment's table, which pydantic
checks. Its `axes` are the grid axes that it takes.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from eignet import catalog
from eignet.errors import InadmissibleError
from sweeps.errors import InputError, SettingError
from sweeps.experiments import signatures
from sweeps.experiments.axes import Axis
from sweeps.experiments.base import Grid, Range, Sources, StoredEntry
from sweeps.experiments.vocabulary import DIMENSION, axis_named
from sweeps.spec.model import Table

if TYPE_CHECKING:
    import numpy as np

    import eignet
    from eignet.arrays import Array


@dataclass(frozen=True)
class Context:
    """What one part is told about the curve in hand. `context["width"]` is an axis's label."""

    labels: tuple[tuple[str, Any], ...]
    """Of the part's own axes only, so that what it builds can serve other curves too."""
    sources: Sources

    def __getitem__(self, axis: str) -> Any:
        if axis not in (labels := dict(self.labels)):
            raise LookupError(f"{axis} is not among this class's `axes`; an option is self.{axis}")
        return labels[axis]

    def function(
        self, name: str, built_in: Mapping[str, catalog.Item] | None = None
    ) -> Callable[..., Any]:
        """A built-in function or "file.py:name", given the labels that it has keywords for."""
        if built_in and name in built_in:
            taken = {axis: self[axis] for axis in built_in[name].axes}
            return functools.partial(built_in[name].load(), **taken)
        function = self.sources.function(name)
        taken = {axis: x for axis, x in self.labels if signatures.names(function, axis)}
        return functools.partial(function, **signatures.keywords(function, taken))

    def array(self, file: str, *, column: bool = False) -> Array:
        """The matrix of numbers in a user's file: npy, xlsx or delimited text."""
        from sweeps.experiments.networks.data import read_array

        return read_array(self.sources.file(file), column=column)


@dataclass(frozen=True)
class Offer:
    """What a part can choose its axes from."""

    keys: Collection[str]
    """Those of the spec's grid."""
    sources: Sources

    def axes_of(
        self, name: str, built_in: Mapping[str, catalog.Item], *, skip: int
    ) -> tuple[Axis, ...]:
        """The axes of a built-in function, or the keywords of a user's after the first `skip`."""
        if name in built_in:
            return tuple(map(axis_named, built_in[name].axes))
        function = self.sources.function(name)
        return tuple(
            replace(
                axis_named(keyword), keyword_default=signatures.default_label(function, keyword)
            )
            for keyword in signatures.axis_keywords(function, self.keys, skip)
        )


class Part(Table):
    """What families, domains and methods have in common."""

    name: ClassVar[str] = ""
    """What a spec calls a built-in one."""
    axes: ClassVar[tuple[Axis, ...]] = ()
    """The grid axes that it takes."""

    def __hash__(self) -> int:
        return hash(type(self))  # An option may be a list. Equality tells the instances apart.

    def check(self, choice: Choice) -> None:
        """Raise `SettingError` if it does not work with the other parts."""

    def grid_axes(self, choice: Choice, offer: Offer) -> tuple[Axis, ...]:
        """Its axes, where they depend on its options or on the other parts."""
        return self.axes

    def limits(self) -> dict[str, int]:
        """The greatest label that it can work with, for some axes."""
        return {}

    def data(self) -> tuple[str, ...]:
        """The data files among its options."""
        return ()

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        """The keys of `catalog.NUMERICS` that decide its results on these axes."""
        return set()

    def refuse(self, option: str, applies_to: str) -> None:
        """Raise `SettingError` if an option that has no meaning here was given a value."""
        if getattr(self, option) != type(self).model_fields[option].default:
            raise SettingError("", f"{option} applies only to {applies_to}; remove it")


class Domain(Part):
    """The space of the inputs x. A subclass sets `kind` and defines `space`."""

    kind: ClassVar[str] = ""
    """The sort of space, by which families say what they work on. The built-in families know
    "sphere", "torus", "box", "cloud" and "matrix"."""

    def space(self, context: Context) -> eignet.Space:
        """The space for one curve."""
        raise NotImplementedError(f"{type(self).__name__} must define space(self, context)")

    def own_kernel(self, context: Context) -> eignet.Kernel | None:
        """The kernel, if it is the domain that brings one."""
        return None

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        # A user's class may give any space, and so call on any target and any way of measuring.
        return set(catalog.NUMERICS) - set(catalog.METHOD_NUMERICS)


class Family(Part):
    """The kernel G(x, y) that networks are made of. A subclass defines `kernel`."""

    domains: ClassVar[tuple[str, ...]] = ("sphere",)
    """The kinds of domain that it works on. The first is its default."""
    dimension: ClassVar[Axis] = DIMENSION
    """The axis that gives a sphere, a torus or a box its dimension."""

    def kernel(self, space: eignet.Space, context: Context) -> eignet.Kernel:
        """The kernel for one curve, with x in `space`."""
        raise NotImplementedError(f"{type(self).__name__} must define kernel(self, space, context)")

    def for_method(self, method: Method) -> Self:
        """This family, with the defaults that suit a method."""
        return self

    def derived(self, grid: Grid) -> dict[str, tuple[tuple[str, ...], Array]]:
        """Coordinates that follow from the axes: name → (dimensions, values)."""
        return {}

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        # A user's class may build on any kernel, and have a torus as its default domain.
        return {*catalog.KERNEL_NUMERICS, "singularity on tori", "rough on tori"}


class Method(Part):
    """How networks are built. A subclass defines `network`, or else `prepare`."""

    nested: ClassVar[bool] = False
    """Whether a larger network continues a smaller one, so that one go serves every size."""
    evaluates_neurons: ClassVar[bool] = True
    """Whether it needs the neurons' values as a matrix, as a fit to samples does."""
    draws_in_parts: ClassVar[bool] = False
    """Whether its large networks are drawn a part at a time, and so need not fit in memory."""

    def check(self, choice: Choice) -> None:
        for hook in ("approximants", "proved_rate"):
            if hasattr(self, hook):
                problem = f"{hook} belongs to an eignet.Method; return that from `prepare`"
                raise SettingError("method", problem)

    def network(
        self,
        kernel: eignet.Kernel,
        target: eignet.Target,
        size: int,
        rng: np.random.Generator,
        context: Context,
    ) -> eignet.Network:
        """One cell's network, of at most `size` neurons."""
        raise NotImplementedError(
            f"{type(self).__name__} must define network(self, kernel, target, size, rng, context)"
        )

    def prepare(
        self, kernel: eignet.Kernel, target: eignet.Target, context: Context
    ) -> eignet.Method:
        """What builds all the networks of one curve. It can keep work, and have a theorem."""
        from sweeps.experiments.networks.own_methods import OneAtATime

        build = functools.partial(self.network, kernel, target, context=context)
        return OneAtATime(kernel, target, build, context.sources)

    def rounding_range(self, stored: StoredEntry, usual: Range) -> Range:
        """Where another processor's rounding may put a stored error, given the `usual` range."""
        return usual

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        return set(catalog.METHOD_NUMERICS)  # A user's class may build on any method.


@dataclass(frozen=True)
class Choice:
    """The family, the domain and the method that one experiment has chosen."""

    family: Family
    domain: Domain
    method: Method


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Whatever goes wrong within is the fault of this key of the spec."""
    try:
        yield
    except SettingError:
        raise
    except (InadmissibleError, InputError) as error:
        raise SettingError(key, str(error)) from error
    except Exception as error:
        raise SettingError(key, " ".join(f"{type(error).__name__}: {error}".split())) from error
