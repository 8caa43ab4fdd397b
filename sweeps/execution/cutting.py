"""Cutting cells into the batches that Dask schedules.

A curve's cells share work, which each runner that gets some of them must do again. So a batch
holds whole curves, unless that would leave workers idle.
"""

from __future__ import annotations

import itertools

import numpy as np

from sweeps.execution.batch import Batch, Indices

MOST_CELLS = 2**16
"""In one batch, unless one chain has more. This bounds the size of a message."""


def cut(work: Batch, fewest: int, most: int) -> list[Batch]:
    """A batch for each curve, the largest first.

    Curves are cut to reach about `fewest` batches, and joined to stay near `most`. Before a cell
    has been timed, its cost is taken to be in proportion to its size.
    """
    curves, sizes = work.curves_and_sizes()
    costs = work.axes[work.declaration.size].astype(np.float64)[sizes]
    before = np.concatenate([[0], np.cumsum(costs / costs.sum())])
    chains = work.bounds()
    bounds = np.concatenate([[0], np.flatnonzero(np.diff(curves)) + 1, [len(work)]])
    if len(bounds) - 1 > most:
        bounds = _nearest(bounds, before[bounds], np.linspace(0, 1, most + 1))
    elif len(bounds) - 1 < fewest:
        bounds = _nearest(chains, before[chains], np.linspace(0, 1, fewest + 1))
    inner = [
        chains[np.searchsorted(chains, np.arange(start, stop, MOST_CELLS))]
        for start, stop in itertools.pairwise(bounds)
        if stop - start > MOST_CELLS
    ]
    bounds = np.unique(np.concatenate([[0, len(work)], bounds, *inner]))
    # Rounded, so that equal batches keep the grid's order.
    order = np.argsort(-np.diff(before[bounds]).round(12), kind="stable")
    return [work[bounds[i] : bounds[i + 1]] for i in order]


def _nearest(bounds: Indices, positions: np.ndarray, wanted: np.ndarray) -> Indices:
    """Those of some bounds whose rising `positions` are nearest to the `wanted` ones."""
    return np.unique(
        bounds[np.interp(wanted, positions, np.arange(len(bounds))).round().astype(int)]
    )
