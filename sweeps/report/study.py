"""Everything that the figures show, read once from a store."""

import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from eignet.arrays import Array
from sweeps.fitting.layout import Layout
from sweeps.report.records import Row, experiments, rows

METHOD_KEYS = ("method", "dyadic", "dictionary", "centers")
"""Experiments whose definitions agree but for these approximate the same target."""

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Curve:
    """A row with its data, at the k sizes that have an error."""

    row: Row
    size_name: str
    target: str
    """Equal for experiments that differ only in their method."""
    method: str
    kappa: float
    sizes: Array
    """(k,): what was fitted against."""
    errors: Array
    """(k, seeds)."""
    mean: Array
    """(k,): the geometric mean over seeds."""
    fitted: NDArray[np.bool_]
    """(k,): whether a size lies in the window."""
    seconds: Array
    expected: Array
    """(k,): the exact expected error, or NaN."""

    def law(self, sizes: Array) -> Array:
        """The fitted law at these sizes."""
        fit = self.row.fit
        if fit["exponent"] is None:
            decay = np.exp(-fit["exponential_rate"] * sizes)
        else:
            decay = sizes ** -fit["exponent"]
        law: Array = fit["prefactor"] * decay * np.log(sizes) ** self.kappa
        if fit["floor"] is None:
            return law
        parts = [law, np.full_like(law, fit["floor"])]
        return np.asarray(np.linalg.norm(parts, fit["floor_power"], axis=0))


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Items by key, in order of first appearance."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def read_curves(tree: xr.DataTree) -> list[Curve]:
    """Every requested curve of a tree whose exponents are current."""
    return [
        curve
        for name, results, exponents in experiments(tree)
        for curve in _curves(name, results, exponents, tree["exponents"][name].get("expected"))
    ]


def _curves(name: str, results: xr.Dataset, exponents: xr.Dataset, node: Any) -> Iterable[Curve]:
    layout = Layout(results)
    definition = json.loads(results.attrs["definition"])
    shared = {key: value for key, value in definition.items() if key not in METHOD_KEYS}
    target = json.dumps(shared if results.attrs["method"] else name, sort_keys=True)
    mean = layout.mean("error")
    # The median, since a worker's first cell also pays for what the others share.
    times = layout.entries("seconds")
    times = np.ma.array(times, mask=np.isnan(layout.errors) | ~(times > 0))
    seconds = np.ma.median(times, axis=2).filled(np.nan)  # type: ignore[no-untyped-call]
    expected = np.full_like(mean, np.nan)
    if isinstance(node, xr.DataTree):
        expected = layout.expected(node.to_dataset()).at(layout.labels)
        expected[~layout.is_plain_l2()] = np.nan
    for row in rows(name, exponents):
        i, fit = row.index, row.fit
        has = np.flatnonzero(np.isfinite(mean[i]))
        has = has[np.argsort(layout.sizes[i, has], kind="stable")]
        labels = layout.labels[has]
        yield Curve(
            row=row,
            size_name=layout.against,
            target=target,
            method=results.attrs["method"],
            kappa=exponents.attrs["kappa"],
            sizes=layout.sizes[i, has],
            errors=layout.errors[i, has],
            mean=mean[i, has],
            fitted=(labels >= (fit["window_from"] or np.inf)) & (labels <= (fit["window_to"] or 0)),
            seconds=seconds[i, has],
            expected=expected[i, has],
        )
