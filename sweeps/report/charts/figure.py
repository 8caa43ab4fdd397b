"""Charts as matplotlib figures, for papers and notebooks."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator, NullLocator

from sweeps.report.charts.marks import Chart, Mark

# In inches: three panels fill the width of a page, and text keeps its size in print.
PANEL_WIDTH, PANEL_HEIGHT = 1.72, 1.5
LEFT, RIGHT, TOP, BOTTOM = 0.53, 0.08, 0.36, 0.42
FONT = 7.0
DASHES = {"dashed": (4.0, 2.5), "dotted": (1.0, 1.6)}
STYLE: dict[Any, Any] = {
    "axes.linewidth": 0.6,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.family": "DejaVu Serif",  # Ships with matplotlib, and embeds faster than its default.
    "legend.borderaxespad": 0.2,
    "legend.edgecolor": "none",
    "legend.framealpha": 0.7,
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
                x[0], y[0], mark.text, color=mark.colour, size=FONT - 1.5, ha="center", va="center"
            )
        case "fill" | "tile":
            corners = np.column_stack([x, y]) if len(x) else np.zeros((1, 2))
            alpha = 0.18 if mark.style == "fill" else 1
            return Polygon(corners, facecolor=mark.colour, alpha=alpha, linewidth=0)
        case "dots" | "rings":
            face = mark.colour if mark.style == "dots" else "white"
            return Line2D(
                x, y, color=mark.colour, ls="", marker="o", ms=2.8, mfc=face, mew=0.6, zorder=3
            )
        case _:
            width = 0.6 if mark.style == "bars" else 1
            return Line2D(x, y, color=mark.colour, lw=width, ls=(0, DASHES.get(mark.style)))


def _handles(entries: Sequence[Mark]) -> tuple[list[Artist], list[str]]:
    blank = Line2D([], [], linestyle="")
    handles: list[Artist] = [blank if m.style == "text" else _artist(m) for m in entries]
    return handles, [mark.text for mark in entries]


def _emptiest_corner(chart: Chart) -> Any:
    """Where a legend hides the fewest points. matplotlib's own search is far slower."""
    scaled = []
    for axis, name in ((chart.x, "x"), (chart.y, "y")):
        values = np.concatenate([[axis.low, axis.high], *(getattr(m, name) for m in chart.marks)])
        values = np.log(values) if axis.log else values
        scaled.append((values[2:] - values[0]) / (values[1] - values[0]))
    x, y = scaled
    height = 0.04 + 0.075 * len(chart.legend)
    hidden = {
        f"{level} {side}": np.sum(in_level & in_side)
        for level, in_level in (("lower", y < height), ("upper", y > 1 - height))
        for side, in_side in (("left", x < 0.55), ("right", x > 0.45))
    }
    return min(hidden, key=hidden.__getitem__)


def _wrapped(title: str) -> str:
    """The title in short lines, broken between coordinates and never within one."""
    return textwrap.fill(title.replace(" = ", "\xa0=\xa0"), 34).replace("\xa0", " ")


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
    panel.xaxis.set_label_coords(0.5, -0.22 / PANEL_HEIGHT)
    panel.yaxis.set_label_coords(-0.39 / PANEL_WIDTH, 0.5)
    panel.set_title(_wrapped(chart.title), size=FONT, y=1, pad=4)
    for name, spine in panel.spines.items():
        spine.set_visible(chart.grid and name in ("left", "bottom"))
    for mark in chart.marks:
        if np.isfinite(mark.y).any():
            panel.add_artist(_artist(mark))
    if chart.legend:
        place = _emptiest_corner(chart)
        panel.legend(*_handles(chart.legend), loc=place, fontsize=FONT - 1.5, handlelength=0.6)


def draw(charts: Sequence[Chart], legend: Sequence[Mark], columns: int = 3) -> Figure:
    """Panels in rows, with the legend that they share beneath them."""
    columns = 2 if len(charts) == 4 else min(columns, len(charts))
    rows = math.ceil(len(charts) / columns)
    drawn = {m.style for chart in charts for m in chart.marks if np.isfinite(m.y).any()}
    legend = [entry for entry in legend if entry.style in drawn] or legend
    legend_columns = min(len(legend), {1: 1, 2: 3}.get(columns, 7))
    foot = 0.08 + 0.12 * math.ceil(len(legend) / legend_columns)
    pitch_x, pitch_y = LEFT + PANEL_WIDTH + RIGHT, TOP + PANEL_HEIGHT + BOTTOM
    width, height = columns * pitch_x, rows * pitch_y + foot
    with rc_context(STYLE):
        figure = PanelFigure(figsize=(width, height))
        for i, chart in enumerate(charts):
            row, column = divmod(i, columns)
            left, bottom = column * pitch_x + LEFT, height - (row + 1) * pitch_y + BOTTOM
            box = (left / width, bottom / height, PANEL_WIDTH / width, PANEL_HEIGHT / height)
            panel = figure.add_axes(box)
            panel.tick_params(labelsize=FONT, length=2, width=0.6, pad=2)
            _draw(panel, chart)
        figure.legend(
            *_handles(legend),
            loc="lower center",
            ncols=legend_columns,
            fontsize=FONT - 1,
            columnspacing=1,
        )
    return figure


def save(figures: Iterable[Figure], path: Path) -> None:
    """Write a PDF with a page for each figure."""
    with (
        rc_context(STYLE),
        warnings.catch_warnings(),
        PdfPages(path, metadata={"CreationDate": None}) as pages,
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for figure in figures:
            pages.savefig(figure)
