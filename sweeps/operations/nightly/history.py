"""Each night's exponents and its account of itself, kept in the group `history/NAME`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from storage.groups import Group, Variable, plain
from storage.store import Store
from sweeps.fitting.variables import HISTORY, stored_name
from sweeps.fitting.verdict import is_unexplained
from sweeps.operations.nightly.costs import Footprint

KEPT = ("exponent", "low", "high", "theory", "seeds", "window_to", "verdict", "cause")
FOOTPRINT = "footprint"
"""The attribute that keeps a `Footprint` from one night to the next, as JSON."""


def extended_history(
    store: Store, name: str, exponents: xr.Dataset, began: datetime, account: Mapping[str, Any]
) -> Group:
    """The stored history with one more run.

    The `account` has the other variables of `HISTORY`: arrays like the exponents, or single values.
    """
    stored = store.read(f"history/{name}") if f"history/{name}" in store else None
    run = len(stored.axes["run"]) if stored else 0
    kept = exponents[[stored_name(variable, exponents.dims) for variable in KEPT]]
    tonight = Group.from_dataset(kept.reset_coords(drop=True).expand_dims(run=[run]))
    tonight.attrs = {"coordinates": "time"}
    units = {"units": "seconds since 1970-01-01"}
    tonight.variables["time"] = Variable(("run",), np.array([int(began.timestamp())]), units)
    for variable, value in account.items():
        values = plain(value)[None]
        dims = tonight.variables["verdict"].dims[: values.ndim]
        tonight.variables[variable] = Variable(dims, values, {"long_name": HISTORY[variable]})
    history = (stored or tonight).widened(tonight.axes)
    history.paste(tonight)
    return history


def stored_verdicts(store: Store, name: str) -> xr.DataArray | None:
    """The verdicts of the last finished run or night."""
    if (path := f"exponents/{name}") not in store:
        return None
    return store.salvage(path)[0].to_dataset()["verdict"].reset_coords(drop=True)


def longest_budget(store: Store, name: str) -> float:
    """Of the nights that an experiment has had, or 0."""
    if f"history/{name}/night_budget" not in store.nodes:
        return 0.0
    return float(np.nanmax(store.read(f"history/{name}").variables["night_budget"].values))


def stored_footprints(store: Store, name: str) -> list[Footprint]:
    """What earlier nights have seen of an experiment's memory, if anything."""
    attrs = store.attributes(path) if (path := f"history/{name}") in store else {}
    return [Footprint(*json.loads(attrs[FOOTPRINT]))] if FOOTPRINT in attrs else []


def aligned_verdicts(verdicts: xr.DataArray | None, exponents: xr.Dataset) -> NDArray[Any]:
    """Earlier verdicts on the axes of these exponents, with "" for the curves that had none."""
    now = exponents["verdict"]
    if verdicts is None or verdicts.dims != now.dims:
        return np.full(now.shape, "", object)
    return plain(verdicts.reindex_like(now, fill_value="").values)


def turned_slower(store: Store, name: str, exponents: xr.Dataset) -> list[str]:
    """A line for each curve that is `slower` for no known cause, and was not the night before."""
    turned = _unexplained(exponents)
    if (path := f"history/{name}") in store:
        before = _unexplained(store.read(path).to_dataset().isel(run=-1))
        turned &= ~before.reindex_like(turned, fill_value=False)
    lines = []
    for at in map(tuple, np.argwhere(turned.values)):
        curve = "".join(
            f" {dim}={turned[dim].item(i)}" for dim, i in zip(turned.dims, at, strict=True)
        )
        exponent = exponents["exponent"].values[at]
        lines.append(f"{name}{curve} has turned slower, for no known cause: {exponent:.3f}")
    return lines


def _unexplained(fits: xr.Dataset) -> xr.DataArray:
    """Which curves are slower, with no cause that explains it. Release 0.1.0 stored no causes."""
    slower = (fits["verdict"] == "slower").reset_coords(drop=True)
    if (name := stored_name("cause", fits.dims)) not in fits:
        return slower
    is_explained = np.vectorize(
        lambda cause: bool(cause) and not is_unexplained(cause), otypes=[bool]
    )
    return slower.copy(data=slower.values & ~is_explained(fits[name].values))


def last_night(store: Store) -> datetime | None:
    """When the last night that reached the history began."""
    times = [store.read(path).variables["time"].values[-1] for path in store.paths("history")]
    return datetime.fromtimestamp(int(max(times)), UTC) if times else None
