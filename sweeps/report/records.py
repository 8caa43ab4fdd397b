"""The exponents of a store, one row a curve."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sweeps.fitting.flat_results import flatten
from sweeps.fitting.variables import VARIABLES, none_if_nan, stored_name
from sweeps.report import wording

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Row:
    """One requested curve."""

    experiment: str
    index: int
    """Its place in the flattened `exponents` group."""
    axes: dict[str, Any]
    derived: dict[str, Any]
    """Coordinates that follow from the axes, such as `relu`'s beta."""
    fit: dict[str, Any]
    """The group's variables, with None for NaN."""
    measures: tuple[str, ...] = ()
    """Those of the axes that say how the error is measured."""

    @property
    def coordinates(self) -> dict[str, Any]:
        """The axes, with the derived coordinates before the measures."""
        leading = {name: v for name, v in self.axes.items() if name not in self.measures}
        return leading | self.derived | self.axes if self.derived else self.axes

    def record(self, axes: Iterable[str] = ()) -> dict[str, Any]:
        """Coordinates and fit in one flat record, for strict JSON: ∞ is "inf".

        A variable is renamed if a coordinate, or one of the further `axes`, has its name.
        """
        taken = [*self.coordinates, *axes]
        flat = self.coordinates | {stored_name(name, taken): v for name, v in self.fit.items()}
        return {name: str(v) if v in (math.inf, -math.inf) else v for name, v in flat.items()}

    @property
    def identity(self) -> dict[str, Any]:
        """What a curve can be selected by."""
        return {"experiment": self.experiment, **self.coordinates, "verdict": self.fit["verdict"]}

    @property
    def tags(self) -> dict[str, str]:
        """The `identity`, as it is printed."""
        return {name: wording.label(value) for name, value in self.identity.items()}


def experiments(tree: xr.DataTree) -> Iterator[tuple[str, xr.Dataset, xr.Dataset]]:
    """The name, results and exponents of each fitted experiment, in the spec's order."""
    fitted = tree.children["exponents"].children if "exponents" in tree.children else {}
    for name in tree.attrs["experiments"]:
        if name in fitted:
            yield name, tree.children[name].to_dataset(), fitted[name].to_dataset()


def listed(results: xr.Dataset, attribute: str, default: Sequence[str] = ()) -> tuple[str, ...]:
    """The names in an attribute of a results group. netCDF gives a list of one back as text."""
    return tuple(np.atleast_1d(results.attrs.get(attribute, default)).tolist())


def rows(name: str, results: xr.Dataset, exponents: xr.Dataset) -> list[Row]:
    """One experiment's curves, without those that were never requested."""
    shape = exponents["verdict"].sizes
    derived = [str(axis) for axis in exponents.coords if axis not in shape]
    labels = {a: flatten(exponents[a].variable, shape, {}).tolist() for a in (*shape, *derived)}
    columns = {
        variable: flatten(exponents[stored_name(variable, shape)].variable, shape, {}).tolist()
        for variable in VARIABLES
    }
    measures = listed(results, "measures")
    return [
        Row(
            name,
            i,
            {str(axis): labels[axis][i] for axis in shape},
            {axis: labels[axis][i] for axis in derived},
            {variable: none_if_nan(columns[variable][i]) for variable in VARIABLES},
            measures,
        )
        for i, verdict in enumerate(columns["verdict"])
        if verdict
    ]


def split_axes(members: list[Row]) -> tuple[dict[str, Any], list[str]]:
    """The coordinates that the rows share, and the names of those in which they differ."""
    coordinates = [row.coordinates for row in members]
    first = coordinates[0] if coordinates else {}
    varying = [axis for axis in first if any(c[axis] != first[axis] for c in coordinates)]
    return {axis: value for axis, value in first.items() if axis not in varying}, varying


def exponent_records(tree: xr.DataTree) -> list[dict[str, Any]]:
    """One flat record a curve, fit for strict JSON: NaN is None, and p = ∞ is "inf"."""
    axes = {str(axis) for _, _, exponents in experiments(tree) for axis in exponents.dims}
    return [
        {"experiment": name} | row.record(axes) | {"fitted_kappa": exponents.attrs["kappa"]}
        for name, results, exponents in experiments(tree)
        for row in rows(name, results, exponents)
    ]
