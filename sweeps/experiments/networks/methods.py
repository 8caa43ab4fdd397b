"""The built-in methods. Their mathematics is in `eignet.methods`."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

import eignet
from sweeps.errors import SettingError
from sweeps.experiments.base import Grid, Range, StoredEntry
from sweeps.experiments.networks import rounding
from sweeps.experiments.networks.domains import DATA_KINDS
from sweeps.experiments.networks.families import FAMILIES, ZonalFamily
from sweeps.experiments.networks.parts import Choice, Context, Method, blaming
from sweeps.experiments.vocabulary import SIZE

DEFAULT_METHOD = "monte-carlo"

Dyadic = Annotated[bool, Field(strict=True, description="Only the paper's bandwidths 2^n.")]


class BuiltInMethod(Method):
    """A method that specs know by its `name`. Each direct subclass in this file is one."""

    mathematics: ClassVar[str]
    """The name of its class in `eignet`."""
    evaluates_neurons: ClassVar[bool] = False
    families: ClassVar[tuple[str, ...]] = tuple(FAMILIES)
    """The built-in families that it suits. It refuses a user's kernel itself, if it must."""

    def keywords(self, target: eignet.Target, context: Context) -> dict[str, Any]:
        """For that class's constructor. By default, its options and the labels of its axes."""
        return dict(self) | dict(context.labels)

    def check(self, choice: Choice) -> None:
        if (family := choice.family.name) in FAMILIES and family not in self.families:
            raise SettingError("method", f"{self.name} does not suit {family}; use monte-carlo")

    def limits(self) -> dict[str, int]:
        return {SIZE.name: self._mathematics().max_size}

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        return {self.name}

    def prepare(
        self, kernel: eignet.Kernel, target: eignet.Target, context: Context
    ) -> eignet.Method:
        return self._mathematics()(kernel, target, **self.keywords(target, context))

    def _mathematics(self) -> type[eignet.Method]:
        found: type[eignet.Method] = getattr(eignet, self.mathematics)
        return found


class MonteCarlo(BuiltInMethod):
    """Independent neurons, drawn from the summed density."""

    name: ClassVar[str] = "monte-carlo"
    mathematics: ClassVar[str] = "MonteCarlo"
    draws_in_parts: ClassVar[bool] = True

    dyadic: Dyadic = False


class Modewise(BuiltInMethod):
    """Independent neurons, drawn mode by mode as in the paper's proof."""

    name: ClassVar[str] = "modewise"
    mathematics: ClassVar[str] = "Modewise"
    draws_in_parts: ClassVar[bool] = True

    dyadic: Dyadic = False


class Stratified(BuiltInMethod):
    """A few neurons in each cell of a partition of the sphere."""

    name: ClassVar[str] = "stratified"
    mathematics: ClassVar[str] = "Stratified"
    families: ClassVar[tuple[str, ...]] = ("relu",)


class Quadrature(BuiltInMethod):
    """Neurons at the nodes of a Gauss rule."""

    name: ClassVar[str] = "quadrature"
    mathematics: ClassVar[str] = "Quadrature"
    families: ClassVar[tuple[str, ...]] = ("relu", "zonal")

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        has_latitudes = 2 in axes["p"] and 2 in axes.get("q", [2])
        return {self.name, "L² errors of product rules"} if has_latitudes else {self.name}


class LeastSquares(BuiltInMethod):
    """Weights fitted to samples, at centres that owe nothing to the target."""

    name: ClassVar[str] = "least-squares"
    mathematics: ClassVar[str] = "LeastSquares"
    evaluates_neurons: ClassVar[bool] = True

    centers: Literal["random", "quasi-uniform"] = "random"
    """For least-squares."""

    def keywords(self, target: eignet.Target, context: Context) -> dict[str, Any]:
        return {"spread": self.centers == "quasi-uniform"}

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        is_on_data = choice.domain.kind in DATA_KINDS
        return {self.name} if is_on_data else {self.name, "training points"}


class Greedy(BuiltInMethod):
    """One neuron at a time, each chosen for the residual, with all weights fitted again."""

    name: ClassVar[str] = "greedy"
    mathematics: ClassVar[str] = "Greedy"
    nested: ClassVar[bool] = True
    evaluates_neurons: ClassVar[bool] = True

    dictionary: str | None = None
    """For greedy: a file with one centre a row, for the textbook algorithm."""

    def check(self, choice: Choice) -> None:
        if not isinstance(choice.family, ZonalFamily) or choice.family.rotations:
            self.refuse("dictionary", "greedy, with relu or zonal")

    def data(self) -> tuple[str, ...]:
        return (self.dictionary,) if self.dictionary else ()

    def keywords(self, target: eignet.Target, context: Context) -> dict[str, Any]:
        if not self.dictionary:
            return {}
        with blaming("dictionary"):
            atoms = context.array(self.dictionary)
        if atoms.shape[1] != (width := target.space.dim + 1):
            raise SettingError(
                "dictionary", f"a centre has {width} numbers here, not {atoms.shape[1]}"
            )
        return {"dictionary": atoms}

    def numerics(self, choice: Choice, axes: Grid) -> set[str]:
        # With svd, the only family on data, it fits the target's coefficients and needs no points.
        needs_no_points = choice.family.name == "svd" or choice.domain.kind in DATA_KINDS
        return {self.name} if needs_no_points else {self.name, "training points"}

    def rounding_range(self, stored: StoredEntry, usual: Range) -> Range:
        return rounding.range_for_greedy(stored, usual)


METHODS: dict[str, type[Method]] = {one.name: one for one in BuiltInMethod.__subclasses__()}
