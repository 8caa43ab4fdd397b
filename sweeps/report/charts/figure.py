"""Charts as matplotlib figures, which a notebook can show and change."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator, NullLocator

from sweeps.report.charts import layout
from sweeps.report.charts.layout import FONT, PANEL_HEIGHT, PANEL_WIDTH, SMALL_FONT, Sheet
from sweeps.report.charts.marks import Chart, Mark

POINTS_AN_INCH = 72
STYLE: dict[Any, Any] = {
    "axes.linewidth": layout.THIN_LINE,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.family": "DejaVu Serif",
    "legend.borderaxespad": 0.2,
    "legend.edgecolor": "none",
    "legend.framealpha": layout.LEGEND_OPACITY,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.25,
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
}


class PanelFigure(Figure):
    """A figure that a notebook shows without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Embed TrueType fonts, as journals ask."""
        with rc_context(STYLE):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=140)
        return image.getvalue()


def _artist(mark: Mark) -> Line2D | Polygon | Text:
    x, y = np.asarray(mark.x, dtype=float), np.asarray(mark.y, dtype=float)
    match mark.style:
        case "text":
            return Text(
                x[0], y[0], mark.text, color=mark.colour, size=SMALL_FONT, ha="center", va="center"
            )
        case "fill" | "tile":
            corners = np.column_stack([x, y]) if len(x) else np.zeros((1, 2))
            alpha = layout.BAND_OPACITY if mark.style == "fill" else 1
            return Polygon(corners, facecolor=mark.colour, alpha=alpha, linewidth=0)
        case "dots" | "rings":
            face = mark.colour if mark.style == "dots" else "white"
            marker: dict[str, Any] = {"ms": layout.DOT, "mfc": face, "mew": layout.THIN_LINE}
            return Line2D(x, y, color=mark.colour, ls="", marker="o", zorder=3, **marker)
        case _:
            width = layout.THIN_LINE if mark.style == "bars" else layout.LINE
            return Line2D(x, y, color=mark.colour, lw=width, ls=(0, layout.DASHES.get(mark.style)))


def _handles(entries: Sequence[Mark]) -> tuple[list[Artist], list[str]]:
    blank = Line2D([], [], linestyle="")
    handles: list[Artist] = [blank if m.style == "text" else _artist(m) for m in entries]
    return handles, [mark.text for mark in entries]


def _draw(panel: Axes, chart: Chart) -> None:
    for axis, view, scale, limits in (
        (chart.x, panel.xaxis, panel.set_xscale, panel.set_xlim),
        (chart.y, panel.yaxis, panel.set_yscale, panel.set_ylim),
    ):
        if axis.log:
            scale("log")
        limits(axis.low, axis.high)
        view.set_major_locator(FixedLocator(list(axis.ticks)))
        view.set_major_formatter(FixedFormatter(list(axis.ticks.values())))
        view.set_minor_locator(NullLocator())
        view.set_label_text(axis.label, size=FONT)
    # Fixed places spare matplotlib from measuring every tick label.
    panel.xaxis.set_label_coords(0.5, -layout.X_LABEL_GAP / PANEL_HEIGHT)
    panel.yaxis.set_label_coords(-layout.Y_LABEL_GAP / PANEL_WIDTH, 0.5)
    panel.set_title(layout.wrapped(chart.title), size=FONT, y=1, pad=layout.TITLE_GAP)
    for name, spine in panel.spines.items():
        spine.set_visible(chart.grid and name in ("left", "bottom"))
    for mark in chart.marks:
        if np.isfinite(mark.y).any():
            panel.add_artist(_artist(mark))
    if chart.legend:
        place: Any = layout.emptiest_corner(chart)
        panel.legend(*_handles(chart.legend), loc=place, fontsize=SMALL_FONT, handlelength=0.6)


def draw(sheet: Sheet) -> Figure:
    """Draw a sheet, with a pair of axes for each panel."""
    width, height = sheet.width, sheet.height
    with rc_context(STYLE):
        figure = PanelFigure(figsize=(width / POINTS_AN_INCH, height / POINTS_AN_INCH))
        for i, chart in enumerate(sheet.charts):
            left, bottom = sheet.corner(i)
            box = (left / width, bottom / height, PANEL_WIDTH / width, PANEL_HEIGHT / height)
            panel = figure.add_axes(box)
            panel.tick_params(
                labelsize=FONT,
                length=layout.TICK_LENGTH,
                width=layout.THIN_LINE,
                pad=layout.TICK_GAP,
            )
            _draw(panel, chart)
        figure.legend(
            *_handles(sheet.legend),
            loc="lower center",
            ncols=sheet.legend_columns,
            fontsize=layout.SHARED_LEGEND_FONT,
            columnspacing=1,
        )
    return figure
