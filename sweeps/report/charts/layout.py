"""Where things stand in a figure, and how they are drawn: shared by the PDFs and the notebooks."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np

from sweeps.report.charts.marks import Chart, Mark

# In points: three panels fill the width of a page, and text keeps its size in print.
PANEL_WIDTH, PANEL_HEIGHT = 124.0, 108.0
LEFT, RIGHT, TOP, BOTTOM = 38.0, 6.0, 26.0, 30.0
X_LABEL_GAP, Y_LABEL_GAP, TITLE_GAP = 16.0, 28.0, 4.0
TICK_LENGTH, TICK_GAP = 2.0, 2.0
FONT, SHARED_LEGEND_FONT, SMALL_FONT = 7.0, 6.0, 5.5
THIN_LINE, LINE, DOT = 0.6, 1.0, 2.8
DASHES = {"dashed": (4.0, 2.5), "dotted": (1.0, 1.6)}
BAND_OPACITY, LEGEND_OPACITY = 0.18, 0.7


class Sheet:
    """Panels in rows, with the legend that they share beneath them."""

    def __init__(self, charts: Sequence[Chart], legend: Sequence[Mark], columns: int) -> None:
        self.charts = charts
        self.columns = 2 if len(charts) == 4 else min(columns, len(charts))
        self.legend = [entry for entry in legend if _is_drawn(entry.style, charts)] or legend
        self.legend_columns = min(len(self.legend), {1: 1, 2: 3}.get(self.columns, 7))
        foot = 6 + 9 * math.ceil(len(self.legend) / self.legend_columns)
        self.width = self.columns * (LEFT + PANEL_WIDTH + RIGHT)
        self.height = math.ceil(len(charts) / self.columns) * (TOP + PANEL_HEIGHT + BOTTOM) + foot

    def corner(self, panel: int) -> tuple[float, float]:
        """The lower left corner of a panel's plotting area, from that of the sheet."""
        row, column = divmod(panel, self.columns)
        return (
            column * (LEFT + PANEL_WIDTH + RIGHT) + LEFT,
            self.height - (row + 1) * (TOP + PANEL_HEIGHT + BOTTOM) + BOTTOM,
        )


def _is_drawn(style: str, charts: Sequence[Chart]) -> bool:
    marks = (mark for chart in charts for mark in chart.marks if mark.style == style)
    return any(np.isfinite(mark.y).any() for mark in marks)


def emptiest_corner(chart: Chart) -> str:
    """Where a legend hides the fewest points, such as "lower left"."""
    across, up = chart.points()
    x, y = chart.x.shares(across), chart.y.shares(up)
    height = 0.04 + 0.075 * len(chart.legend)
    hidden = {
        f"{level} {side}": int(np.sum(in_level & in_side))
        for level, in_level in (("lower", y < height), ("upper", y > 1 - height))
        for side, in_side in (("left", x < 0.55), ("right", x > 0.45))
    }
    return min(hidden, key=hidden.__getitem__)


def wrapped(title: str) -> str:
    """The title in short lines, broken between coordinates and never within one."""
    return textwrap.fill(title.replace(" = ", "\xa0=\xa0"), 34).replace("\xa0", " ")
