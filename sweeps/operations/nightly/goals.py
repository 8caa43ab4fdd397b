"""What is still open about a fitted curve, and how far more cells would take it."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from sweeps.fitting.advice import FEWEST_SEEDS, SAFETY_FACTOR
from sweeps.fitting.interval import LEVEL, misfit_factor
from sweeps.fitting.verdict import CONVINCING_SPAN, is_unexplained
from sweeps.fitting.window import FEWEST_SIZES

VERDICT, CONFIRMATION, WIDTH = 1.0, 0.03, 0.003
"""What it is worth to settle a verdict, to check one that rests on few seeds, and to narrow an
interval to the spec's `width`."""

MOSTLY = 0.5
"""Seeds do not narrow an interval for its own sake if misfit has more than this share of it."""
LEAST_NARROWING = 0.9
"""A step that leaves more than this share of an interval's width is not worth taking."""

Fit = Mapping[str, Any]
"""One curve's variables in a group of exponents."""


class Design(NamedTuple):
    """The cells of a curve: each of these sizes with so many seeds."""

    sizes: tuple[float, ...]
    """Rising. A mesh width h counts as 1/h."""
    seeds: int


@dataclass(frozen=True)
class Window:
    """The fitted sizes of a curve in one measure, and what its interval is made of."""

    start: float
    end: float
    """Infinite if a larger size would join it."""
    misfit_share: float

    def holding(self, design: Design) -> list[float]:
        """Those of a design's sizes that would be fitted."""
        return [size for size in design.sizes if self.start <= size <= self.end]

    def share_left(self, now: Design, then: Design) -> float:
        """The share of the interval's width that is expected to remain with a larger design."""
        before, after = self.holding(now), self.holding(then)
        spread = math.sqrt(_spread(before) / _spread(after))
        misfit = spread * _misfit_factor(len(after)) / _misfit_factor(len(before))
        noise = spread * _noise(then.seeds, len(after)) / _noise(now.seeds, len(before))
        lasting = self.misfit_share
        return math.hypot(lasting * misfit, math.sqrt(max(1 - lasting**2, 0)) * noise)


@dataclass(frozen=True)
class Goal:
    """Something to settle about a curve in one measure."""

    worth: float
    window: Window

    def progress(self, now: Design, then: Design) -> float:
        """How much of the way, from 0 to 1, a larger design is expected to go."""
        raise NotImplementedError


@dataclass(frozen=True)
class Narrowing(Goal):
    """Shrink the interval to a share of its width."""

    share: float
    by: Literal["seeds", "sizes", "any"] = "any"

    def progress(self, now: Design, then: Design) -> float:
        if self.by == "seeds":
            then = Design(now.sizes, then.seeds)
        elif self.by == "sizes":
            then = Design(then.sizes, now.seeds)
        if (left := self.window.share_left(now, then)) > LEAST_NARROWING:
            return 0.0
        return min(math.log(left) / math.log(min(max(self.share, 1e-3), LEAST_NARROWING)), 1.0)


@dataclass(frozen=True)
class Reaching(Goal):
    """Go on to a larger size."""

    size: float

    def progress(self, now: Design, then: Design) -> float:
        way = math.log(max(self.size / now.sizes[-1], 2))
        return min(math.log(self.window.holding(then)[-1] / self.window.holding(now)[-1]) / way, 1)


@dataclass(frozen=True)
class Fitting(Goal):
    """Gain the sizes that a curve lacks for any fit."""

    def progress(self, now: Design, then: Design) -> float:
        if (had := len(self.window.holding(now))) >= 3 * FEWEST_SIZES:
            return 0.0  # Then it lacks something else, such as an error that is not zero.
        return min((len(self.window.holding(then)) - had) / max(FEWEST_SIZES - had, 1), 1.0)


@dataclass(frozen=True)
class Repeating(Goal):
    """Reach the fewest seeds on which a night lets an answer rest.

    With fewer, an interval may be narrow by luck, and stopping there would favour such ones.
    """

    def progress(self, now: Design, then: Design) -> float:
        return float(then.seeds >= FEWEST_SEEDS)


def verdict_goals(fit: Fit, window: Window, needed_size: float) -> Iterator[Goal]:
    """What would settle a curve's verdict, if that is in doubt and computing can settle it."""
    if not math.isnan(needed_size):
        yield Reaching(VERDICT, window, needed_size)
    if fit["verdict"] == "inconclusive" and not math.isnan(fit["theory"]) and not fit["model"]:
        yield Fitting(VERDICT, window)
    if not math.isnan(fit["needed_share"]):
        yield Narrowing(VERDICT, window, SAFETY_FACTOR * fit["needed_share"])


def further_goals(fit: Fit, window: Window, seeds: int) -> Iterator[Goal]:
    """Enough seeds, and a fit."""
    if seeds < FEWEST_SEEDS:
        yield Repeating(VERDICT if is_unexplained(fit["cause"]) else CONFIRMATION, window)
    if not fit["model"] and math.isnan(fit["theory"]):
        yield Fitting(CONFIRMATION, window)


def width_goals(fit: Fit, window: Window, width: float, *, may_grow: bool) -> Iterator[Goal]:
    """An interval of this `width`. `may_grow` says whether the window can gain a larger size."""
    if not fit["high"] - fit["low"] > width:
        return
    share, is_bent = width / (fit["high"] - fit["low"]), fit["misfit_share"] > MOSTLY
    is_short = fit["window_to"] < CONVINCING_SPAN * fit["window_from"]
    if fit["theorem"]:  # Its bends are predicted, so only the noise is in question.
        if not is_bent:
            yield Narrowing(WIDTH, window, share, by="seeds")
    elif is_short and may_grow:
        # Seeds alone would close the interval on a slope that an unseen bend has biased.
        yield Reaching(WIDTH, window, CONVINCING_SPAN * window.start)
    else:
        yield Narrowing(WIDTH, window, share, by="sizes" if is_bent else "seeds")


def _spread(sizes: Sequence[float]) -> float:
    """The sum of squares of the log sizes about their mean. A slope's variance is 1 over it."""
    logs = [math.log(size) for size in sizes]
    mean = sum(logs) / len(logs)
    return sum((x - mean) ** 2 for x in logs)


@functools.cache
def _misfit_factor(points: int) -> float:
    return float(misfit_factor(np.array(points), np.array(points - 2)))


@functools.cache
def _noise(seeds: int, points: int) -> float:
    """The half-width from the seeds' scatter, up to a factor."""
    freedom = seeds - 1 if seeds > 1 else points - 2
    return float(stdtrit(freedom, LEVEL)) / math.sqrt(seeds)
