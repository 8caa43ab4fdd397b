"""The table of one experiment's exponents as text, for the terminal, the page and LaTeX."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sweeps.fitting.layout import Layout
from sweeps.fitting.variables import PROVISIONAL
from sweeps.report import wording
from sweeps.report.records import Row, split_axes
from sweeps.report.wording import Record

if TYPE_CHECKING:
    import xarray as xr

LONE_SEED = "†"
INCOMPLETE = "*"
UNFINISHED = "‡"
ESTIMATED = "≈"
BEYOND = "§"
FOOTNOTES = {
    LONE_SEED: "one seed: the interval assumes independent noise",
    INCOMPLETE: "entries were left out",
    UNFINISHED: PROVISIONAL,
    ESTIMATED: "from an estimate of the target's smoothness",
    BEYOND: "beyond the theorem, which is proved only for ReLU^r and whole orders a",
}


def _interval(fit: Record) -> str:
    marks = LONE_SEED * bool(fit["assumption"]) + INCOMPLETE * bool(fit.get("left_out"))
    marks += UNFINISHED * fit["window_reason"].endswith(PROVISIONAL)
    return "" if fit["low"] is None else wording.interval(fit["low"], fit["high"]) + marks


def _theory(fit: Record) -> str:
    estimated, beyond = bool(fit.get("from_estimate")), bool(fit.get("beyond_theorem"))
    return ESTIMATED * estimated + wording.number(fit["theory"]) + BEYOND * beyond


def _number(variable: str) -> Callable[[Record], str]:
    return lambda fit: wording.number(fit[variable])


COLUMNS: dict[str, Callable[[Record], str]] = {
    "exponent": _number("exponent"),
    "95% interval": _interval,
    "law": wording.law,
    "theory": _theory,
    "predicted": _number("predicted"),
    "limit": _number("limit"),
    "with log": lambda fit: wording.number(fit["exponent_with_log"]) * bool(fit["theory_kappa"]),
    "window": wording.window,
    "seeds": lambda fit: str(fit["seeds"] or ""),
    "verdict": lambda fit: fit["verdict"],
}


@dataclass(frozen=True)
class Sheet:
    """A table of plain text."""

    name: str
    caption: str
    """What all rows share."""
    header: list[str]
    cells: list[list[str]]
    rows: list[Row]
    footnotes: list[str]


def sheet(name: str, about: list[str], members: list[Row], columns: Collection[str]) -> Sheet:
    """Tabulate rows. What they share goes in the caption, and an empty column is dropped.

    The verdict, if it is among the `columns`, comes last.
    """
    shared, varying = split_axes(members)
    table = [
        (wording.symbol(axis), [wording.label(row.coordinates[axis]) for row in members])
        for axis in varying
    ]
    table += [(title, [COLUMNS[title](row.fit) for row in members]) for title in columns]
    table = [(title, cells) for title, cells in table if any(cells) or title == "exponent"]
    marked = "".join(
        "".join(cells) for title, cells in table if title in ("95% interval", "theory")
    )
    footnotes = [f"{mark} {text}" for mark, text in FOOTNOTES.items() if mark in marked]
    explanations = [wording.explanation(row.fit) for row in members]
    for number, explanation in enumerate(dict.fromkeys(filter(None, explanations)), 1):
        mark = str(number).translate(wording.RAISED)
        footnotes.append(f"{mark} {explanation}")
        for i in (i for i, own in enumerate(explanations) if own == explanation):
            table[-1][1][i] += mark
    return Sheet(
        wording.label(name),
        "; ".join(filter(None, [*about, wording.describe(shared)])),
        [title for title, _ in table],
        [list(line) for line in zip(*(cells for _, cells in table), strict=True)],
        members,
        footnotes,
    )


def about(results: xr.Dataset, exponents: xr.Dataset) -> list[str]:
    """What was run, and any power of the logarithm that the fit assumed."""
    kappa = exponents.attrs["kappa"]
    kind = ", ".join(filter(None, [results.attrs["family"], results.attrs["method"]]))
    against = wording.label(Layout(results).against)
    return [
        kind,
        f"against {against}" * (against not in ("neurons", "M")),
        f"fitted with κ = {kappa:g}" * bool(kappa),
    ]
