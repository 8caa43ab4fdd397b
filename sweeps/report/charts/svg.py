"""Charts as inline SVG, which is a hundred times quicker to write than with matplotlib."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup, escape

from sweeps.report.charts.marks import Chart, Mark, placed
from sweeps.report.curve_data import Curve

WIDTH, HEIGHT = 300, 220
LEFT, RIGHT, TOP, BOTTOM = 50, 294, 6, 184


def _path(x: Sequence[float], y: Sequence[float], *, joined: bool) -> str:
    steps, pen_down = [], False
    for a, b in zip(x, y, strict=True):
        known = not (math.isnan(a) or math.isnan(b))
        if known:
            steps.append(f"{'L' if pen_down else 'M'}{a:.1f} {b:.1f}{'' if joined else 'h0'}")
        pen_down = known and joined
    return "".join(steps)


def _mark(mark: Mark, x: Sequence[float], y: Sequence[float], tags: str = "") -> str:
    start = f'class="{mark.style}" color="{mark.colour}"{tags}'
    if mark.style == "text":
        lines = mark.text.split("\n")
        top = y[0] - 5.5 * (len(lines) - 1)
        return "".join(
            f'<text {start} x="{x[0]:.1f}" y="{top + 11 * i:.1f}">{escape(line)}</text>'
            for i, line in enumerate(lines)
        )
    # A point is a stroke of no length with round ends; a ring has a smaller white one on it.
    path = _path(x, y, joined=mark.style not in ("dots", "rings"))
    if not path:
        return ""
    tip = f"<title>{escape(mark.text)}</title>" if mark.text else ""
    hole = f'<path class="hole" d="{path}"/>' if mark.style == "rings" else ""
    return f'<path {start} d="{path}">{tip}</path>{hole}'


def chart_svg(chart: Chart, numbers: Mapping[Curve, int]) -> Markup:
    """Draw a chart. `numbers` are the curves' places in the page's filter."""
    xs, ys = chart.x.placed_ticks(LEFT, RIGHT), chart.y.placed_ticks(BOTTOM, TOP)
    name = escape(f"{chart.y.label} against {chart.x.label}")
    parts = [f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{name}">']
    if chart.grid:
        lines = [f"M{x:.1f} {TOP}V{BOTTOM}" for x, _ in xs]
        lines += [f"M{LEFT} {y:.1f}H{RIGHT}" for y, _ in ys]
        parts.append(f'<path class="grid" d="{"".join(lines)}"/>')
        parts.append(f'<path class="frame" d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}"/>')
    for x, text in xs:
        parts.append(f'<text x="{x:.1f}" y="{BOTTOM + 11}">{escape(text)}</text>')
    for y, text in ys:
        parts.append(f'<text class="left" x="{LEFT - 4}" y="{y:.1f}">{escape(text)}</text>')
    parts += [
        f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 9}">{escape(chart.x.label)}</text>',
        f'<text transform="translate(7 {(TOP + BOTTOM) / 2})rotate(-90)">',
        f"{escape(chart.y.label)}</text>",
    ]
    for mark, across, up in placed(chart, (LEFT, RIGHT), (BOTTOM, TOP)):
        tags = "" if mark.curve is None else f' data-curves="{numbers[mark.curve]}"'
        parts.append(_mark(mark, across, up, tags))
    return Markup("".join([*parts, "</svg>"]))


def legend_svg(mark: Mark) -> Markup:
    """The sample that stands before an entry of a legend."""
    if mark.style == "text":
        return Markup()
    shapes = {"dots": [[11], [6]], "rings": [[11], [6]], "fill": [[1, 21, 21, 1], [1, 1, 11, 11]]}
    x, y = shapes.get(mark.style, [[1, 21], [6, 6]])
    return Markup(f'<svg class="key" viewBox="0 0 22 12">{_mark(mark, x, y)}</svg>')
