"""What a curve's cells would cost at any size, judged from those that were computed."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

from sweeps.operations.nightly.sizes import SizeRange

RELIABLE_SECONDS = 0.01
"""Shorter times say nothing about how the cost grows."""
STEEPEST_GROWTH = 6.0


class Timing:
    """The seconds of one curve's cells, as a function of their size."""

    def __init__(self, sizes: Sequence[float], seconds: Sequence[float]) -> None:
        """From the typical `seconds` at some rising `sizes`."""
        self._logs = [math.log(size) for size in sizes]
        # A runner's first cell also pays for the start, so no size is taken to cost more than a
        # larger one.
        self._seconds = [max(min(seconds[at:]), 1e-9) for at in range(len(seconds))]

    def __call__(self, size: float) -> float:
        logs, seconds, x = self._logs, self._seconds, math.log(size)
        above = bisect.bisect_left(logs, x)
        if above == 0:
            return seconds[0]
        if above == len(logs):
            return seconds[-1] * math.exp(self.growth() * (x - logs[-1]))
        return seconds[above - 1] * math.exp(self._slope(above) * (x - logs[above - 1]))

    def growth(self) -> float:
        """The power of the size by which the cost is taken to grow past the largest one."""
        if len(self._logs) < 2 or self._seconds[-1] < RELIABLE_SECONDS:
            return 1.0
        return min(max(self._slope(len(self._logs) - 1), 1.0), STEEPEST_GROWTH)

    def _slope(self, to: int) -> float:
        rise = math.log(self._seconds[to] / self._seconds[to - 1])
        return rise / (self._logs[to] - self._logs[to - 1])


class Footprint(NamedTuple):
    """The most and the least bytes that runners held in a job, and the job's extreme sizes."""

    labels: tuple[float, float]
    peak: float
    least: float


def most_telling(footprints: Sequence[Footprint], size_range: SizeRange) -> Footprint | None:
    """The latest of those with the largest size, with the least that any runner held."""
    if not footprints:
        return None
    largest = max(reversed(footprints), key=lambda one: max(map(size_range.size_of, one.labels)))
    return largest._replace(least=min(one.least for one in footprints))


def largest_size_in_memory(
    footprint: Footprint | None, size_range: SizeRange, memory: float, growth: float
) -> float:
    """Where a cell should reach so many bytes, if what it needs grows by this power of its size."""
    if not footprint or footprint.peak <= footprint.least:
        return math.inf
    room = max(memory - footprint.least, 0) / (footprint.peak - footprint.least)
    return float(max(map(size_range.size_of, footprint.labels)) * room ** (1 / growth))
