"""Labelled arrays in memory. Writers use these, so a run starts without waiting for xarray."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    import xarray as xr

Values = NDArray[Any]
Axes = Mapping[str, Values]


def fill_value(dtype: DTypeLike) -> Any:
    """What an entry holds until something is written to it."""
    return {"f": np.nan, "O": "", "b": False}.get(np.dtype(dtype).kind, 0)


def plain(values: Any) -> Values:
    """An array whose strings, if it has any, are Python objects."""
    array = np.asarray(values)
    return array.astype(object) if array.dtype.kind in "UT" else array


@dataclass(frozen=True)
class Variable:
    """An array with named dimensions."""

    dims: tuple[str, ...]
    values: Values
    attrs: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Group:
    """Variables over shared axes. The attribute `coordinates` names those that are labels."""

    axes: dict[str, Values]
    variables: dict[str, Variable] = field(default_factory=dict)
    attrs: dict[str, Any] = field(default_factory=dict)

    def arrays(self) -> dict[str, Variable]:
        """The axes and the variables alike."""
        return {name: Variable((name,), axis) for name, axis in self.axes.items()} | self.variables

    def add(self, name: str, dims: tuple[str, ...], dtype: DTypeLike, **attrs: Any) -> None:
        """Add a variable that holds nothing yet."""
        shape = [len(self.axes[dim]) for dim in dims]
        self.variables[name] = Variable(dims, np.full(shape, fill_value(dtype), dtype), attrs)

    def index(self, axes: Axes, dims: tuple[str, ...]) -> tuple[Values, ...]:
        """The outer index of the given labels, all of which are on our sorted axes."""
        return np.ix_(*(np.searchsorted(self.axes[dim], axes[dim]) for dim in dims))

    def widened(self, axes: Axes) -> Group:
        """A copy on the sorted union of our labels and the given ones."""
        union = {dim: np.union1d(axis, axes.get(dim, axis)) for dim, axis in self.axes.items()}
        wider = Group(union, attrs=dict(self.attrs))
        wider.paste(self)
        return wider

    def paste(self, other: Group) -> None:
        """Take over the values of a group whose labels are among ours."""
        for name, variable in other.variables.items():
            if name not in self.variables:
                self.add(name, variable.dims, variable.values.dtype, **variable.attrs)
            self.variables[name].values[self.index(other.axes, variable.dims)] = variable.values

    def to_dataset(self) -> xr.Dataset:
        """The dataset that plain xarray would read."""
        import xarray as xr

        arrays = {name: (v.dims, v.values, dict(v.attrs)) for name, v in self.arrays().items()}
        return xr.decode_cf(xr.Dataset(arrays, attrs=self.attrs), decode_timedelta=False)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Group:
        """The inverse of `to_dataset`. Times are kept to the second."""
        group = cls({str(dim): plain(dataset[dim].values) for dim in dataset.dims})
        group.attrs.update(dataset.attrs)
        for name, array in dataset.variables.items():
            if name in group.axes:
                continue
            variable = Variable(tuple(map(str, array.dims)), plain(array.values), array.attrs)
            if np.issubdtype(array.dtype, np.datetime64):
                seconds = variable.values.astype("datetime64[s]").astype(np.int64)
                units = {"units": "seconds since 1970-01-01"}
                variable = replace(variable, values=seconds, attrs=units)
            group.variables[str(name)] = variable
        if labels := [str(name) for name in dataset.coords if name not in group.axes]:
            group.attrs["coordinates"] = " ".join(labels)
        return group
