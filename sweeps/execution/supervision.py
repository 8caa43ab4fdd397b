"""What a Dask worker does with a batch: hand it to a runner, and outlive whatever happens."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import psutil
from dask.utils import format_bytes

from sweeps.errors import InputError
from sweeps.execution.batch import Batch, Records
from sweeps.execution.computing import compute
from sweeps.execution.runner import Runner, RunnerDiedError, Runners
from sweeps.usercode.bundle import Bundle
from sweeps.usercode.reads import Read

if TYPE_CHECKING:
    from sweeps.studies.study import Study

LONGEST_TICK = 1.0
"""A runner is looked at more often than this, so a longer gap means that the run was suspended."""


@dataclass(frozen=True)
class Terms:
    """What all batches of one experiment share. It travels to each worker once."""

    runners: Runners
    bundle: Bundle
    time_limit: float | None = None
    memory_limit: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    """The driver's, for workers on other machines to match."""
    experiment: str = ""

    @classmethod
    def of(cls, study: Study, runners: Runners) -> Terms:
        """For runners on this machine."""
        table = study.table
        memory = table.memory_limit and int(table.memory_limit)
        return cls(runners, study.bundle, table.time_limit, memory)


@dataclass
class Reply:
    """The records of a batch's first `count` cells. The budget did not reach the rest."""

    parts: list[Records] = field(default_factory=list)
    seconds: float = 0
    peak_memory: int = 0
    reads: set[Read] = field(default_factory=set)
    key: str = ""
    """Of the Dask task."""

    @property
    def count(self) -> int:
        return sum(part.count for part in self.parts)


class _OverdueError(RunnerDiedError):
    """Trying again would only take as long."""


def check_versions(machine: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    """Refuse a machine whose results could differ from ours."""
    for name in sorted(ours.keys() & theirs.keys()):
        if theirs[name] != ours[name]:
            raise InputError(
                f"{machine} has {name} {theirs[name]}, but this machine has {ours[name]}; "
                "install the same versions on both"
            )


def supervise(
    terms: Terms,
    batch: Batch,
    budget: float = math.inf,
    capacity: int | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Reply:
    """Compute a batch. A cell that ends its runner twice, or runs out of time, has failed."""
    reply, began = Reply(), time.perf_counter()
    stop, suspect = len(batch), None
    verdict: tuple[slice, str] | None = None
    while (start := reply.count) < stop:
        part = batch if stop - start == len(batch) else batch[start:stop]
        try:
            with terms.runners.lease(terms.bundle, terms.experiment) as runner:
                runner.progress[0] = -1
                watch = _Watch(terms, runner, capacity, cancelled)
                for records in runner.request(compute, (part, budget), watch):
                    reply.parts += [records] if records else []
                    reply.reads |= runner.reads
                    reply.peak_memory = max(reply.peak_memory, watch.weigh())
            break
        except RunnerDiedError as death:
            if cancelled():
                raise CancelledError from None
            culprit = min(max(start + runner.progress[0], reply.count), stop - 1)
            bounds = batch.bounds()
            stop, budget = min(stop, int(bounds[bounds > culprit][0])), math.inf
            if culprit == suspect or isinstance(death, _OverdueError):
                # The cells before it that were not reported yet are computed again.
                verdict = slice(culprit, int(bounds[bounds > culprit][0])), str(death)
                stop = culprit
            suspect = culprit
    if verdict and verdict[0].start == reply.count:
        reply.parts.append(Records.failure(batch[verdict[0]], verdict[1]))
    reply.seconds = time.perf_counter() - began
    return reply


class _Watch:
    """Holds a runner to the limits."""

    def __init__(
        self, terms: Terms, runner: Runner, capacity: int | None, cancelled: Callable[[], bool]
    ) -> None:
        from distributed.system import MEMORY_LIMIT

        self.terms, self.runner, self.cancelled = terms, runner, cancelled
        self.capacity = 0.9 * (capacity or MEMORY_LIMIT)
        self.cell, self.cell_seconds, self.peak = -1, 0.0, 0
        self.last_look = time.monotonic()

    def weigh(self) -> int:
        """Note the runner's memory, and return the most seen."""
        with contextlib.suppress(psutil.Error):
            self.runner.memory = psutil.Process(self.runner.process.pid).memory_info().rss
        self.peak = max(self.peak, self.runner.memory)
        return self.peak

    def __call__(self) -> None:
        terms, runner, now = self.terms, self.runner, time.monotonic()
        if self.cancelled():
            raise CancelledError
        tick, self.last_look = now - self.last_look, now
        self.cell_seconds += min(tick, LONGEST_TICK)
        if self.cell != (cell := runner.progress[0]):
            self.cell, self.cell_seconds = cell, 0.0
        if terms.time_limit and cell >= 0 and self.cell_seconds > terms.time_limit:
            raise _OverdueError(f"it passed the time limit of {terms.time_limit:g} s")
        self.weigh()
        if terms.memory_limit and runner.memory > terms.memory_limit:
            raise RunnerDiedError(
                f"it passed the memory limit of {format_bytes(terms.memory_limit)}"
            )
        # Neighbours share the machine, so it is the largest that must go.
        sizes = [other.memory for other in list(terms.runners.busy)]
        if sum(sizes) > self.capacity and runner.memory >= max(sizes):
            raise RunnerDiedError(
                f"it ran out of memory ({format_bytes(int(self.capacity))} in all)"
            )
