"""Errors against size, and their local slopes."""

from collections.abc import Sequence

import numpy as np

from eignet.arrays import Array, Indices
from sweeps.report import wording
from sweeps.report.charts.marks import (
    INK,
    PALETTE,
    Axis,
    Chart,
    Mark,
    band,
    bars,
    legend_entry,
    linear_axis,
    log_axis,
)
from sweeps.report.curve_data import Curve
from sweeps.report.grouping import grouped
from sweeps.report.records import split_axes

ERROR_LEGEND = [
    legend_entry("dots", "mean over seeds"),
    legend_entry("rings", "outside the window"),
    legend_entry("fill", "range of seeds"),
    legend_entry("solid", "fit"),
    legend_entry("dashed", "theorem's slope"),
    legend_entry("dotted", "exact r.m.s. error"),
]
SLOPE_LEGEND = [
    legend_entry("dots", "local slope ± 2 s.e."),
    legend_entry("rings", "outside the window"),
    legend_entry("fill", "fit's 95% interval"),
    legend_entry("solid", "fit"),
    legend_entry("dashed", "theorem"),
    legend_entry("dotted", "exact r.m.s. error"),
]


def panels(curves: Sequence[Curve]) -> list[list[Curve]]:
    """Share out one experiment's curves, so that those of a panel differ in one axis."""
    drawn = [curve for curve in curves if len(curve.sizes)]
    varying = [a for a in split_axes([c.row for c in drawn])[1] if a in drawn[0].row.axes]
    counts = {axis: len({c.row.axes[axis] for c in drawn}) for axis in varying}
    inner = max(varying, key=lambda axis: (axis == "gamma", counts[axis]), default=None)
    groups = grouped(drawn, lambda c: tuple(v for a, v in c.row.axes.items() if a != inner))
    step = len(PALETTE)
    return [group[i : i + step] for group in groups.values() for i in range(0, len(group), step)]


def measured(curve: Curve, x: Array, colour: str) -> list[Mark]:
    """A curve's mean errors against x, hollow outside the window."""
    return [
        Mark("dots", x[curve.fitted], curve.mean[curve.fitted], colour),
        Mark("rings", x[~curve.fitted], curve.mean[~curve.fitted], colour),
    ]


def error_chart(curves: Sequence[Curve]) -> Chart:
    """Log-log errors with their spread, fit, theorem and expectation."""
    marks = []
    for curve, colour in zip(curves, PALETTE, strict=False):
        guide = INK if len(curves) == 1 else colour
        low, high = np.nanmin(curve.errors, axis=1), np.nanmax(curve.errors, axis=1)
        marks += [
            band(curve.sizes, low, high, colour),
            Mark("dotted", curve.sizes, curve.expected, guide),
        ]
        window = curve.sizes[curve.fitted]
        if len(window):
            law = curve.law(window)
            if (theory := curve.row.fit["theory"]) is not None:
                marks.append(
                    Mark("dashed", window, law[0] * (window / window[0]) ** -theory, guide)
                )
            marks.append(Mark("solid", window, law, colour))
        marks += measured(curve, curve.sizes, colour)
    return _chart(curves, log_axis("error", [mark.y for mark in marks]), marks)


def slope_chart(curves: Sequence[Curve]) -> Chart:
    """The exponent between neighbouring sizes, with any declared logarithm taken out."""
    marks = []
    for curve, colour in zip(curves, PALETTE, strict=False):
        guide = INK if len(curves) == 1 else colour
        fit, ends = curve.row.fit, curve.sizes[[0, -1]]
        steps = np.flatnonzero(np.diff(curve.sizes) > 0)
        x = np.sqrt(curve.sizes[steps] * curve.sizes[steps + 1])
        slopes = _local_slopes(curve, curve.mean[:, None], steps)[:, 0]
        spread = _spread(curve, steps)
        # Curves are set a little apart, so that their bars do not hide one another.
        x *= (ends[1] / ends[0]) ** (0.014 * (curves.index(curve) - (len(curves) - 1) / 2))
        inside = curve.fitted[steps] & curve.fitted[steps + 1]
        if fit["exponent"] is not None:
            window = curve.sizes[curve.fitted][[0, -1]]
            marks.append(band(window, [fit["low"]] * 2, [fit["high"]] * 2, colour))
            marks.append(Mark("solid", window, [fit["exponent"]] * 2, colour))
        if fit["theory"] is not None:
            marks.append(Mark("dashed", ends, [fit["theory"]] * 2, guide))
        marks += [
            Mark("dotted", x, _local_slopes(curve, curve.expected[:, None], steps)[:, 0], guide),
            bars(x, slopes - spread, slopes + spread, colour),
            Mark("dots", x[inside], slopes[inside], colour),
            Mark("rings", x[~inside], slopes[~inside], colour),
        ]
    # These lines fill the whole width, so a legend of several curves needs room of its own.
    headroom = 0.11 * len(curves) if len(curves) > 1 else 0
    return _chart(curves, linear_axis("local slope", [m.y for m in marks], headroom), marks)


def _local_slopes(curve: Curve, errors: Array, steps: Indices) -> Array:
    x = np.log(curve.sizes)[:, None]
    y = np.log(errors)
    if curve.kappa:
        y -= curve.kappa * np.log(np.where(x > 0, x, np.nan))
    slopes: Array = -np.diff(y, axis=0)[steps] / np.diff(x, axis=0)[steps]
    return slopes


def _spread(curve: Curve, steps: Indices) -> Array:
    """Two standard errors of each local slope; NaN with one seed."""
    slopes = _local_slopes(curve, curve.errors, steps)
    count = np.isfinite(slopes).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        squares = np.nansum((slopes - (np.nansum(slopes, axis=1) / count)[:, None]) ** 2, axis=1)
        spread: Array = 2 * np.sqrt(squares / (count * (count - 1)))
    return spread


def _chart(curves: Sequence[Curve], y: Axis, marks: list[Mark]) -> Chart:
    shared, varying = split_axes([curve.row for curve in curves])
    legend = []
    for curve, colour in zip(curves, PALETTE, strict=False):
        name = wording.describe({a: v for a, v in curve.row.axes.items() if a in varying})
        fit = curve.row.fit
        found = fit["model"]
        if fit["exponent"] is not None:
            found = ", ".join(
                filter(None, [f"s = {wording.number(fit['exponent'])}", wording.law(fit)])
            )
        legend.append(
            legend_entry("dots", ": ".join(filter(None, [name, found])) or "no fit", colour)
        )
    x = log_axis(wording.label(curves[0].size_name), [curve.sizes for curve in curves], base=2)
    return Chart(wording.describe(shared), x, y, marks, curves, legend)
