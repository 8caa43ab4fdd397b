"""Exponents over (γ, q) and (γ, β), with the boundary between the theorem's regimes."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from sweeps.report import wording
from sweeps.report.charts.marks import INK, Chart, Mark, categorical_axis, legend_entry
from sweeps.report.curve_data import Curve
from sweeps.report.grouping import grouped
from sweeps.report.records import split_axes

SIGNS = {"consistent": "=", "faster": "▲", "slower": "▼", "inconclusive": "?", "inadmissible": "×"}
BOUNDARY = "#d55e00"
PALE, DEEP = np.array([0xF2, 0xF7, 0xFB]), np.array([0x6F, 0xB1, 0xDC])
MOST_TILES_FOR_TWO_NUMBERS, MOST_TILES_FOR_ONE_NUMBER = 4, 7
"""With more tiles along a side of the map, each has no room for so many numbers."""

MAP_LEGEND = [
    legend_entry("solid", "regime boundary γ*", BOUNDARY),
    legend_entry("text", "measured (theorem)"),
    *(legend_entry("text", f"{sign} {verdict}") for verdict, sign in SIGNS.items()),
]


def map_charts(curves: Sequence[Curve]) -> list[Chart]:
    """One experiment's maps: one for each value of the axes that a map does not show."""
    first = curves[0].row
    exponents = [c.row.fit["exponent"] or 0 for c in curves]
    charts = []
    for vertical in ("q", "input_dim", "beta"):
        if not all(isinstance(first.coordinates.get(axis), Real) for axis in ("gamma", vertical)):
            continue
        # In `relu`, β is no axis: at a fixed q it follows r.
        shown = ("gamma", vertical if vertical in first.axes else "r")
        hidden = [axis for axis in first.axes if axis not in shown]
        for group in grouped(curves, lambda c: tuple(c.row.axes[a] for a in hidden)).values():  # noqa: B023
            if {"gamma", vertical} <= set(split_axes([c.row for c in group])[1]):
                charts.append(_map(group, vertical, max(exponents) or 1))
    return charts


def _map(curves: Sequence[Curve], vertical: str, top: float) -> Chart:
    columns = sorted({c.row.axes["gamma"] for c in curves})
    lines = dict(sorted(grouped(curves, lambda c: c.row.coordinates[vertical]).items()))
    side = len(columns) if len(lines) <= MOST_TILES_FOR_ONE_NUMBER else len(lines)
    tiles, texts, edge = [], [], []
    for y, line in enumerate(lines.values()):
        for curve in line:
            fit, x = curve.row.fit, columns.index(curve.row.axes["gamma"])
            xs, ys = x + 0.49 * np.array([-1, 1, 1, -1]), y + 0.49 * np.array([-1, -1, 1, 1])
            tip = f"{wording.describe(curve.row.axes)}: {wording.number(fit['exponent'])}"
            tiles.append(Mark("tile", xs, ys, _shade(fit["exponent"], top), tip, curve))
            texts.append(Mark("text", [x], [y], INK, _lettering(curve, side), curve))
        known = [
            c.row for c in line if None not in (c.row.fit["boundary"], c.row.fit["smoothness"])
        ]
        if not known:
            edge.append((np.nan, np.nan))
            continue
        rough = [r.axes["gamma"] for r in known if r.fit["smoothness"] < r.fit["boundary"]]
        place = columns.index(max(rough)) + 0.5 if rough else -0.5
        edge += [(place, y - 0.5), (place, y + 0.5)]
        texts.append(Mark("text", [len(columns)], [y], BOUNDARY, f"{known[0].fit['boundary']:.3g}"))
    names = [wording.label(gamma) for gamma in columns]
    if np.isfinite(edge).any():
        names.append("γ*")
    return Chart(
        wording.describe(split_axes([c.row for c in curves])[0]),
        categorical_axis("γ", names),
        categorical_axis(wording.symbol(vertical), [wording.label(value) for value in lines]),
        [*tiles, Mark("solid", [x for x, _ in edge], [y for _, y in edge], BOUNDARY), *texts],
        curves,
        grid=False,
    )


def _lettering(curve: Curve, side: int) -> str:
    fit = curve.row.fit
    sign = SIGNS[fit["verdict"]]
    if fit["exponent"] is None or side > MOST_TILES_FOR_ONE_NUMBER:
        return sign
    if fit["theory"] is None:
        return f"{fit['exponent']:.2f}"
    if side > MOST_TILES_FOR_TWO_NUMBERS:
        return f"{fit['exponent']:.2f}\n{sign}"
    return f"{fit['exponent']:.2f} {sign}\n({fit['theory']:.2f})"


def _shade(exponent: float | None, top: float) -> str:
    if exponent is None:
        return "#eeeeee"
    red, green, blue = np.rint(PALE + np.clip(exponent / top, 0, 1) * (DEEP - PALE)).astype(int)
    return f"#{red:02x}{green:02x}{blue:02x}"
