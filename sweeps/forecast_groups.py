"""Where an experiment's expected and predicted curves are stored.

`exponents/NAME/KIND` must have the axes of its parent, which leave withdrawn labels out. Only a
run can compute these curves, so then the whole is kept too, as `all_KIND` with axes `all_DIM`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from storage.groups import Group, Variable
from storage.store import Store
from sweeps.scope import Withdrawn

KINDS = ("expected", "predicted_curves")
WHOLE = "all_"


def forecast_groups(
    name: str, forecasts: Mapping[str, Group], withdrawn: Withdrawn
) -> dict[str, Group]:
    """The groups that hold these forecasts, by path."""
    groups = {}
    for kind, whole in forecasts.items():
        narrow = groups[f"exponents/{name}/{kind}"] = whole.without(withdrawn)
        if narrow is not whole:
            groups[f"exponents/{name}/{WHOLE}{kind}"] = _renamed(whole, lambda dim: WHOLE + dim)
    return groups


def forecasts_among(groups: Mapping[str, Group], name: str) -> dict[str, Group]:
    """The inverse of `forecast_groups`."""
    forecasts = {}
    for kind in KINDS:
        if whole := groups.get(f"exponents/{name}/{WHOLE}{kind}"):
            forecasts[kind] = _renamed(whole, lambda dim: dim.removeprefix(WHOLE))
        elif narrow := groups.get(f"exponents/{name}/{kind}"):
            forecasts[kind] = narrow
    return forecasts


def stored_forecasts(store: Store, name: str) -> dict[str, Group]:
    """An experiment's forecasts. If any part is lost there are none, and a run remakes all."""
    top = f"exponents/{name}"
    found = {path: store.salvage(path) for path in store.paths(top) if path != top}
    if any(faults for _, faults in found.values()):
        return {}
    return forecasts_among({path: group for path, (group, _) in found.items()}, name)


def _renamed(group: Group, rename: Callable[[str], str]) -> Group:
    axes = {rename(dim): axis for dim, axis in group.axes.items()}
    variables = {
        name: Variable(tuple(map(rename, variable.dims)), variable.held, variable.attrs)
        for name, variable in group.variables.items()
    }
    return Group(axes, variables, group.attrs)
