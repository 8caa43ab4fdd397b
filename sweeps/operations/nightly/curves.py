"""A curve as a night sees it: its cells so far, its goals, and the steps that it could take."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sweeps.fitting.advice import FEWEST_SEEDS, MOST_SIZES_IN_WINDOW
from sweeps.operations.nightly.costs import Timing
from sweeps.operations.nightly.goals import CONFIRMATION, Design, Goal
from sweeps.operations.nightly.sizes import SizeRange

STEP_SECONDS = 0.3
"""What a step costs beside its cells: preparing the curve, and fitting it again."""
LONGEST_STRIDE = 2
"""Doublings of the size in one step. Past them, the cost is too much of a guess."""
MOST_STEPS_TO_SETTLE = 30


class Step(NamedTuple):
    """A curve's next design, by its labels, with what it is expected to gain and to cost."""

    labels: tuple[float, ...]
    seeds: int
    gain: float
    seconds: float
    longest_cell: float

    @property
    def value(self) -> float:
        """The gain for the cost."""
        return self.gain / (self.seconds + STEP_SECONDS)


@dataclass(frozen=True)
class Curve:
    """All the measures of one curve, since every cell serves them all."""

    number: int
    """Its place among the curves of the stored axes."""
    filled: dict[float, int]
    """For each label of a size that has results, how many seeds have been tried."""
    seeds: int
    """How many have been begun, at any size."""
    most_seeds: int
    size_range: SizeRange
    barred: frozenset[float]
    """The labels that were withdrawn, or tried in vain."""
    size_limit: float
    timing: Timing
    is_nested: bool
    goals: tuple[Goal, ...]
    time_limit: float = math.inf

    def best_step(self, longest_cell: float) -> Step | None:
        """The most gain for the cost, with no cell that takes longer than so many seconds."""
        here = self.step(tuple(self.filled), self.seeds)
        steps = [step for step in self._steps_from(here, longest_cell) if step.gain > 0]
        if not steps and here.seconds and here.longest_cell <= longest_cell:
            return here._replace(gain=CONFIRMATION)  # What an earlier night had to cut short.
        return max(steps, key=lambda step: step.value, default=None)

    def step_to_settle(self) -> Step | None:
        """The design at which the goals should be met, or the nearest that is allowed."""
        start = here = self.step(tuple(self.filled), self.seeds)
        for _ in range(MOST_STEPS_TO_SETTLE):
            further = {
                (step.gain - here.gain) / (step.seconds - here.seconds + STEP_SECONDS): step
                for step in self._steps_from(here, math.inf)
                if step.gain > here.gain
            }
            if not further:
                break
            here = further[max(further)]
        return None if here is start else here

    def step(self, labels: tuple[float, ...], seeds: int) -> Step:
        """The step to these sizes with so many seeds."""
        now, then = self._design(tuple(self.filled), self.seeds), self._design(labels, seeds)
        gain = sum(goal.worth * goal.progress(now, then) for goal in self.goals)
        lacking = {label: seeds - self.filled.get(label, 0) for label in labels}
        costs = sorted((self.seconds_at(label), n) for label, n in lacking.items() if n > 0)
        seconds, paid = 0.0, 0
        for cost, count in reversed(costs):
            # A nested method passes the smaller sizes on its way to the largest.
            seconds += cost * (max(count - paid, 0) if self.is_nested else count)
            paid = max(paid, count)
        return Step(labels, seeds, gain, seconds, costs[-1][0] if costs else 0.0)

    def seconds_at(self, label: float) -> float:
        """What one cell is expected to take."""
        return self.timing(self.size_range.size_of(label))

    def larger_sizes(self, labels: tuple[float, ...]) -> list[float]:
        """The labels that may follow these, in order."""
        largest = max(labels, key=self.size_range.size_of)
        larger = self.size_range.doublings(largest, self.barred, self.size_limit)
        return [label for label in larger if self.seconds_at(label) <= self.time_limit]

    def _design(self, labels: tuple[float, ...], seeds: int) -> Design:
        return Design(tuple(sorted(map(self.size_range.size_of, labels))), seeds)

    def _steps_from(self, here: Step, longest_cell: float) -> Iterator[Step]:
        labels, seeds = here.labels, here.seeds
        designs = [((*labels, *more), seeds) for more in self._further_sizes(labels) if more]
        counts = {min(count, self.most_seeds) for count in (2 * seeds, FEWEST_SEEDS)}
        designs += [(labels, count) for count in counts if count > seeds]
        for design in designs:
            if (step := self.step(*design)).longest_cell <= longest_cell:
                yield step

    def _further_sizes(self, labels: tuple[float, ...]) -> Iterator[list[float]]:
        size_of, larger = self.size_range.size_of, self.larger_sizes(labels)
        for stride in range(1, min(len(larger), LONGEST_STRIDE) + 1):
            yield larger[:stride]
        for window in dict.fromkeys(goal.window for goal in self.goals):
            inside = [label for label in labels if window.start <= size_of(label) <= window.end]
            if len(inside) < MOST_SIZES_IN_WINDOW:
                yield self.size_range.between(inside, self.barred)
