"""An experiment's entries curve by curve, and those that a night's steps need."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storage.groups import Axes
from sweeps.experiments.axes import SEED
from sweeps.operations.nightly.curves import Curve, Step
from sweeps.operations.nightly.rounds import Choice
from sweeps.results import Mask, Results
from sweeps.scope import Withdrawn
from sweeps.studies.study import MOST_ENTRIES, Study

Flags = NDArray[np.bool_]


class CurveEntries:
    """The fitted entries as they stand now, in arrays (curves, sizes, seeds, measures)."""

    def __init__(self, study: Study, results: Results, withdrawn: Withdrawn) -> None:
        self.study, self.results, self._withdrawn = study, results, withdrawn
        self._sizes = results.axes[study.declaration.size]
        self._seeds = results.axes.get(SEED.name, np.zeros(1, np.int64))
        self.withdrawn_sizes = [float(x) for x in withdrawn.get(study.declaration.size, [])]
        fitted = results.without(withdrawn)
        self.done = self._by_curve(results.done() & fitted)
        self.tried = self._by_curve(~results.untried() & fitted)
        self.measurable: Flags = np.asarray(self.done.any(axis=2))
        """(curves, sizes, measures): where some seed gave a result."""
        requested = self._by_curve(~results.unrequested() & fitted)
        self.seeds_begun: Flags = np.asarray(requested.any(axis=(1, 3)))
        """(curves, seeds)."""
        self.is_pending: Flags = np.asarray(self._by_curve(results.pending()).any(axis=(1, 2, 3)))
        """(curves,)."""
        is_new = ~self.tried.any(axis=2) & self.measurable.any(axis=1, keepdims=True)
        self._wanted = self.measurable | is_new
        self.seeds_tried = (self.tried | ~self._wanted[:, :, None]).all(axis=3).sum(axis=2)
        """(curves, sizes): how many seeds were tried in every measure that may give a result."""

    def seconds(self) -> NDArray[np.float64]:
        """(curves, sizes, seeds): NaN for a cell that has no result."""
        seconds = self.results.seconds.reshape(self.done.shape[:3])
        return np.where(self.done.any(axis=3), seconds, np.nan)

    def lacking(self, curve: Curve, step: Step) -> Iterator[tuple[NDArray[np.intp], float]]:
        """Seed by seed, the numbers of the entries that a step lacks, and their cost in seconds.

        The axes must have its labels. New seeds are the smallest that the curve has not used.
        """
        begun = self.seeds_begun[curve.number]
        unused = ~begun & ~np.isin(self._seeds, self._withdrawn.get(SEED.name, []))
        seeds = [*np.flatnonzero(begun), *np.flatnonzero(unused)][: step.seeds]
        sizes = np.searchsorted(self._sizes, step.labels)
        costs = np.array([curve.seconds_at(label) for label in step.labels])
        wanted = self._wanted[curve.number, sizes]
        for seed in seeds:
            at, measures = np.nonzero(wanted & ~self.tried[curve.number, sizes, seed])
            if len(at):
                places = curve.number, sizes[at], seed, measures
                cells = costs[np.unique(at)]
                seconds = cells.max() if curve.is_nested else cells.sum()
                yield np.asarray(np.ravel_multi_index(places, self.done.shape)), float(seconds)

    def _by_curve(self, entries: Mask) -> Flags:
        return entries.reshape(-1, len(self._sizes), len(self._seeds), entries.shape[1])


def labels_for(
    study: Study, results: Results, withdrawn: Withdrawn, choices: Sequence[Choice]
) -> dict[str, NDArray[Any]]:
    """The sizes and the seeds that the axes must have for some steps."""
    size, steps = study.declaration.size, [choice.step for choice in choices]
    sizes = np.unique([label for step in steps for label in step.labels])
    labels = {size: sizes.astype(results.axes[size].dtype)}
    if SEED.name in results.axes:
        barred, count = withdrawn.get(SEED.name, []), max(step.seeds for step in steps)
        seeds = np.arange(count + len(barred))
        labels[SEED.name] = seeds[~np.isin(seeds, barred)][:count]
    return labels


def has_room(results: Results, labels: Axes) -> bool:
    """Whether the stored axes may gain these labels."""
    lengths = (len(np.union1d(axis, labels.get(dim, axis))) for dim, axis in results.axes.items())
    return math.prod(lengths) <= MOST_ENTRIES


def entries_for(
    study: Study, results: Results, withdrawn: Withdrawn, choices: Sequence[Choice]
) -> Mask:
    """The entries that some steps lack, for as many seeds as each one's allowance pays for."""
    entries = CurveEntries(study, results, withdrawn)
    mask = np.zeros(entries.done.size, bool)
    for curve, step, allowance in choices:
        for numbers, seconds in entries.lacking(curve, step):
            mask[numbers] = True
            if (allowance := allowance - seconds) < seconds:
                break
    return mask.reshape(len(results.seconds), -1)
