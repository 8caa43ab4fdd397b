"""Choosing a few stored cells that stand for the whole grid."""

from __future__ import annotations

import itertools

import numpy as np
from numpy.typing import NDArray

from sweeps.results import Mask, Results

Indices = NDArray[np.intp]

MOST_LABELS = 64
"""Of one axis, that a sample must have. They are spread evenly, from the first to the last."""
MOST_CELLS = 256
BUDGET_SECONDS = 300.0
"""For the cells beyond those that a sample must have, by their stored times."""
MOST_CANDIDATES = 4096
"""Drawn at random, and as many again for each way to group the cells."""


def spread_sample(results: Results, kinds: list[Mask], size: str) -> Mask:
    """The entries of some cells, among several `kinds` of entry, such as done and inadmissible.

    However slow they are, it has every label of every axis, every kind under every measure, the
    first and the last cell, and the least and the largest size at both ends of each other axis.
    As far as the bounds allow, and up to half of all cells, it also has every curve and every
    pair of labels.
    """
    among = np.logical_or.reduce(kinds)
    # Not seeded, so that one edit after another is tried on other cells.
    cells = np.random.default_rng().permutation(np.flatnonzero(among.any(axis=1)))
    lengths = {dim: len(axis) for dim, axis in results.cell_axes.items()}
    at = dict(zip(lengths, np.unravel_index(cells, list(lengths.values())), strict=True))

    needed = [_thinned(places) for places in at.values()]
    has_error = kinds[0][cells].any(axis=1)
    needed += [np.where(has_error, groups, -1) for groups in needed]
    needed += [_one_group(column) for kind in kinds for column in kind[cells].T]
    needed += [_one_group(cells == end) for end in (cells.min(), cells.max())]
    for places in at.values() if has_error.any() else ():
        for end in (places[has_error].min(), places[has_error].max()):
            sizes = at[size][is_there := has_error & (places == end)]
            needed += [_one_group(is_there & (at[size] == x)) for x in (sizes.min(), sizes.max())]
    per_curve = np.prod(list(lengths.values())[list(lengths).index(size) :])
    wanted = [cells // per_curve]
    wanted += [at[one] * lengths[other] + at[other] for one, other in itertools.combinations(at, 2)]

    seconds = np.nan_to_num(results.seconds[cells])
    chosen = _cover(needed, [], seconds, len(cells), np.inf)
    most = min(MOST_CELLS, len(cells) // 2)
    chosen = _cover(wanted, chosen, seconds, most, BUDGET_SECONDS)
    entries = np.zeros_like(among)
    entries[cells[chosen]] = among[cells[chosen]]
    return np.asarray(entries)


def _one_group(members: NDArray[np.bool_]) -> Indices:
    return np.where(members, 0, -1).astype(np.int8)


def _thinned(places: Indices) -> Indices:
    present = np.unique(places)
    kept = present[np.linspace(0, len(present) - 1, MOST_LABELS).round().astype(int)]
    return np.where(np.isin(places, kept), places, -1)


def _cover(
    groupings: list[Indices],
    given: list[int],
    seconds: NDArray[np.float64],
    most: int,
    budget: float,
) -> list[int]:
    """Add to the `given` cells until each group has one. A grouping has -1 for a cell in none."""
    firsts = [np.unique(groups, return_index=True)[1][:MOST_CANDIDATES] for groups in groupings]
    drawn = np.arange(min(len(seconds), MOST_CANDIDATES))
    candidates = np.unique(np.concatenate([drawn, *firsts]))
    table = np.array([groups[candidates] for groups in groupings], np.intp)
    is_open, chosen = table >= 0, list(given)

    def close(cell: int) -> None:
        is_open[table == np.array([[groups[cell]] for groups in groupings])] = False

    for cell in chosen:
        close(cell)
    while len(chosen) < most:
        gains = is_open.sum(axis=0) * (seconds[candidates] <= budget)
        if not gains.any():
            break
        chosen.append(cell := int(candidates[gains.argmax()]))
        budget -= seconds[cell]
        close(cell)
    return chosen
