"""What a chart is made of."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from sweeps.report import wording
from sweeps.report.curve_data import Curve

INK = "#222222"
GREY = "#8a8a8a"
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's colours, which stay distinct with colour blindness."""

Style = Literal["solid", "dashed", "dotted", "dots", "rings", "fill", "bars", "tile", "text"]


@dataclass(frozen=True)
class Mark:
    """Points in data coordinates, joined (NaN lifts the pen), dotted, filled or written on."""

    style: Style
    x: ArrayLike
    y: ArrayLike
    colour: str = INK
    text: str = ""
    """What a `text` mark says; for the others, the tooltip."""
    curve: Curve | None = None
    """The curve that it stands for, if the page's filter should apply to this mark alone."""


@dataclass(frozen=True)
class Axis:
    """A range with its ticks."""

    label: str
    low: float
    high: float
    ticks: dict[float, str]
    log: bool = False

    def shares(self, values: ArrayLike) -> Array:
        """How far along the axis the values lie: 0 at its low end, and 1 at its high one."""
        scaled = np.concatenate([(self.low, self.high), values], dtype=float)
        scaled = np.log(scaled) if self.log else scaled
        shares: Array = (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0])
        return shares

    def places(self, values: ArrayLike, start: float, stop: float) -> list[float]:
        """Where the values lie if the axis is drawn from `start` to `stop`."""
        places: list[float] = (start + (stop - start) * self.shares(values)).tolist()
        return places

    def placed_ticks(self, start: float, stop: float) -> list[tuple[float, str]]:
        """The place and the label of each tick."""
        places = self.places(list(self.ticks), start, stop)
        return list(zip(places, self.ticks.values(), strict=True))


@dataclass(frozen=True)
class Chart:
    """One panel."""

    title: str
    x: Axis
    y: Axis
    marks: list[Mark]
    curves: Sequence[Curve]
    legend: list[Mark] = field(default_factory=list)
    """For this panel's colours."""
    grid: bool = True

    def points(self) -> tuple[Array, Array]:
        """The x and the y of all its marks' points, in order."""
        return (
            np.concatenate([(), *(mark.x for mark in self.marks)]),
            np.concatenate([(), *(mark.y for mark in self.marks)]),
        )


def placed(
    chart: Chart, across: tuple[float, float], up: tuple[float, float]
) -> list[tuple[Mark, list[float], list[float]]]:
    """Each mark with the places of its points, if the axes are drawn between these ends."""
    x, y = chart.points()
    xs, ys = chart.x.places(x, *across), chart.y.places(y, *up)
    ends = itertools.accumulate((np.size(mark.x) for mark in chart.marks), initial=0)
    return [
        (mark, xs[start:stop], ys[start:stop])
        for mark, (start, stop) in zip(chart.marks, itertools.pairwise(ends), strict=True)
    ]


def legend_entry(style: Style, text: str, colour: str = INK) -> Mark:
    """An entry of a legend."""
    return Mark(style, (), (), colour, text)


def _finite(values: Sequence[ArrayLike], default: float) -> Array:
    flat = np.concatenate([*values, ()], axis=None, dtype=float)
    flat = flat[np.isfinite(flat)]
    return flat if len(flat) else np.array([default])


def _round_steps(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * m for m in (1, 2, 5, 10) if (high - low) / (unit * m) <= 6.001)
    return [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]


def linear_axis(label: str, values: Sequence[ArrayLike], headroom: float = 0) -> Axis:
    """An axis that holds the values, with round ticks, and `headroom` more of it above them."""
    flat = _finite(values, 0)
    pad = max(0.07 * np.ptp(flat), 0.02)
    low, high = flat.min() - pad, flat.max() + pad
    high += headroom * (high - low)
    return Axis(label, low, high, {tick: f"{tick:.6g}" for tick in _round_steps(low, high)})


def log_axis(label: str, values: Sequence[ArrayLike], base: int = 10, footroom: float = 0) -> Axis:
    """A logarithmic axis that holds the values, with ticks at powers of the base if it can.

    It goes on below the values, by the share `footroom` of its length.
    """
    flat = _finite(values, 1)
    pad = max((flat.max() / flat.min()) ** 0.05, 1.03)
    low, high = flat.min() / pad, flat.max() * pad
    low /= (high / low) ** footroom
    first, last = math.ceil(math.log(low, base)), math.floor(math.log(high, base))
    if last - first >= 2:
        stride = math.ceil((last - first + 1) / 6)
        powers = [n for n in range(first, last + 1) if n % stride == 0]
        ticks = {float(base) ** n: wording.power(base, n) for n in powers}
        return Axis(label, low, high, ticks, log=True)
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    steps = [m * 10.0**n for n in decades for m in (1, 2, 5) if low <= m * 10.0**n <= high]
    if len(steps) > 6:
        steps = [m * 10.0**n for n in decades for m in (1, 3) if low <= m * 10.0**n <= high]
    steps = steps if len(steps) >= 3 else _round_steps(low, high)
    return Axis(label, low, high, {tick: f"{tick:.4g}" for tick in steps}, log=True)


def categorical_axis(label: str, names: Sequence[str]) -> Axis:
    """An axis with one name at each of 0, 1, …"""
    ticks = {float(i): name for i, name in enumerate(names)}
    return Axis(label, -0.54, len(names) - 0.46, ticks)


def bars(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, curve: Curve | None = None
) -> Mark:
    """Vertical lines from `low` to `high`."""
    xs, ys = np.full((2, np.size(x), 3), np.nan)
    xs[:, 0], xs[:, 1], ys[:, 0], ys[:, 1] = x, x, low, high
    return Mark("bars", xs.ravel(), ys.ravel(), colour, curve=curve)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> Mark:
    """The area between two lines."""
    xs, ys = np.concatenate([x, np.flip(x)]), np.concatenate([low, np.flip(high)])
    return Mark("fill", xs, ys, colour)
