"""Measured exponents against the theorems'."""

from collections.abc import Sequence

from sweeps.report import wording
from sweeps.report.charts.marks import GREY, Chart, Mark, bars, legend_entry, linear_axis
from sweeps.report.curve_data import Curve

VERDICT_COLOURS = {
    "consistent": "#009e73",
    "faster": "#0072b2",
    "slower": "#d55e00",
    "inconclusive": GREY,
}
EXPONENT_LEGEND = [
    *(legend_entry("dots", verdict, colour) for verdict, colour in VERDICT_COLOURS.items()),
    legend_entry("dashed", "measured = theorem"),
]


def exponent_charts(curves: Sequence[Curve]) -> list[Chart]:
    """A point with its 95% interval for each of one experiment's curves that has a theorem."""
    judged = [c for c in curves if None not in (c.row.fit["theory"], c.row.fit["exponent"])]
    if not judged:
        return []
    intervals, points = [], []
    for curve in judged:
        fit = curve.row.fit
        x, colour = [fit["theory"]], VERDICT_COLOURS[fit["verdict"]]
        tip = f"{wording.describe(curve.row.axes)}: {wording.number(fit['exponent'])}"
        intervals.append(bars(x, [fit["low"]], [fit["high"]], colour, curve))
        points.append(Mark("dots", x, [fit["exponent"]], colour, tip, curve))
    theories = [[0], *(point.x for point in points)]
    x_axis = linear_axis("theorem's exponent", theories)
    y_axis = linear_axis("measured exponent", [*theories, *(mark.y for mark in intervals)])
    diagonal = [x_axis.low, x_axis.high]
    marks = [Mark("dashed", diagonal, diagonal), *intervals, *points]
    return [Chart(wording.label(judged[0].row.experiment), x_axis, y_axis, marks, judged)]
