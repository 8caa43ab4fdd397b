"""What a Dask worker does with a batch: hand it to a runner, and outlive whatever happens."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field

import psutil
from dask.utils import format_bytes

from sweeps.errors import RunnerDiedError
from sweeps.execution.batch import Batch
from sweeps.execution.computing import compute
from sweeps.isolation.runner import Runner, Runners
from sweeps.records import Records
from sweeps.usercode.bundle import Bundle
from sweeps.usercode.reads import Read

LONGEST_TICK = 1.0
"""A runner is looked at more often than this, so a longer gap means that the run was suspended."""


@dataclass(frozen=True)
class Conditions:
    """Where and under what limits one experiment's cells run. It travels to each worker once."""

    experiment: str
    runners: Runners
    bundle: Bundle
    time_limit: float | None = None
    memory_limit: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    """The driver's, for workers on other machines to match."""


@dataclass
class Reply:
    """The records of a batch's cells from `start` to `end`."""

    parts: list[Records] = field(default_factory=list)
    start: int = 0
    seconds: float = 0
    lost_seconds: float = 0
    """Of those, the ones spent on cells whose runner died or was ended."""
    peak_memory: int = 0
    least_memory: float = math.inf
    reads: set[Read] = field(default_factory=set)

    @property
    def end(self) -> int:
        """The place in the batch of the first cell that is not covered."""
        return self.start + sum(part.count for part in self.parts)


class _OverdueError(RunnerDiedError):
    """A cell passed its time limit. Trying it again would only take as long."""


def supervise(
    conditions: Conditions,
    batch: Batch,
    budget: float = math.inf,
    *,
    is_unproven: bool = False,
    capacity: int | None = None,
    is_cancelled: Callable[[], bool] = lambda: False,
    meanwhile: Callable[[Reply], None] = lambda reply: None,
) -> Reply:
    """Compute a batch in a runner. See `compute` for `budget` and `is_unproven`.

    A cell that ends its runner twice, or runs out of time, has failed, and the reply ends with
    its chain. `capacity` is the worker's memory. `meanwhile` is often shown the reply so far.
    """
    reply, began = Reply(), time.perf_counter()
    stop, suspect = len(batch), None
    failure: tuple[slice, str] | None = None
    while (start := reply.end) < stop:
        watch: _Watch | None = None
        try:
            with conditions.runners.lease(conditions.bundle, conditions.experiment) as runner:
                runner.progress[0] = -1
                watch = _Watch(conditions, runner, capacity, is_cancelled, lambda: meanwhile(reply))
                arguments = batch[start:stop], budget, is_unproven and not start
                for records in runner.request(compute, arguments, watch.look):
                    reply.parts += [records] if records else []
                    reply.reads |= runner.reads
                    reply.peak_memory = max(reply.peak_memory, watch.weigh())
                    reply.least_memory = min(reply.least_memory, runner.memory)
                    meanwhile(reply)
            break
        except RunnerDiedError as death:
            if is_cancelled():
                raise CancelledError from None
            reply.lost_seconds += watch.cell_seconds if watch else 0
            culprit = min(max(start + runner.progress[0], reply.end), stop - 1)
            bounds = batch.bounds()
            end_of_chain = int(bounds[bounds > culprit][0])
            stop, budget = min(stop, end_of_chain), math.inf
            if culprit == suspect or isinstance(death, _OverdueError):
                # The cells before it that were not reported yet are computed again.
                failure, stop = (slice(culprit, end_of_chain), str(death)), culprit
            suspect = culprit
    if failure and failure[0].start == reply.end:
        reply.parts.append(batch[failure[0]].failure(failure[1]))
    reply.seconds = time.perf_counter() - began
    return reply


class _Watch:
    """Holds a runner to the limits."""

    def __init__(
        self,
        conditions: Conditions,
        runner: Runner,
        capacity: int | None,
        is_cancelled: Callable[[], bool],
        meanwhile: Callable[[], None],
    ) -> None:
        from distributed.system import MEMORY_LIMIT

        self.conditions, self.runner = conditions, runner
        self.is_cancelled, self.meanwhile = is_cancelled, meanwhile
        self.capacity = 0.9 * (capacity or MEMORY_LIMIT)
        self.cell, self.cell_seconds, self.peak = -1, 0.0, 0
        self.last_look = time.monotonic()

    def weigh(self) -> int:
        """Note the runner's memory, and return the most seen."""
        with contextlib.suppress(psutil.Error):
            self.runner.memory = psutil.Process(self.runner.process.pid).memory_info().rss
        self.peak = max(self.peak, self.runner.memory)
        return self.peak

    def look(self) -> None:
        """Raise if the runner must be ended."""
        self.meanwhile()
        conditions, runner, now = self.conditions, self.runner, time.monotonic()
        if self.is_cancelled():
            raise CancelledError
        tick, self.last_look = now - self.last_look, now
        self.cell_seconds += min(tick, LONGEST_TICK)
        if self.cell != (cell := runner.progress[0]):
            self.cell, self.cell_seconds = cell, 0.0
        if conditions.time_limit and cell >= 0 and self.cell_seconds > conditions.time_limit:
            raise _OverdueError(f"it passed the time limit of {conditions.time_limit:g} s")
        self.weigh()
        if conditions.memory_limit and runner.memory > conditions.memory_limit:
            raise RunnerDiedError(
                f"it passed the memory limit of {format_bytes(conditions.memory_limit)}"
            )
        # Neighbours share the machine, so it is the largest that must go.
        sizes = [other.memory for other in list(conditions.runners.busy)]
        if sum(sizes) > self.capacity and runner.memory >= max(sizes):
            raise RunnerDiedError(
                f"it ran out of memory ({format_bytes(int(self.capacity))} in all)"
            )
