"""Each night's exponents, kept in the group `history/NAME`."""

from __future__ import annotations

from datetime import UTC, datetime

import numpy as np
import xarray as xr

from storage.groups import Group, Variable
from storage.store import Store
from sweeps.fitting.variables import stored_name
from sweeps.fitting.verdict import is_unexplained

KEPT = ("exponent", "low", "high", "seeds", "verdict", "cause")


def extended_history(store: Store, name: str, exponents: xr.Dataset, began: datetime) -> Group:
    """The stored history with one more run."""
    stored = store.read(f"history/{name}") if f"history/{name}" in store else None
    run = len(stored.axes["run"]) if stored else 0
    kept = exponents[[stored_name(variable, exponents.dims) for variable in KEPT]]
    tonight = Group.from_dataset(kept.reset_coords(drop=True).expand_dims(run=[run]))
    tonight.attrs = {"coordinates": "time"}
    units = {"units": "seconds since 1970-01-01"}
    tonight.variables["time"] = Variable(("run",), np.array([int(began.timestamp())]), units)
    history = (stored or tonight).widened(tonight.axes)
    history.paste(tonight)
    return history


def turned_slower(name: str, history: Group) -> list[str]:
    """A line for each curve that is `slower` for no known cause, and was not the night before."""
    verdict, exponent = history.variables["verdict"], history.variables["exponent"].values[-1]
    cause = history.variables[stored_name("cause", history.axes)].values[-2:].astype(str)
    explained = (cause != "") & ~np.vectorize(is_unexplained, otypes=[bool])(cause)
    unexplained = (verdict.values[-2:] == "slower") & ~explained
    turned = unexplained[-1] & ~unexplained[:-1].any(axis=0)
    lines = []
    for at in map(tuple, np.argwhere(turned)):
        pairs = zip(verdict.dims[1:], at, strict=True)
        curve = "".join(f" {dim}={history.axes[dim][i]}" for dim, i in pairs)
        lines.append(f"{name}{curve} has turned slower, for no known cause: {exponent[at]:.3f}")
    return lines


def last_night(store: Store) -> datetime | None:
    """When the last night that reached the history began."""
    times = [store.read(path).variables["time"].values[-1] for path in store.paths("history")]
    return datetime.fromtimestamp(int(max(times)), UTC) if times else None
