"""Methods on one target, by neurons and by seconds."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from sweeps.report import wording
from sweeps.report.charts.curves import measured
from sweeps.report.charts.marks import PALETTE, Chart, Mark, key, log_axis
from sweeps.report.study import Curve, grouped

METHOD_KEY = [key("dots", "mean over seeds"), key("rings", "outside the fit's window")]


def method_charts(curves: Sequence[Curve]) -> list[Chart]:
    """Two charts for each target, coordinates and norm that several experiments share."""
    drawn = (curve for curve in curves if len(curve.sizes))
    groups = grouped(drawn, lambda c: (c.target, frozenset(c.row.axes.items())))
    contests = [group for group in groups.values() if len(group) > 1]
    methods = dict.fromkeys(curve.method for group in contests for curve in group)
    colours = dict(zip(methods, cycle(PALETTE)))
    return [_overlay(group, cost, colours) for group in contests for cost in ("sizes", "seconds")]


def _overlay(curves: list[Curve], cost: str, colours: dict[str, str]) -> Chart:
    distinct = len({curve.method for curve in curves}) == len(curves)
    marks, legend = [], []
    for curve, spare in zip(curves, cycle(PALETTE)):
        x: np.ndarray = getattr(curve, cost)
        colour = colours[curve.method] if distinct else spare
        name = curve.method if distinct else wording.label(curve.row.experiment)
        marks += [Mark("solid", x, curve.mean, colour), *measured(curve, x, colour)]
        legend.append(key("dots", name, colour))
    xs = [mark.x for mark in marks]
    return Chart(
        wording.describe(curves[0].row.coordinates),
        log_axis("seconds a cell", xs) if cost == "seconds" else log_axis("neurons", xs, base=2),
        log_axis("error", [mark.y for mark in marks]),
        marks,
        curves,
        legend,
    )
