"""Which curves get more seeds, and how many."""

from __future__ import annotations

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from sweeps.experiments.axes import Role
from sweeps.fitting.advice import FEWEST_SEEDS, MOST_SEEDS
from sweeps.results import Mask, OpenResults, Results
from sweeps.scope import Withdrawn
from sweeps.studies.requests import axes_of
from sweeps.studies.study import MOST_ENTRIES, Study

MOSTLY = 0.5


def _by_curve(study: Study, results: Results, entries: Mask) -> NDArray[np.bool_]:
    """Some entries as (curves, sizes, seeds, measures)."""
    sizes, seeds = (len(results.axes[dim]) for dim in (study.declaration.size, "seed"))
    return entries.reshape(-1, sizes, seeds, entries.shape[1])


def _measurable(study: Study, results: Results, withdrawn: Withdrawn) -> NDArray[np.bool_]:
    """The (curves, sizes, 1, measures) for which some fitted seed gave a result."""
    done = _by_curve(study, results, results.done() & results.without(withdrawn))
    return np.asarray(done.any(axis=2, keepdims=True))


def _seeds_begun(study: Study, results: Results, withdrawn: Withdrawn) -> NDArray[np.bool_]:
    """The fitted (curves, seeds) that have been tried at any size."""
    tried = _by_curve(study, results, ~results.untried() & results.without(withdrawn))
    return np.asarray(tried.any(axis=(1, 3)))


def shortfall(
    study: Study, results: Results, withdrawn: Withdrawn, exponents: xr.Dataset, target: float
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """For each curve, its widest interval that seeds can narrow, and how many to add next.

    The width falls like seeds^(-1/2), but it is itself an estimate, so a step at most doubles.
    """
    measurable = _measurable(study, results, withdrawn)
    live = np.asarray(measurable.any(axis=(1, 2)))
    axes = {dim: results.axes[dim] for dim in study.declaration.names(Role.CURVE, Role.MEASURE)}
    low, high, misfit = (
        exponents[name].reindex(axes).transpose(*axes).values.reshape(live.shape)
        for name in ("low", "high", "misfit_share")
    )
    narrowable = live & np.isfinite(high - low) & ~(misfit > MOSTLY)
    width = np.where(narrowable, high - low, 0).max(axis=1)
    have = _seeds_begun(study, results, withdrawn).sum(axis=1)
    need = np.clip(np.ceil(have * (width / target) ** 2), have + 2, 2 * have + 2)
    few = live.any(axis=1) & (have < FEWEST_SEEDS)
    goal = np.where(few, FEWEST_SEEDS, np.where(width > target, need, have))
    most = min(MOST_SEEDS, MOST_ENTRIES // measurable.size)
    return np.where(few, np.inf, width), np.maximum(np.minimum(goal, most) - have, 0).astype(
        np.intp
    )


def request_seeds(
    study: Study, results: OpenResults, withdrawn: Withdrawn, more: NDArray[np.intp], *, retry: bool
) -> Mask:
    """Add each curve's smallest unused seeds, and finish those it has begun. None is withdrawn.

    With `retry`, that includes the failed entries of seeds which the spec does not list.
    Returns the entries to compute.
    """
    barred = withdrawn.get("seed", [])
    if more.any():
        have = _seeds_begun(study, results, withdrawn).sum(axis=1)
        count = (have + more)[more > 0].max()
        seeds = np.arange(count + len(barred))
        results.grow({"seed": seeds[~np.isin(seeds, barred)][:count]})
    begun = _seeds_begun(study, results, withdrawn)
    unused = ~begun & ~np.isin(results.axes["seed"], barred)
    chosen = begun | (unused & (np.cumsum(unused, axis=1) <= more[:, None]))
    lacking = results.untried()
    if retry:
        lacking |= results.failed() & ~results.on(axes_of(study))
    entries = _by_curve(study, results, lacking) & chosen[:, None, :, None]
    entries = (entries & _measurable(study, results, withdrawn)).reshape(lacking.shape)
    results.set_pending(entries, pending=True)
    return entries
