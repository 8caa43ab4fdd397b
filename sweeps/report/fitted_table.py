"""The exponents of someone's own table, for the terminal and for other programs."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from sweeps.fitting.variables import EVERYDAY_NAMES
from sweeps.report import wording
from sweeps.report.records import Row
from sweeps.report.terminal import render
from sweeps.report.text_table import tabulate
from sweeps.tables.fitting import TableFit


def as_rows(fits: Sequence[TableFit]) -> list[Row]:
    """A row for each fit. A column named like one of the fit's variables gets the prefix `by_`."""
    rows = []
    for i, (labels, fit) in enumerate(fits):
        taken = fit.keys() - EVERYDAY_NAMES
        axes = {f"by_{name}" if name in taken else name: value for name, value in labels.items()}
        rows.append(Row("", i, axes, {}, fit))
    return rows


def fit_summary(rows: list[Row], x: str, ys: Sequence[str], kappa: float) -> RenderableType:
    """The table, under the law that was fitted and over the reasons for its windows."""
    x, is_size = wording.label(x), rows[0].fit["x_is"] == "size"
    y = ys[0] if len(ys) == 1 else "y"
    law = f"{y} ∝ {x}^-exponent" if is_size else f"{y} ∝ {x}^exponent"
    if kappa:
        law += f" · |log {x}|^{kappa:g}"
    kind = f"{x} is a {'size' if is_size else 'mesh width'}"
    judged = ("theory", "verdict") if "verdict" in rows[0].fit else ()
    columns = ("exponent", "95% interval", "law", "window", "seeds", *judged)
    text = tabulate(law, kind, [], rows, columns)
    reasons = defaultdict(list)
    for row in rows:
        reasons[row.fit["window_reason"]].append(wording.describe(row.axes))
    footnotes = [
        reason if len(reasons) == 1 else f"{reason} ({textwrap.shorten('; '.join(curves), 300)})"
        for reason, curves in reasons.items()
    ]
    if is_size and any((row.fit["high"] or 0) < 0 for row in rows):
        footnotes.append(f"Errors rise with {x}. If it is a mesh width, give --x-is width.")
    return Group(render(text), *map(Text, footnotes))
