"""Timing a few cells, to estimate the cost of all.

A *ladder* climbs one curve's sizes until cells get slow. Each rung is timed twice, because
the first seed also pays for whatever later seeds share.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sweeps.execution.job import batch_of, conditions_of
from sweeps.execution.supervision import Conditions, supervise
from sweeps.isolation.runner import Runners
from sweeps.results import Mask, Results
from sweeps.studies.study import Study

Array = NDArray[np.float64]

SLOW_SECONDS = 0.25
RUNG_FACTOR = 4
MOST_LADDERS = 24


@dataclass(frozen=True)
class Estimate:
    """Of the cells that are left to do."""

    seconds: float = 0
    """On one worker."""
    memory: float = 0
    """Bytes, for one worker at the largest size."""
    caveat: str = ""


class Rung(NamedTuple):
    """The seconds of one size's first cell and of a later one, and the peak of memory."""

    size: float
    first: float
    later: float
    memory: float


def extrapolate(sizes: Array, costs: Array, wanted: Array) -> Array:
    """Interpolate; past the last size, grow like the last step, by a power from 1 to 3."""
    found = np.exp(np.interp(np.log(wanted), np.log(sizes), np.log(costs)))
    if len(sizes) == 1:
        return np.asarray(found * np.maximum(wanted / sizes[0], 1))
    (low, top), (before, last) = sizes[-2:], costs[-2:]
    power = np.clip(math.log(last / before) / math.log(top / low), 1, 3)
    steps = np.maximum((wanted / top) ** power - 1, 0) / (1 - (low / top) ** power)
    return np.asarray(found + max(last - before, 0) * steps)


class Pilot:
    """The ladders of one experiment."""

    def __init__(
        self, study: Study, results: Results, entries: Mask, conditions: Conditions
    ) -> None:
        self.conditions, self.work = conditions, batch_of(study, results, entries)
        self.sizes = results.axes[study.declaration.size].astype(np.float64)
        axes = {name: labels.tolist() for name, labels in results.axes.items()}
        self._size_of_most_memory = study.experiment.size_of_most_memory(axes)
        # A chain costs what its largest size does.
        ends = self.work.bounds()[1:] - 1 if len(self.work) else np.zeros(0, np.intp)
        self.curve, self.size = self.work.curves_and_sizes()
        self.chains = np.zeros((self.curve.max(initial=0) + 1, len(self.sizes)))
        np.add.at(self.chains, (self.curve[ends], self.size[ends]), 1)
        self.untried = np.random.default_rng(0).permutation(np.unique(self.curve)).tolist()
        self.ladders: dict[int, list[Rung]] = {}
        self.begun, self.caveat = 0, ""

    def climb(self, curve: int, deadline: float) -> None:
        """Time one curve."""
        mine = np.flatnonzero(self.curve == curve)
        sizes = np.unique(self.size[mine]).tolist()
        rungs: list[Rung] = []
        slow = SLOW_SECONDS * (1 if self.ladders else RUNG_FACTOR)  # The first goes a rung higher.
        for size in sizes:
            if rungs and size != sizes[-1] and self.sizes[size] < RUNG_FACTOR * rungs[-1].size:
                continue
            cells = mine[self.size[mine] == size]
            if not (rung := self._time(float(self.sizes[size]), cells[[0, -1]])):
                break
            rungs.append(rung)
            if len(rungs) > 1 and (rung.later > slow or time.monotonic() > deadline):
                break
        if rungs:
            self.ladders[curve] = rungs

    def warm_up(self, curve: int) -> None:
        """Pay for imports and compilation, which a run does only once."""
        supervise(self.conditions, self.work[np.flatnonzero(self.curve == curve)[:1]])

    def estimate(self) -> Estimate:
        """Curves that were not timed are taken to be like the mean of those that were."""
        if not (ladders := dict(self.ladders)):
            return Estimate(math.nan, math.nan, self.caveat) if len(self.work) else Estimate()
        costs = np.zeros((3, *self.chains.shape))
        for curve, rungs in ladders.items():
            size, first, later, _ = np.array(rungs).T
            each = extrapolate(size, later, self.sizes)
            extra = np.maximum(first - later, 1e-9)
            costs[0, curve] = each
            if len(size) > 1:  # The lowest rung pays for the whole curve, the others for a size.
                costs[1, curve] = np.interp(self.sizes, size[1:], extra[1:])
                costs[1, curve] *= np.maximum(each / later[-1], 1) ** 0.5
            costs[2, curve] = extra[0]
        others = np.setdiff1d(np.arange(len(self.chains)), list(ladders))
        costs[:, others] = costs[:, list(ladders)].mean(axis=1, keepdims=True)
        seconds = (self.chains * costs[0] + (self.chains > 0) * costs[1]).sum()
        seconds += costs[2, self.chains.any(axis=1), 0].sum()
        return Estimate(float(seconds), self._memory(ladders.values()), self.caveat)

    def _memory(self, ladders: Iterable[list[Rung]]) -> float:
        """Linear from the highest ladder: on low rungs, filling caches would pass for growth."""
        *lower, top = max(ladders, key=lambda rungs: (rungs[-1].size, rungs[-1].memory))
        growth = (top.memory - lower[-1].memory) / (top.size - lower[-1].size) if lower else 0
        largest = min(self.sizes[self.chains.any(axis=0)][-1], self._size_of_most_memory)
        return float(top.memory + max(growth, 0) * max(largest - top.size, 0))

    def _time(self, size: float, cells: NDArray[np.intp]) -> Rung | None:
        batch = replace(self.work[cells], opens=np.ones(len(cells), bool))
        reply = supervise(self.conditions, batch)
        for part in reply.parts:
            for reason in part.failed.values():
                self.caveat = f"a pilot cell failed: {reason}"
                return None
        rows = np.concatenate([part.seconds for part in reply.parts])
        first, later = np.maximum(rows[:, 1], 1e-7)
        return Rung(size, first, min(first, later), reply.peak_memory)


def estimate(
    pieces: Sequence[tuple[Study, Results, Mask]],
    runners: Runners,
    seconds: float,
    threads: int,
) -> list[Estimate]:
    """Give each experiment a ladder, then spend the time left on those that cost the most."""
    pilots = []
    for study, results, entries in pieces:
        conditions = conditions_of(study, runners)
        limit = min(conditions.time_limit or math.inf, max(seconds, 1))
        pilots.append(Pilot(study, results, entries, replace(conditions, time_limit=limit)))
    deadline, turn = time.monotonic() + seconds, threading.Lock()

    def urgency(pilot: Pilot) -> float:
        return np.nan_to_num(pilot.estimate().seconds) / pilot.begun if pilot.begun else math.inf

    def work() -> None:
        while True:
            with turn:
                late = time.monotonic() > deadline
                wanting = [
                    one
                    for one in pilots
                    if one.untried and one.begun < (1 if late else MOST_LADDERS)
                ]
                if not wanting:
                    return
                pilot = max(wanting, key=urgency)
                spare, curve = pilot.untried[0], pilot.untried.pop()
                pilot.begun += 1
            if (key := (pilot, threading.get_ident())) not in warmed:
                warmed.add(key)
                pilot.warm_up(spare)
            pilot.climb(curve, deadline)

    warmed: set[tuple[Pilot, int]] = set()
    if seconds:
        pool = ThreadPoolExecutor(threads)
        futures = [pool.submit(work) for _ in range(threads)]
        pool.shutdown(wait=False)  # So that Ctrl-C does not wait for the pilot.
        for future in futures:
            future.result()
    return [pilot.estimate() for pilot in pilots]
