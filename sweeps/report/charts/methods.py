"""Methods on one problem, by neurons and by seconds."""

import math
from collections.abc import Sequence
from itertools import cycle

from sweeps.report import wording
from sweeps.report.charts.curves import measured
from sweeps.report.charts.marks import PALETTE, Chart, Mark, legend_entry, log_axis
from sweeps.report.curve_data import Curve
from sweeps.report.grouping import grouped

METHOD_LEGEND = [
    legend_entry("dots", "mean over seeds"),
    legend_entry("rings", "outside the fit's window"),
]

LONGEST_NAME_IN_A_CORNER = 20
"""A legend with a longer name would cover the curves, so it gets room beneath them."""


def method_charts(curves: Sequence[Curve]) -> list[Chart]:
    """A chart by neurons and one by seconds, for each problem that several experiments share.

    A problem includes its coordinates and its norm. Each label of a method's own axes is a line.
    """
    drawn = (curve for curve in curves if len(curve.sizes))
    groups = grouped(drawn, lambda c: (c.problem, frozenset(c.problem_labels.items())))
    shared = [group for group in groups.values() if len({c.row.experiment for c in group}) > 1]
    names = {curve: name for group in shared for curve, name in _line_names(group).items()}
    usual_colours = dict(zip(dict.fromkeys(names.values()), cycle(PALETTE)))
    charts = []
    for panel in (panel for group in shared for panel in _panels(group)):
        colours = [usual_colours[names[curve]] for curve in panel]
        # A line keeps its colour from panel to panel, unless another line here has the same.
        if len(set(colours)) < len(panel):
            colours = list(PALETTE[: len(panel)])
        legend = [legend_entry("dots", names[c], k) for c, k in zip(panel, colours, strict=True)]
        charts += [_overlay(panel, legend, by_seconds=seconds) for seconds in (False, True)]
    return charts


def _line_names(curves: list[Curve]) -> dict[Curve, str]:
    """The method, or the experiment if two have the same method; then the method's own labels."""
    methods = {curve.row.experiment: curve.method for curve in curves}
    methods_differ = len(set(methods.values())) == len(methods)
    names = {}
    for curve in curves:
        name = wording.label(curve.method if methods_differ else curve.row.experiment)
        names[curve] = ", ".join(filter(None, [name, wording.describe(curve.method_labels)]))
    return names


def _panels(curves: list[Curve]) -> list[list[Curve]]:
    """Share out one problem's curves evenly, so that no panel has more lines than colours.

    Methods without axes of their own are repeated in every panel, if they take at most half of it.
    """
    if len(curves) <= len(PALETTE):
        return [curves]
    repeated = [curve for curve in curves if not curve.method_axes]
    if 2 * len(repeated) > len(PALETTE):
        repeated = []
    others = [curve for curve in curves if curve not in repeated]
    count = math.ceil(len(others) / (len(PALETTE) - len(repeated)))
    step = math.ceil(len(others) / count)
    return [repeated + others[i : i + step] for i in range(0, len(others), step)]


def _overlay(curves: list[Curve], legend: list[Mark], *, by_seconds: bool) -> Chart:
    """The mean errors of the curves, each in the colour of its entry in the `legend`."""
    marks = []
    for curve, entry in zip(curves, legend, strict=True):
        x = curve.seconds if by_seconds else curve.sizes
        marks += [Mark("solid", x, curve.mean, entry.colour), *measured(curve, x, entry.colour)]
    xs, first = [mark.x for mark in marks], curves[0]
    coordinates = first.row.coordinates.items()
    is_wide = max(len(entry.text) for entry in legend) > LONGEST_NAME_IN_A_CORNER
    footroom = 0.09 * len(legend) if is_wide else 0
    return Chart(
        wording.describe({axis: v for axis, v in coordinates if axis not in first.method_axes}),
        log_axis("seconds a cell", xs) if by_seconds else log_axis("neurons", xs, base=2),
        log_axis("error", [mark.y for mark in marks], footroom=footroom),
        marks,
        curves,
        legend,
    )
