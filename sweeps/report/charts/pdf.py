"""Charts as pages of a PDF, which are many times quicker to draw than with matplotlib."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sweeps.report.charts import layout
from sweeps.report.charts.layout import FONT, PANEL_HEIGHT, PANEL_WIDTH, SMALL_FONT, Sheet
from sweeps.report.charts.marks import Chart, Mark, placed
from sweeps.report.charts.pdf_page import Page, new_canvas, rgb, text_width

BLACK, WHITE = "#000000", "#ffffff"
# As shares of the font's size.
ASCENT, DESCENT, LINE_PITCH, LEGEND_PITCH = 0.76, 0.24, 1.2, 1.25
LEGEND_MARGIN, LEGEND_PADDING, SAMPLE_GAP = 0.2, 0.4, 0.5

_LAYERS = {"fill": 0, "tile": 0, "dots": 2, "rings": 2, "text": 2}
"""Areas lie beneath lines, whose layer is 1, and those beneath points and text."""

Points = Sequence[float]


def write_pdf(sheets: Iterable[Sheet], path: Path) -> None:
    """Draw each sheet on a page of its own size."""
    canvas = new_canvas(path)
    for sheet in sheets:
        canvas.setPageSize((sheet.width, sheet.height))
        _sheet(Page(canvas), sheet)
        canvas.showPage()
    canvas.save()


def _sheet(page: Page, sheet: Sheet) -> None:
    page.add("1 j")
    for i, chart in enumerate(sheet.charts):
        page.add("q 1 0 0 1 {:.2f} {:.2f} cm".format(*sheet.corner(i)))
        _panel(page, chart)
        page.add("Q")
    _shared_legend(page, sheet)


def _panel(page: Page, chart: Chart) -> None:
    """Draw a chart whose plotting area has its lower left corner at the origin."""
    page.add(f"q 0 0 {PANEL_WIDTH} {PANEL_HEIGHT} re W n")
    marks = placed(chart, (0, PANEL_WIDTH), (0, PANEL_HEIGHT))
    for mark, xs, ys in sorted(marks, key=lambda found: _LAYERS.get(found[0].style, 1)):
        if mark.style != "text":
            _mark(page, mark, xs, ys)
    page.add("Q")
    _axes(page, chart)
    for mark, xs, ys in marks:
        if mark.style == "text" and math.isfinite(xs[0] + ys[0]):
            _text(page, mark.text, xs[0], ys[0], (0.5, 0.5), SMALL_FONT, mark.colour)
    title_bottom = PANEL_HEIGHT + layout.TITLE_GAP - DESCENT * FONT
    _text(page, layout.wrapped(chart.title), PANEL_WIDTH / 2, title_bottom, (0.5, 0))
    if chart.legend:
        _own_legend(page, chart)


def _axes(page: Page, chart: Chart) -> None:
    length, gap = layout.TICK_LENGTH, layout.TICK_LENGTH + layout.TICK_GAP
    lines = [f"0 {PANEL_HEIGHT} m 0 0 l {PANEL_WIDTH} 0 l"] if chart.grid else []
    for x, label in chart.x.placed_ticks(0, PANEL_WIDTH):
        lines.append(f"{x:.2f} 0 m {x:.2f} {-length} l")
        _text(page, label, x, -gap, (0.5, 1))
    for y, label in chart.y.placed_ticks(0, PANEL_HEIGHT):
        lines.append(f"0 {y:.2f} m {-length} {y:.2f} l")
        _text(page, label, -gap, y, (1, 0.5))
    page.add(f"q {rgb(BLACK)} RG {layout.THIN_LINE} w 0 j {' '.join(lines)} S Q")
    _text(page, chart.x.label, PANEL_WIDTH / 2, -layout.X_LABEL_GAP, (0.5, 1))
    start = (PANEL_HEIGHT - text_width(chart.y.label, FONT)) / 2
    baseline = -layout.Y_LABEL_GAP - DESCENT * FONT
    page.write(chart.y.label, baseline, start, FONT, BLACK, upwards=True)


def _mark(page: Page, mark: Mark, xs: Points, ys: Points) -> None:
    is_points = mark.style in ("dots", "rings")
    if not (path := _path(xs, ys, joined=not is_points)):
        return
    colour = rgb(mark.colour)
    if mark.style in ("fill", "tile"):
        page.fill(path, mark.colour, layout.BAND_OPACITY if mark.style == "fill" else 1)
    elif is_points:
        # A point is a very short stroke with round ends; a ring has a smaller white one on it.
        page.add(f"q 1 J {colour} RG {layout.DOT + layout.THIN_LINE:.2f} w {path} S")
        if mark.style == "rings":
            page.add(f"{rgb(WHITE)} RG {layout.DOT - layout.THIN_LINE:.2f} w {path} S")
        page.add("Q")
    else:
        width = layout.THIN_LINE if mark.style == "bars" else layout.LINE
        dashes = layout.DASHES.get(mark.style)
        pen = f"[{dashes[0]} {dashes[1]}] 0 d" if dashes else "2 J"
        page.add(f"q {pen} {colour} RG {width} w {path} S Q")


def _path(xs: Points, ys: Points, *, joined: bool) -> str:
    steps, pen_down = [], False
    for x, y in zip(xs, ys, strict=True):
        known = math.isfinite(x + y)
        if known and joined:
            steps.append(f"{x:.2f} {y:.2f} {'l' if pen_down else 'm'}")
        elif known:  # Some readers leave out a stroke of no length at all.
            steps.append(f"{x:.2f} {y:.2f} m {x + 0.01:.2f} {y:.2f} l")
        pen_down = known
    return " ".join(steps)


def _text(
    page: Page,
    text: str,
    x: float,
    y: float,
    anchor: tuple[float, float],
    size: float = FONT,
    colour: str = BLACK,
) -> None:
    """Write lines so that (x, y) lies at the `anchor`'s shares of their width and height."""
    lines = text.split("\n")
    height = size * (ASCENT + DESCENT + LINE_PITCH * (len(lines) - 1))
    first = y + (1 - anchor[1]) * height - ASCENT * size
    for i, line in enumerate(lines):
        start = x - anchor[0] * text_width(line, size)
        page.write(line, start, first - i * LINE_PITCH * size, size, colour)


class _Column:
    """Entries of a legend beneath one another, each after a sample of its mark."""

    def __init__(self, entries: Sequence[Mark], size: float, sample_share: float) -> None:
        self._entries, self._size, self._sample = entries, size, sample_share * size
        self._indent = self._sample + SAMPLE_GAP * size
        lines = [line for entry in entries for line in entry.text.split("\n")]
        self.width = self._indent + max(text_width(line, size) for line in lines)
        self.height = size * (1 + LEGEND_PITCH * (len(lines) - 1))

    def draw(self, page: Page, left: float, top: float) -> None:
        size, right = self._size, left + self._sample
        for entry in self._entries:
            y = top - size / 2
            if entry.style in ("dots", "rings"):
                _mark(page, entry, [(left + right) / 2], [y])
            elif entry.style == "fill":
                low, high = y - 0.35 * size, y + 0.35 * size
                _mark(page, entry, [left, right, right, left], [low, low, high, high])
            elif entry.style != "text":
                _mark(page, entry, [left, right], [y, y])
            _text(page, entry.text, left + self._indent, top, (0, 1), size)
            top -= LEGEND_PITCH * size * (1 + entry.text.count("\n"))


def _own_legend(page: Page, chart: Chart) -> None:
    column = _Column(chart.legend, SMALL_FONT, sample_share=0.6)
    margin, padding = LEGEND_MARGIN * SMALL_FONT, LEGEND_PADDING * SMALL_FONT
    width, height = column.width + 2 * padding, column.height + 2 * padding
    level, side = layout.emptiest_corner(chart).split()
    left = margin if side == "left" else PANEL_WIDTH - margin - width
    bottom = margin if level == "lower" else PANEL_HEIGHT - margin - height
    page.fill(f"{left:.2f} {bottom:.2f} {width:.2f} {height:.2f} re", WHITE, layout.LEGEND_OPACITY)
    column.draw(page, left + padding, bottom + height - padding)


def _shared_legend(page: Page, sheet: Sheet) -> None:
    size = layout.SHARED_LEGEND_FONT
    columns = [
        _Column([sheet.legend[i] for i in places], size, sample_share=2)
        for places in np.array_split(range(len(sheet.legend)), sheet.legend_columns)
    ]
    left = (sheet.width - sum(column.width + size for column in columns) + size) / 2
    top = (LEGEND_MARGIN + LEGEND_PADDING) * size + columns[0].height
    for column in columns:
        column.draw(page, left, top)
        left += column.width + size
