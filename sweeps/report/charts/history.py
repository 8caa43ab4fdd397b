"""Each curve's exponent, night by night."""

import math
from collections.abc import Sequence

import numpy as np

from eignet.arrays import Array
from sweeps.report import wording
from sweeps.report.charts.exponents import VERDICT_COLOURS
from sweeps.report.charts.marks import GREY, Axis, Chart, Mark, bars, legend_entry, linear_axis
from sweeps.report.curve_data import Curve
from sweeps.report.history import History

FEW_NIGHTS = 20
"""In a longer history, a stretch of nights that changed nothing is drawn by its two ends."""

HISTORY_LEGEND = [
    *(legend_entry("dots", verdict, colour) for verdict, colour in VERDICT_COLOURS.items()),
    legend_entry("dashed", "theory"),
]


def history_charts(curves: Sequence[Curve]) -> list[Chart]:
    """A panel for each curve that some night gave an exponent; first those whose verdict moved."""
    drawn = [
        (curve, history)
        for curve in curves
        if (history := curve.history)
        and np.isfinite(history.values["exponent"][:, curve.row.index]).any()
    ]
    drawn.sort(key=lambda pair: len({*pair[1].values["verdict"][:, pair[0].row.index]} - {""}) < 2)
    return [_chart(curve, history) for curve, history in drawn]


def _chart(curve: Curve, history: History) -> Chart:
    verdicts = history.values["verdict"][:, curve.row.index]
    names = ("exponent", "low", "high", "theory")
    numbers = np.array([history.values[name][:, curve.row.index] for name in names])
    numbers[~np.isfinite(numbers)] = np.nan
    known = np.nan_to_num(numbers)
    moves = (known[:, 1:] != known[:, :-1]).any(axis=0) | (verdicts[1:] != verdicts[:-1])
    kept = np.flatnonzero(np.r_[True, moves] | np.r_[moves, True] | (len(verdicts) <= FEW_NIGHTS))
    nights, verdicts, (exponent, low, high, theory) = kept + 1.0, verdicts[kept], numbers[:, kept]

    x_axis = _axis_of_nights(history)
    marks = [_theory_line(nights, theory, x_axis), Mark("bars", nights, exponent, GREY)]
    for verdict, colour in VERDICT_COLOURS.items():
        if (at := verdicts == verdict).any():
            marks.append(bars(nights[at], low[at], high[at], colour))
            marks.append(Mark("dots", nights[at], exponent[at], colour, verdict))
    y_axis = linear_axis("exponent", [mark.y for mark in marks])
    return Chart(wording.describe(curve.row.axes), x_axis, y_axis, marks, [curve])


def _theory_line(nights: Array, theory: Array, axis: Axis) -> Mark:
    """Steps, since the spec's claim may have been edited between two nights."""
    starts = np.flatnonzero(np.r_[True, theory[1:] != theory[:-1]])
    edges = np.r_[axis.low, nights[starts[1:]] - 0.5, axis.high]
    return Mark("dashed", np.repeat(edges, 2)[1:-1], np.repeat(theory[starts], 2))


def _axis_of_nights(history: History) -> Axis:
    count = len(history.times)
    days = dict.fromkeys(np.datetime_as_string(history.times[[0, -1]], "D").tolist())
    unit = 10 ** math.floor(math.log10(max(count / 6, 1)))
    step = next(unit * m for m in (1, 2, 5, 10) if count <= 6 * unit * m)
    ticks = {float(night): str(night) for night in range(step, count + 1, step)}
    margin = max(0.5, 0.04 * count)
    return Axis(f"night, {' to '.join(days)}", 1 - margin, count + margin, ticks)
