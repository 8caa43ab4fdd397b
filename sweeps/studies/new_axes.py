"""Giving stored groups an axis that they lack, with all of their values under one label."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from storage.groups import Group, Values, Variable
from sweeps.experiments.axes import Declaration, Role
from sweeps.fitting.variables import EVERYDAY_NAMES, stored_name
from sweeps.forecast_groups import WHOLE


def with_new_axes(
    part: str, group: Group, axes: Mapping[str, Values], declared: Declaration
) -> Group:
    """A group with these axes of one label each. `part` is its path within an archive."""
    order = [axis.name for axis in declared.axes]
    if part != "results":
        axes = {dim: axis for dim, axis in axes.items() if declared[dim].role is Role.CURVE}
    if part.startswith(f"exponents/{WHOLE}"):
        axes, order = {WHOLE + dim: x for dim, x in axes.items()}, [WHOLE + dim for dim in order]
    order = ["run", *order]
    every = {**group.axes, **axes}
    wider = Group({dim: every[dim] for dim in _sorted(list(every), order)}, attrs=dict(group.attrs))
    taken, coordinates = {dim.lower() for dim in axes}, group.attrs.get("coordinates", "").split()
    for name, variable in group.variables.items():
        if name in coordinates or (part == "history" and name.startswith("night_")):
            if name.lower() not in taken:  # It is of no curve, or follows from the other axes.
                wider.variables[name] = variable
            continue
        dims = _sorted([*variable.dims, *axes], order)
        values = np.expand_dims(variable.values, [dims.index(dim) for dim in axes])
        if name.lower() in taken:  # As it would have been stored beside such an axis.
            is_of_fit = part != "results" and name in EVERYDAY_NAMES
            name = stored_name(name, every) if is_of_fit else f"cell_{name}"
        wider.variables[name] = Variable(tuple(dims), values, variable.attrs)
    wider.attrs.pop("coordinates", None)
    if kept := [name for name in coordinates if name in wider.variables]:
        wider.attrs["coordinates"] = " ".join(kept)
    return wider


def _sorted(dims: Sequence[str], order: Sequence[str]) -> list[str]:
    """In this order, and then the others as they come."""
    return sorted(dims, key=lambda dim: order.index(dim) if dim in order else len(order))
