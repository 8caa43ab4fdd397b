"""Which curves get more seeds, and how many."""

from __future__ import annotations

import math

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from storage.groups import Group
from storage.status import Status
from sweeps.fitting.advice import FEWEST_SEEDS, MOST_SEEDS
from sweeps.studies.recording import asked
from sweeps.studies.requests import axes_of
from sweeps.studies.study import MOST_ENTRIES, Study

MOSTLY = 0.5

Mask = NDArray[np.bool_]


def status_by_curve(study: Study, group: Group) -> NDArray[np.uint8]:
    """The status as (curves, sizes, seeds, measures)."""
    sizes, seeds = (len(group.axes[dim]) for dim in (study.experiment.size, "seed"))
    measures = math.prod(len(group.axes[dim]) for dim in study.measure)
    return group.variables["status"].values.reshape(-1, sizes, seeds, measures)


def measurable(study: Study, group: Group) -> Mask:
    """The (curves, sizes, 1, measures) on the spec's grid for which some seed gave a result."""
    status = status_by_curve(study, group)
    on_grid = np.zeros(group.variables["status"].values.shape, bool)
    axes = axes_of(study) | {"seed": group.axes["seed"]}
    on_grid[group.index(axes, tuple(group.axes))] = True
    return np.asarray(
        (on_grid.reshape(status.shape) & (status == Status.DONE)).any(axis=2, keepdims=True)
    )


def seeds_begun(study: Study, group: Group) -> Mask:
    """The (curves, seeds) that have been tried at any size."""
    tried = np.isin(status_by_curve(study, group), [Status.DONE, Status.UNRESOLVED, Status.FAILED])
    return np.asarray(tried.any(axis=(1, 3)))


def shortfall(
    study: Study, group: Group, exponents: xr.Dataset, target: float
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """For each curve, its widest interval that seeds can narrow, and how many to add next.

    The width falls like seeds^(-1/2), but it is itself an estimate, so a step at most doubles.
    """
    live = np.asarray(measurable(study, group).any(axis=(1, 2)))
    low, high, misfit = (
        exponents[name].transpose(*study.curve, *study.measure).values.reshape(live.shape)
        for name in ("low", "high", "misfit_share")
    )
    narrowable = live & np.isfinite(high - low) & ~(misfit > MOSTLY)
    width = np.where(narrowable, high - low, 0).max(axis=1)
    have = seeds_begun(study, group).sum(axis=1)
    need = np.clip(np.ceil(have * (width / target) ** 2), have + 2, 2 * have + 2)
    few = live.any(axis=1) & (have < FEWEST_SEEDS)
    goal = np.where(few, FEWEST_SEEDS, np.where(width > target, need, have))
    most = min(MOST_SEEDS, MOST_ENTRIES // status_by_curve(study, group)[:, :, 0].size)
    return np.where(few, np.inf, width), np.maximum(np.minimum(goal, most) - have, 0).astype(
        np.intp
    )


def with_more_seeds(
    study: Study, group: Group, more: NDArray[np.intp], *, retry: bool
) -> tuple[Group, Mask]:
    """Add each curve's smallest unused seeds, and finish those it has begun.

    With `retry`, that includes the failed entries of seeds which the spec does not list.

    Returns the group with those entries pending, and which they are.
    """
    if more.any():
        count = (seeds_begun(study, group).sum(axis=1) + more)[more > 0].max()
        group = group.widened({"seed": np.arange(count)})
    begun = seeds_begun(study, group)
    chosen = begun | (np.cumsum(~begun, axis=1) <= more[:, None])
    status = status_by_curve(study, group)
    untried = np.isin(status, [Status.UNREQUESTED, Status.PENDING])
    if retry:
        untried |= (status == Status.FAILED) & ~asked(study, group).reshape(status.shape)
    entries = measurable(study, group) & chosen[:, None, :, None] & untried
    status[entries & (status != Status.FAILED)] = Status.PENDING
    return group, entries.reshape(group.variables["status"].values.shape)
