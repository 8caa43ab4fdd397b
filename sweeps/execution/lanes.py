"""Who computes what next.

Each worker thread has a lane: a run of neighbouring tasks, so that what the cells of a curve
share is computed once. A lane that runs dry takes the far half of the longest other one.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sweeps.execution.batch import Batch, Indices
from sweeps.execution.supervision import Reply, Terms

BATCH_SECONDS = 1.0
FIRST_FAILURES = 6
"""Until a job has a success or so many failures, its tasks go one at a time."""
MOST_TASKS = 2**16


@dataclass(eq=False)
class Job:
    """The cells to compute for one experiment, and how far they have come."""

    terms: Terms
    work: Batch
    record: Callable[[Reply], None]
    proven: bool = False
    """Whether any cell of this experiment has ever succeeded."""
    failed_before: int = 0
    """How many of its entries earlier runs left failed."""
    computed: int = 0
    failures: int = 0
    """Of tasks, while nothing is proven."""
    traceback: str = ""
    finished: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self.bounds = self.work.bounds() if len(self.work) else np.zeros(1, np.intp)

    def cells(self, tasks: Indices) -> Batch:
        """The batch that holds these tasks."""
        sizes = self.bounds[tasks + 1] - self.bounds[tasks]
        offsets = np.repeat(self.bounds[tasks] - np.cumsum(sizes) + sizes, sizes)
        return self.work[offsets + np.arange(sizes.sum())]


class Span(NamedTuple):
    """Some tasks of one job."""

    job: Job
    tasks: Indices


@dataclass(eq=False)
class Lane:
    """One worker thread's share."""

    address: str | None
    spans: deque[Span] = field(default_factory=deque)
    size: int = 1
    """How many tasks are likely to fill a batch."""
    flying: int = 0

    def __len__(self) -> int:
        return sum(len(span.tasks) for span in self.spans)

    def pace(self, tasks: int, seconds: float) -> None:
        """Learn from a finished batch. One that proves too long hands its remainder back."""
        fitting = tasks * BATCH_SECONDS / max(seconds, 1e-6)
        self.size = int(max(1, min(fitting, 16 * self.size, MOST_TASKS)))


class Lanes:
    """All tasks that are not in flight."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        spans = (Span(job, np.arange(len(job.bounds) - 1)) for job in jobs if len(job.work))
        self.unclaimed = Lane(None, deque(spans))
        self.lanes: dict[tuple[str | None, int], Lane] = {}

    def __len__(self) -> int:
        return sum(map(len, self._all()))

    def staff(self, threads: dict[str, int]) -> None:
        """Follow the workers as they come and go. Without any, one batch waits to attract them."""
        slots: list[tuple[str | None, int]] = [(a, i) for a, n in threads.items() for i in range(n)]
        old = self.lanes
        self.lanes = {s: old.pop(s) if s in old else Lane(s[0]) for s in slots or [(None, 0)]}
        for lane in old.values():
            self.unclaimed.spans += lane.spans

    def take(self, lane: Lane) -> Span | None:
        """The next batch of a lane, never more than half of what it has, so others can share."""
        if not lane.spans:
            self._refill(lane)
        if not lane.spans:
            return None
        span = lane.spans.popleft()
        is_new = not span.job.proven and span.job.failures < FIRST_FAILURES
        count = 1 if is_new else min(lane.size, (len(span.tasks) + 1) // 2)
        self.give_back(lane, span._replace(tasks=span.tasks[count:]))
        return span._replace(tasks=span.tasks[:count])

    def give_back(self, lane: Lane, span: Span) -> None:
        """Put tasks at the front of a lane, if it still exists."""
        if len(span.tasks):
            (lane if lane in self.lanes.values() else self.unclaimed).spans.appendleft(span)

    def withdraw(self, job: Job) -> Indices:
        """Remove and return all of a job's tasks."""
        tasks = [span.tasks for lane in self._all() for span in lane.spans if span.job is job]
        for lane in self._all():
            lane.spans = deque(span for span in lane.spans if span.job is not job)
        return np.sort(np.concatenate([np.zeros(0, np.intp), *tasks]))

    def _all(self) -> list[Lane]:
        return [self.unclaimed, *self.lanes.values()]

    def _refill(self, lane: Lane) -> None:
        if self.unclaimed.spans:
            lane.spans.append(self.unclaimed.spans.popleft())
        elif (longest := max(self.lanes.values(), key=len)).spans:
            span = longest.spans.pop()
            half = len(span.tasks) // 2
            if half:
                longest.spans.append(span._replace(tasks=span.tasks[:half]))
            lane.spans.append(span._replace(tasks=span.tasks[half:]))
