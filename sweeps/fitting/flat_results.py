"""A results group, seen as a flat list of curves."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array, Indices
from storage.status import Status
from sweeps.fitting.widths import is_width

if TYPE_CHECKING:
    import xarray as xr


def flatten(
    variable: xr.Variable, outer: Mapping[Any, int], inner: Mapping[Any, int]
) -> NDArray[Any]:
    """Broadcast a variable over both sets of dimensions, and merge the outer ones into one."""
    full = variable.set_dims({**outer, **inner})  # type: ignore[no-untyped-call]
    return np.asarray(full.values).reshape(math.prod(outer.values()), *inner.values())


@dataclass(frozen=True)
class FlatResults:
    """A results group, with all the axes that tell its curves apart merged into one.

    Curves come in the order of `error`'s dimensions. In shapes, k counts the labels of the size
    axis.
    """

    results: xr.Dataset
    only: Indices | None = None
    """The numbers of the curves to see, if not all."""

    @property
    def size(self) -> str:
        """The name of the size axis."""
        return str(self.results.attrs["size"])

    @property
    def is_network(self) -> bool:
        """Whether the errors are those of kernel networks, rather than of a custom cell."""
        return bool(self.results.attrs.get("method"))

    @cached_property
    def shape(self) -> dict[Hashable, int]:
        """The dimensions that tell curves apart."""
        sizes = self.results["error"].sizes
        return {name: count for name, count in sizes.items() if name not in (self.size, "seed")}

    @cached_property
    def labels(self) -> Array:
        """(k,): the size axis."""
        return np.asarray(self.results[self.size].values, dtype=float)

    @property
    def curves(self) -> Indices:
        """(curves,): the number of each among all of the group's."""
        return np.arange(math.prod(self.shape.values())) if self.only is None else self.only

    def per_curve(self, variable: xr.Variable, **inner: int) -> NDArray[Any]:
        """Broadcast a variable to (curves, *inner)."""
        if self.only is None or len(self.only) == math.prod(self.shape.values()):
            return flatten(variable, self.shape, inner)
        full = variable.set_dims({**self.shape, **inner})  # type: ignore[no-untyped-call]
        return np.asarray(full.values[np.unravel_index(self.only, tuple(self.shape.values()))])

    def is_requested(self) -> NDArray[np.bool_]:
        """(curves,): whether any of its entries is."""
        return np.asarray((self.entries("status") != Status.UNREQUESTED.value).any(axis=(1, 2)))

    def entries(self, name: str) -> NDArray[Any]:
        """A variable of the results as (curves, k, seeds)."""
        inner = {self.size: len(self.labels), "seed": self.results.sizes.get("seed", 1)}
        return self.per_curve(self.results[name].variable, **inner)

    @cached_property
    def status(self) -> dict[Status, NDArray[np.bool_]]:
        """For each status, which entries (curves, k, seeds) have it."""
        status = self.entries("status")
        return {flag: status == flag.value for flag in Status}

    @cached_property
    def errors(self) -> Array:
        """(curves, k, seeds): NaN unless the entry is done, has a logarithm, and has a size."""
        errors = self.entries("error")
        usable = self.status[Status.DONE] & (errors > 0) & np.isfinite(errors) & ~self.lacks_neurons
        return np.where(usable, errors, np.nan)

    @cached_property
    def lacks_neurons(self) -> NDArray[np.bool_]:
        """(curves, k, seeds): done entries without `neurons`, in a custom curve that has some."""
        done = self.status[Status.DONE]
        if self.is_network or "neurons" not in self.results.data_vars:
            return np.zeros_like(done)
        counted = done & (self.entries("neurons") > 0)
        return np.asarray(done & ~counted & counted.any(axis=(1, 2), keepdims=True))

    @cached_property
    def measured(self) -> NDArray[np.bool_]:
        """(curves, k): the sizes at which some seed has an error."""
        return np.asarray(np.isfinite(self.errors).any(axis=2))

    @cached_property
    def size_is_width(self) -> bool:
        """Whether the size axis is a mesh width, so that errors are fitted against 1 over it."""
        if "neurons" in self.results.data_vars or not (self.labels % 1).any():
            return False
        return is_width((self.labels, errors) for errors in self.errors[self.measured.any(axis=1)])

    @property
    def against(self) -> str:
        """What errors are fitted against: the real neurons, the size axis, or 1 over a width."""
        if "neurons" in self.results.data_vars:
            return "neurons"
        return f"1/{self.size}" if self.size_is_width else self.size

    @cached_property
    def sizes(self) -> Array:
        """(curves, k): the values of `against`."""
        labels = np.broadcast_to(self.labels, self.errors.shape[:2])
        if "neurons" not in self.results.data_vars:
            return 1 / labels if self.size_is_width else labels
        neurons = self.mean("neurons")
        return np.where(np.isnan(neurons), labels, neurons)

    def mean(self, name: str) -> Array:
        """(curves, k): a variable's geometric mean over the seeds that have an error."""
        values = self.entries(name)[self.measured].astype(float)
        known = np.isfinite(self.errors[self.measured]) & (values > 0)
        # Taken about the greatest value, so that equal values give exactly that value.
        top = np.where(known, values, 0).max(axis=1, initial=0)
        mean = np.full(self.measured.shape, np.nan)
        with np.errstate(invalid="ignore", divide="ignore"):
            logs = np.where(known, np.log(values / top[:, None]), 0)
            mean[self.measured] = top * np.exp(logs.sum(axis=1) / known.sum(axis=1))
        return mean

    def aligned(self, dataset: xr.Dataset) -> xr.Dataset:
        """A dataset over (some of) the curves' dimensions, in this order of labels."""
        shared = [name for name in self.shape if name in dataset.dims]
        return dataset.reindex({name: self.results[name].values for name in shared})

    def has_bandwidth(self) -> NDArray[np.bool_]:
        """(curves,): whether the networks discretise a low-pass approximation σ_N f."""
        if "bandwidth" not in self.results.data_vars:
            return np.zeros(len(self.errors), dtype=bool)
        return np.asarray(np.isfinite(self.entries("bandwidth")).any(axis=(1, 2)))

    def is_plain_l2(self) -> NDArray[np.bool_]:
        """(curves,): whether the error is in L², with no derivative, as expected curves are."""
        plain = np.ones(len(self.errors), dtype=bool)
        for name, value in (("p", 2), ("a", 0)):
            if name in self.shape:
                plain &= self.per_curve(self.results[name].variable) == value
        return plain
