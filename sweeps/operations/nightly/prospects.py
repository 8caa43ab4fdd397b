"""One experiment's curves as a night sees them, read from its results and their exponents."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from sweeps.experiments.axes import SEED, Role
from sweeps.fitting.advice import MOST_SEEDS
from sweeps.fitting.variables import NEEDS, stored_name
from sweeps.fitting.window import FEWEST_SIZES
from sweeps.operations.nightly.costs import Footprint, Timing, largest_size_in_memory, most_telling
from sweeps.operations.nightly.curves import Curve
from sweeps.operations.nightly.entries import CurveEntries
from sweeps.operations.nightly.goals import (
    Fit,
    Goal,
    Window,
    further_goals,
    verdict_goals,
    width_goals,
)
from sweeps.operations.nightly.sizes import DEFAULT_REACH, SizeRange
from sweeps.spec.model import NightlyTable
from sweeps.studies.study import MOST_ENTRIES

_READ = (
    *("model", "low", "high", "misfit_share", "window_from", "window_to"),
    *("exponent", "prefactor", "floor", "fitted_sizes"),
    *("theory", "theorem", "verdict", "reason", "cause", "advice", *NEEDS),
)
_NEAR_FLOOR = 0.5
"""A curve whose error is within this share of its floor gains nothing from larger sizes."""
_SEEDS_IN_VAIN = 4
"""A curve gets no more seeds once so many in a row have given nothing."""
_ROOM_FOR_SIZES = 4
"""Seeds are capped so that the axis of sizes can still grow to so many times the spec's."""


class Prospects:
    """The curves of one experiment that have any result."""

    def __init__(
        self,
        entries: CurveEntries,
        exponents: xr.Dataset,
        table: NightlyTable,
        footprints: Sequence[Footprint] = (),
        memory: float = math.inf,
    ) -> None:
        """A cell may hold so many bytes of `memory`; `footprints` say what cells have held."""
        self.entries, self._table = entries, table
        self._memory = memory
        study, axes = entries.study, entries.results.axes
        dims = {dim: axes[dim] for dim in study.declaration.names(Role.CURVE, Role.MEASURE)}
        self._fits = {
            name: exponents[stored_name(name, dims)]
            .reindex(dims)
            .transpose(*dims)
            .values.reshape(len(entries.done), -1)
            for name in _READ
        }
        self._labels = axes[study.declaration.size]
        self._given_window = sorted(exponents.attrs.get("window", (0, math.inf)))
        listed = study.labels[study.declaration.size]
        reach = DEFAULT_REACH * float(max(listed)) if study.declaration.takes_any_size else 0
        is_width = exponents.attrs["against"].startswith("1/")
        may_be_width = not is_width and self._labels.max() < 1  # Which way it grows is unknown.
        self.size_range = SizeRange(
            0 if may_be_width else table.max_size or reach,
            is_whole=self._labels.dtype.kind == "i",
            is_width=is_width,
        )
        self.footprint = most_telling(footprints, self.size_range)
        curves, sizes, _, measures = entries.done.shape
        room = MOST_ENTRIES // (curves * measures * max(sizes, _ROOM_FOR_SIZES * len(listed)))
        self._most_seeds = min(MOST_SEEDS, room) if SEED.name in axes else 1
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            self._seconds = np.nanmedian(entries.seconds(), axis=2)

    def curves(self) -> list[Curve]:
        """Each curve that has a result, with all of its goals."""
        found = []
        for number in np.flatnonzero(self.entries.measurable.any(axis=(1, 2))).tolist():
            curve = self._curve(number)
            goals: list[Goal] = []
            larger = curve.larger_sizes(tuple(curve.filled))
            if larger and curve.seconds_at(larger[0]) > self._table.budget:
                larger = []
            for _, fit, window in self._measures(curve):
                goals += self._verdict_goals(curve, fit, window)
                goals += further_goals(fit, window, curve.seeds)
                may_grow = bool(larger) and self.size_range.size_of(larger[0]) <= window.end
                goals += width_goals(fit, window, self._table.width, may_grow=may_grow)
            found.append(replace(curve, goals=tuple(goals)))
        return found

    def open_verdicts(self) -> Iterator[tuple[int, Fit, Curve]]:
        """For each inconclusive verdict, its measure's place, its fit, and a curve with only the
        goal of settling it, or with none if computing cannot."""
        is_open = (self._fits["verdict"] == "inconclusive") & np.isfinite(self._fits["theory"])
        for number in np.flatnonzero(is_open.any(axis=1) & self.entries.measurable.any((1, 2))):
            curve = self._curve(int(number))
            for measure, fit, window in self._measures(curve):
                if is_open[number, measure]:
                    goals = tuple(self._verdict_goals(curve, fit, window))
                    yield measure, fit, replace(curve, goals=goals)

    def _curve(self, number: int) -> Curve:
        entries, size_of = self.entries, self.size_range.size_of
        has_result = entries.measurable[number].any(axis=1)
        labels = self._labels[has_result].tolist()
        filled = dict(zip(labels, entries.seeds_tried[number, has_result].tolist(), strict=True))
        first, last = self._given_window
        fitted = {label: count for label, count in filled.items() if first <= label <= last}
        begun = entries.seeds_begun[number]
        has_run_out = not entries.done[number].any(axis=(0, 2))[begun][-_SEEDS_IN_VAIN:].any()
        sizes = np.array([size_of(label) for label in labels])
        order = np.argsort(sizes)
        seconds = np.nan_to_num(self._seconds[number, has_result])
        timing = Timing(sizes[order].tolist(), seconds[order].tolist())

        in_vain = self._labels[entries.tried[number].any(axis=(1, 2)) & ~has_result].tolist()
        limits = [np.fmin.reduce(self._fits["size_limit"][number], initial=math.inf)]
        # A size that gave nothing, as for lack of memory, ends the curve.
        limits += [0.999 * size for size in map(size_of, in_vain) if size > sizes.max()]
        limits.append(
            largest_size_in_memory(self.footprint, self.size_range, self._memory, timing.growth())
        )
        return Curve(
            number,
            filled=fitted or filled,
            seeds=int(begun.sum()),
            most_seeds=0 if has_run_out else self._most_seeds,
            size_range=self.size_range,
            barred=frozenset([*in_vain, *entries.withdrawn_sizes]),
            size_limit=min(limits),
            timing=timing,
            is_nested=entries.study.declaration.nested,
            goals=(),
            time_limit=entries.study.table.time_limit or math.inf,
        )

    def _measures(self, curve: Curve) -> Iterator[tuple[int, Fit, Window]]:
        size_of, measurable = self.size_range.size_of, self.entries.measurable[curve.number]
        largest = max(map(size_of, curve.filled))
        allowed = sorted(size_of(end) if end else size_of(1e-300) for end in self._given_window)
        for measure in np.flatnonzero(measurable.any(axis=0)).tolist():
            fit = {name: values[curve.number, measure] for name, values in self._fits.items()}
            ends = fit["window_from"], fit["window_to"]
            if fit["model"]:
                start, end = sorted(map(size_of, ends))
            else:
                start = allowed[0]
                end = max(map(size_of, self._labels[measurable[:, measure]].tolist()))
            # Labels merge into one point where the real size, such as `neurons`, stops growing.
            labels = sum(start <= size_of(label) <= end for label in curve.filled)
            is_saturated = bool(fit["model"]) and labels > 2 * fit["fitted_sizes"] + FEWEST_SIZES
            goes_on = end >= largest and not is_saturated and not _is_at_floor(fit, end)
            end = allowed[1] if goes_on else min(end, allowed[1])
            yield measure, fit, Window(start, end, float(np.nan_to_num(fit["misfit_share"])))

    def _verdict_goals(self, curve: Curve, fit: Fit, window: Window) -> Iterator[Goal]:
        needed_size = self.size_range.size_of(fit["needed_size"])
        is_allowed = needed_size <= min(curve.size_limit, self.size_range.max_size, window.end)
        return verdict_goals(fit, window, needed_size if is_allowed else math.nan)


def _is_at_floor(fit: Fit, size: float) -> bool:
    """Whether a curve has a floor, and at this size has all but reached it."""
    above = fit["prefactor"] * size ** -fit["exponent"]
    return not math.isnan(fit["floor"]) and not above > _NEAR_FLOOR * fit["floor"]
