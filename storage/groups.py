"""Labelled arrays in memory. Writers use these, so a run starts without waiting for xarray."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from storage import sparse
from storage.sparse import Held, Places
from storage.sparse import Values as Values
from storage.sparse import fill_value as fill_value

if TYPE_CHECKING:
    import xarray as xr

Axes = Mapping[str, Values]


def plain(values: Any) -> Values:
    """An array whose strings, if it has any, are Python objects."""
    array = np.asarray(values)
    return array.astype(object) if array.dtype.kind in "UT" else array


@dataclass(init=False, eq=False, repr=False)
class Variable:
    """An array with named dimensions. A large one that is nearly blank may be held sparse."""

    dims: tuple[str, ...]
    values: Values
    """As a plain array, which it then remains. `held` and the methods take no such room."""
    attrs: Mapping[str, Any]

    def __init__(
        self, dims: tuple[str, ...], values: Held, attrs: Mapping[str, Any] | None = None
    ) -> None:
        self.dims, self.held, self.attrs = dims, values, attrs or {}

    @property  # type: ignore[no-redef]
    def values(self) -> Values:
        self.held = values = sparse.dense(self.held)
        return values

    def take(self, places: Places) -> Values:
        """The entries at some positions in the flattened array."""
        return sparse.take(self.held, places)

    def put(self, places: Places, entries: Any) -> None:
        """Set the entries at some positions in the flattened array."""
        self.held = sparse.put(self.held, places, entries)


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
        self.variables[name] = Variable(dims, sparse.blank(shape, dtype), attrs)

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
                self.add(name, variable.dims, variable.held.dtype, **variable.attrs)
            ours = self.variables[name]
            positions = [np.searchsorted(self.axes[dim], other.axes[dim]) for dim in variable.dims]
            ours.held = sparse.put_outer(ours.held, positions, variable.held)

    def without(self, labels: Mapping[str, Sequence[Any]]) -> Group:
        """A copy without these labels, or this very group if none is of one of its axes."""
        if not labels.keys() & self.axes.keys():
            return self
        kept = {dim: ~np.isin(axis, labels.get(dim, [])) for dim, axis in self.axes.items()}
        narrow = Group({dim: axis[kept[dim]] for dim, axis in self.axes.items()}, attrs=self.attrs)
        for name, variable in self.variables.items():
            part = sparse.take_outer(variable.held, [kept[dim] for dim in variable.dims])
            narrow.variables[name] = Variable(variable.dims, part, variable.attrs)
        return narrow

    def to_dataset(self) -> xr.Dataset:
        """The dataset that plain xarray would read."""
        import xarray as xr

        from storage.lazy import lazy

        # Without `fastpath`, xarray copies each array of texts to look for dates in it.
        arrays = {
            name: xr.Variable(v.dims, lazy(v.held), dict(v.attrs), fastpath=True)
            for name, v in self.arrays().items()
        }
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
