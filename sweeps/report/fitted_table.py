"""The exponents of someone's own table, for the terminal and for other programs."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from sweeps.fitting.variables import EVERYDAY_NAMES
from sweeps.report import wording
from sweeps.report.columns import sheet
from sweeps.report.records import Row
from sweeps.report.terminal import render
from sweeps.tables.fitting import TableFit


def as_rows(fits: Sequence[TableFit]) -> list[Row]:
    """A column that is named like one of the fit's figures gets the prefix `by_`."""
    rows = []
    for i, (labels, fit) in enumerate(fits):
        taken = fit.keys() - EVERYDAY_NAMES
        axes = {"by_" * (name in taken) + name: value for name, value in labels.items()}
        rows.append(Row("", i, axes, {}, fit))
    return rows


def fit_summary(rows: list[Row], x: str, ys: Sequence[str], kappa: float) -> RenderableType:
    """The table, under the law that was fitted and over the reasons for its windows."""
    x, is_size = wording.label(x), rows[0].fit["x_is"] == "size"
    y = ys[0] if len(ys) == 1 else "y"
    law = f"{y} ∝ {x}^{'-' * is_size}exponent" + f" · |log {x}|^{kappa:g}" * bool(kappa)
    kind = f"{x} is a {'size' if is_size else 'mesh width'}"
    judged = ("theory", "verdict") if "verdict" in rows[0].fit else ()
    text = sheet(law, [kind], rows, ("exponent", "95% interval", "law", "window", "seeds", *judged))
    reasons = defaultdict(list)
    for row in rows:
        reasons[row.fit["window_reason"]].append(wording.describe(row.axes))
    notes = [
        reason if len(reasons) == 1 else f"{reason} ({textwrap.shorten('; '.join(curves), 300)})"
        for reason, curves in reasons.items()
    ]
    if is_size and any((row.fit["high"] or 0) < 0 for row in rows):
        notes.append(f"Errors rise with {x}. If it is a mesh width, give --x-is width.")
    return Group(render(text), *map(Text, notes))
