"""Which curves get more seeds, and how many."""

from __future__ import annotations

import math

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from storage.groups import Group
from storage.status import Status
from sweeps.fitting.advice import FEWEST_SEEDS, MOST_SEEDS
from sweeps.scope import Withdrawn, in_scope
from sweeps.studies.recording import asked
from sweeps.studies.study import MOST_ENTRIES, Study

MOSTLY = 0.5

Mask = NDArray[np.bool_]


def status_by_curve(study: Study, group: Group) -> NDArray[np.uint8]:
    """The status as (curves, sizes, seeds, measures)."""
    sizes, seeds = (len(group.axes[dim]) for dim in (study.experiment.size, "seed"))
    measures = math.prod(len(group.axes[dim]) for dim in study.measure)
    return group.variables["status"].values.reshape(-1, sizes, seeds, measures)


def fitted_status(study: Study, group: Group, withdrawn: Withdrawn) -> NDArray[np.uint8]:
    """The same, as if the entries with a withdrawn label had never been requested."""
    status = status_by_curve(study, group)
    return np.where(in_scope(group, withdrawn).reshape(status.shape), status, Status.UNREQUESTED)


def measurable(status: NDArray[np.uint8]) -> Mask:
    """The (curves, sizes, 1, measures) for which some seed gave a result."""
    return np.asarray((status == Status.DONE).any(axis=2, keepdims=True))


def seeds_begun(status: NDArray[np.uint8]) -> Mask:
    """The (curves, seeds) that have been tried at any size."""
    return np.asarray(~np.isin(status, [Status.UNREQUESTED, Status.PENDING]).all(axis=(1, 3)))


def shortfall(
    study: Study, group: Group, withdrawn: Withdrawn, exponents: xr.Dataset, target: float
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """For each curve, its widest interval that seeds can narrow, and how many to add next.

    The width falls like seeds^(-1/2), but it is itself an estimate, so a step at most doubles.
    """
    status = fitted_status(study, group, withdrawn)
    live = np.asarray(measurable(status).any(axis=(1, 2)))
    axes = {dim: group.axes[dim] for dim in (*study.curve, *study.measure)}
    low, high, misfit = (
        exponents[name].reindex(axes).transpose(*axes).values.reshape(live.shape)
        for name in ("low", "high", "misfit_share")
    )
    narrowable = live & np.isfinite(high - low) & ~(misfit > MOSTLY)
    width = np.where(narrowable, high - low, 0).max(axis=1)
    have = seeds_begun(status).sum(axis=1)
    need = np.clip(np.ceil(have * (width / target) ** 2), have + 2, 2 * have + 2)
    few = live.any(axis=1) & (have < FEWEST_SEEDS)
    goal = np.where(few, FEWEST_SEEDS, np.where(width > target, need, have))
    most = min(MOST_SEEDS, MOST_ENTRIES // status[:, :, 0].size)
    return np.where(few, np.inf, width), np.maximum(np.minimum(goal, most) - have, 0).astype(
        np.intp
    )


def with_more_seeds(
    study: Study, group: Group, withdrawn: Withdrawn, more: NDArray[np.intp], *, retry: bool
) -> tuple[Group, Mask]:
    """Add each curve's smallest unused seeds, and finish those it has begun. None is withdrawn.

    With `retry`, that includes the failed entries of seeds which the spec does not list.

    Returns the group with those entries pending, and which they are.
    """
    barred = withdrawn.get("seed", [])
    if more.any():
        have = seeds_begun(fitted_status(study, group, withdrawn)).sum(axis=1)
        count = (have + more)[more > 0].max()
        seeds = np.arange(count + len(barred))
        group = group.widened({"seed": seeds[~np.isin(seeds, barred)][:count]})
    fitted = fitted_status(study, group, withdrawn)
    begun = seeds_begun(fitted)
    unused = ~begun & ~np.isin(group.axes["seed"], barred)
    chosen = begun | (unused & (np.cumsum(unused, axis=1) <= more[:, None]))
    status = status_by_curve(study, group)
    untried = np.isin(status, [Status.UNREQUESTED, Status.PENDING])
    if retry:
        untried |= (status == Status.FAILED) & ~asked(study, group).reshape(status.shape)
    entries = measurable(fitted) & chosen[:, None, :, None] & untried
    status[entries & (status != Status.FAILED)] = Status.PENDING
    return group, entries.reshape(group.variables["status"].values.shape)
