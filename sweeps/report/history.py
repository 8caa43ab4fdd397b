"""An experiment's nights, on the curves that it has now."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from storage.groups import fill_value
from sweeps.fitting.variables import none_if_nan

if TYPE_CHECKING:
    import xarray as xr

_OF_CURVES = {
    **dict.fromkeys(("exponent", "low", "high", "theory", "seeds", "seconds_to_settle"), float),
    **dict.fromkeys(("verdict", "verdict_before", "to_settle"), object),
}
_OF_NIGHTS = {
    **dict.fromkeys(("night_budget", "night_cells", "night_seconds"), float),
    **dict.fromkeys(("night_ending", "night_remarks"), object),
}


class History:
    """A group of `history`. What a night did not record is NaN or empty."""

    def __init__(self, stored: xr.Dataset, exponents: xr.Dataset) -> None:
        axes = {dim: exponents[dim].values for dim in exponents["verdict"].dims}
        self.times: NDArray[np.datetime64] = stored["time"].values
        """(nights,): when each began, in UTC."""
        self.last_night = {
            name: stored[name].values.item(-1) if name in stored else fill_value(kind)
            for name, kind in _OF_NIGHTS.items()
        }
        self.curves_last_night = int(np.sum(stored["verdict"].values[-1] != ""))
        """How many curves the last night judged, with those that were withdrawn since."""
        self.values: dict[str, NDArray[Any]] = {}
        """(nights, curves), the curves as in the flattened `exponents` group."""
        shape = len(self.times), exponents["verdict"].size
        for name, kind in _OF_CURVES.items():
            if name in stored:
                aligned = stored[name].astype(kind).reindex(axes, fill_value=fill_value(kind))
                self.values[name] = aligned.transpose("run", *axes).values.reshape(shape)
            else:
                self.values[name] = np.broadcast_to(np.array(fill_value(kind), kind), shape)

    @property
    def has_account(self) -> bool:
        """Whether the last night recorded more than its fits. Those of release 0.1.0 did not."""
        return bool(np.isfinite(self.last_night["night_budget"]))

    def last_record(self, curve: int) -> dict[str, Any]:
        """What the last night recorded of a curve, with None for NaN, and its `has_account`."""
        record = {name: none_if_nan(values.item(-1, curve)) for name, values in self.values.items()}
        record["has_account"] = self.has_account
        if not self.has_account and len(self.times) > 1:
            record["verdict_before"] = self.values["verdict"].item(-2, curve)
        return record


def history_of(tree: xr.DataTree, name: str, exponents: xr.Dataset) -> History | None:
    """None for an experiment that has had no night on the axes that it has now."""
    if "history" not in tree.children or name not in tree.children["history"].children:
        return None
    stored = tree.children["history"].children[name].to_dataset()
    if set(stored["verdict"].dims) != {"run", *exponents["verdict"].dims}:
        return None
    # In a copy of a store, a night that ended during the copying may be blank.
    stored = stored.isel(run=stored["time"].values > np.datetime64(0, "s"))
    return History(stored, exponents) if stored.sizes["run"] else None
