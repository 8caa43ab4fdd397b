"""The columns of a table of exponents: how each is written, and its footnotes."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from sweeps.fitting.variables import PROVISIONAL
from sweeps.report import wording
from sweeps.report.wording import Record


class Sign(StrEnum):
    """A sign in a cell that refers to a footnote."""

    ONE_SEED = "†"
    LEFT_OUT = "*"
    PROVISIONAL = "‡"
    ESTIMATED = "≈"
    BEYOND_THEOREM = "§"


FOOTNOTES = {
    Sign.ONE_SEED: "one seed: the interval assumes independent noise",
    Sign.LEFT_OUT: "entries were left out",
    Sign.PROVISIONAL: PROVISIONAL,
    Sign.ESTIMATED: "from an estimate of the target's smoothness",
    Sign.BEYOND_THEOREM: "beyond the theorem, which is proved only for ReLU^r and whole orders a",
}


class Column(NamedTuple):
    """How to write a fit's cell, and which signs that cell holds."""

    text: Callable[[Record], str]
    signs: Callable[[Record], list[Sign]] = lambda fit: []


def _interval_signs(fit: Record) -> list[Sign]:
    if fit["low"] is None:
        return []
    variables = {
        Sign.ONE_SEED: "assumption",
        Sign.LEFT_OUT: "left_out",
        Sign.PROVISIONAL: "awaits_prediction",
    }
    return [sign for sign, variable in variables.items() if fit.get(variable)]


def _interval(fit: Record) -> str:
    return wording.interval(fit["low"], fit["high"]) + "".join(_interval_signs(fit))


def _theory_signs(fit: Record) -> list[Sign]:
    variables = {Sign.ESTIMATED: "from_estimate", Sign.BEYOND_THEOREM: "beyond_theorem"}
    return [sign for sign, variable in variables.items() if fit.get(variable)]


def _theory(fit: Record) -> str:
    text, signs = wording.number(fit["theory"]), _theory_signs(fit)
    if Sign.ESTIMATED in signs:
        text = Sign.ESTIMATED + text
    if Sign.BEYOND_THEOREM in signs:
        text += Sign.BEYOND_THEOREM
    return text


def _with_log(fit: Record) -> str:
    return wording.number(fit["exponent_with_log"]) if fit["theory_kappa"] else ""


def _number(variable: str) -> Column:
    return Column(lambda fit: wording.number(fit[variable]))


COLUMNS = {
    "exponent": _number("exponent"),
    "95% interval": Column(_interval, _interval_signs),
    "law": Column(wording.law),
    "theory": Column(_theory, _theory_signs),
    "predicted": _number("predicted"),
    "limit": _number("limit"),
    "with log": Column(_with_log),
    "window": Column(wording.window),
    "seeds": Column(lambda fit: str(fit["seeds"] or "")),
    "verdict": Column(lambda fit: fit["verdict"]),
}
"""Every column, by its title."""

BRIEF_COLUMNS = ("exponent", "95% interval", "law", "theory", "predicted", "window", "verdict")
"""Those that a terminal or a printed page has room for."""
