"""Everything that the figures show, read once from a store."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from eignet.arrays import Array
from sweeps.fitting.flat_results import FlatResults
from sweeps.fitting.forecasts import read_expected
from sweeps.report.history import History, history_of
from sweeps.report.records import Row, experiments, listed, rows

DEFAULT_METHOD_OPTIONS = ("dyadic", "dictionary", "centers")
"""The method's keys of `definition`, in a store that lacks the attribute `method_options`."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A row with its data, at the k sizes that have an error."""

    row: Row
    size_name: str
    """What `sizes` are: neurons, the size axis, or 1 over it."""
    problem: str
    """Equal for experiments that differ only in their method and its options."""
    method: str
    method_axes: tuple[str, ...]
    """Those of the row's axes that belong to the method, and not to the problem."""
    kappa: float
    """The power of log size that the fit took out."""
    sizes: Array
    """(k,): what was fitted against."""
    errors: Array
    """(k, seeds)."""
    mean: Array
    """(k,): the geometric mean over seeds."""
    fitted: NDArray[np.bool_]
    """(k,): whether a size lies in the window."""
    seconds: Array
    """(k,): the median time of a cell."""
    expected: Array
    """(k,): the exact expected error, or NaN."""
    history: History | None
    """That of its experiment."""

    @property
    def method_labels(self) -> dict[str, Any]:
        """The curve's place on the method's own axes."""
        return {axis: label for axis, label in self.row.axes.items() if axis in self.method_axes}

    @property
    def problem_labels(self) -> dict[str, Any]:
        """The curve's place on the other axes."""
        axes = self.row.axes
        return {axis: label for axis, label in axes.items() if axis not in self.method_axes}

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


def read_curves(tree: xr.DataTree) -> list[Curve]:
    """Every requested curve of a tree whose exponents are current."""
    return [
        curve
        for name, results, exponents in experiments(tree)
        for curve in _curves(tree, name, results, exponents)
    ]


def _problem(name: str, results: xr.Dataset) -> str:
    """The definition without what belongs to the method. A custom cell is a problem of its own."""
    if not results.attrs["method"]:
        return json.dumps(name)
    of_method = {"method", *listed(results, "method_options", DEFAULT_METHOD_OPTIONS)}
    definition = json.loads(results.attrs["definition"])
    rest = {key: value for key, value in definition.items() if key not in of_method}
    return json.dumps(rest, sort_keys=True)


def _curves(
    tree: xr.DataTree, name: str, results: xr.Dataset, exponents: xr.Dataset
) -> Iterable[Curve]:
    members, history = rows(name, results, exponents), history_of(tree, name, exponents)
    flat = FlatResults(results, np.array([row.index for row in members], np.intp))
    expected_group = tree["exponents"][name].get("expected")
    problem, method_axes = _problem(name, results), listed(results, "method_axes")
    mean = flat.mean("error")
    # The median, since a worker's first cell also pays for what the others share.
    times = flat.entries("seconds")
    times = np.ma.array(times, mask=np.isnan(flat.errors) | ~(times > 0))
    seconds = np.ma.median(times, axis=2).filled(np.nan)  # type: ignore[no-untyped-call]
    expected = np.full_like(mean, np.nan)
    if isinstance(expected_group, xr.DataTree):
        expected = read_expected(flat, expected_group.to_dataset()).at(flat.labels)
        expected[~flat.is_plain_l2()] = np.nan
    for i, row in enumerate(members):
        fit = row.fit
        measured = np.flatnonzero(np.isfinite(mean[i]))
        measured = measured[np.argsort(flat.sizes[i, measured], kind="stable")]
        labels = flat.labels[measured]
        yield Curve(
            row=row,
            size_name=flat.against,
            problem=problem,
            method=results.attrs["method"],
            method_axes=method_axes,
            kappa=exponents.attrs["kappa"],
            sizes=flat.sizes[i, measured],
            errors=flat.errors[i, measured],
            mean=mean[i, measured],
            fitted=(labels >= (fit["window_from"] or np.inf)) & (labels <= (fit["window_to"] or 0)),
            seconds=seconds[i, measured],
            expected=expected[i, measured],
            history=history,
        )
