"""What it would take to settle each verdict that a night leaves open."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import xarray as xr

from sweeps.experiments.axes import Role
from sweeps.operations.nightly.curves import Curve, Step
from sweeps.operations.nightly.goals import VERDICT, Fit
from sweeps.operations.nightly.prospects import Prospects


def outlook(prospects: Prospects, exponents: xr.Dataset, budget: float) -> dict[str, Any]:
    """The history's `to_settle` and `seconds_to_settle`, on the axes of the exponents."""
    study, axes = prospects.entries.study, prospects.entries.results.axes
    curves, _, _, measures = prospects.entries.done.shape
    texts, seconds = np.full((curves, measures), "", object), np.full((curves, measures), np.nan)
    for measure, fit, curve in prospects.open_verdicts():
        if prospects.entries.is_pending[curve.number]:
            continue  # The spec's own cells come first, and its verdict's advice says so.
        step, at = curve.step_to_settle(), (curve.number, measure)
        if step and step.gain >= VERDICT:
            seconds[at] = step.seconds
        texts[at] = _in_words(fit, curve, step, study.declaration.size, budget)
    dims = {dim: axes[dim] for dim in study.declaration.names(Role.CURVE, Role.MEASURE)}
    shape, fitted = [len(axis) for axis in dims.values()], exponents["verdict"]
    return {
        name: xr.DataArray(values.reshape(shape), dims, tuple(dims)).reindex_like(fitted).values
        for name, values in (("to_settle", texts), ("seconds_to_settle", seconds))
    }


def _in_words(fit: Fit, curve: Curve, step: Step | None, axis: str, budget: float) -> str:
    if step is None:
        return f"beyond the nights' limits: {fit['advice'] or fit['reason']}"
    size_of, parts = curve.size_range.size_of, []
    if step.seeds > curve.seeds:
        parts.append(f"{step.seeds:,} seeds")
    largest, last = max(step.labels, key=size_of), max(curve.filled, key=size_of)
    if largest != last:
        parts.append(f"{axis} {'down' if curve.size_range.is_width else 'up'} to {largest:.12g}")
    if between := sum(size_of(x) < size_of(last) for x in set(step.labels) - set(curve.filled)):
        parts.append(f"{between} more {'value' if between == 1 else 'values'} of {axis} in between")
    text = " and ".join(parts)
    if step.gain < VERDICT:
        text = f"more than the nights' limits allow, which is {text}"
    if step.longest_cell > budget:
        text += f"; one cell would take {math.ceil(step.longest_cell):,} s, past the budget"
    return text
