"""How numbers, axes and verdicts are written, the same in every output."""

import math
from collections.abc import Mapping
from typing import Any

from sweeps.fitting.variables import EXPONENTIAL, POWER_AND_FLOOR

Record = Mapping[str, Any]

SYMBOLS = {"gamma": "γ", "beta": "β", "input_dim": "Q"}
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def label(value: Any) -> str:
    """An axis value, on one line and free of control characters."""
    if isinstance(value, float):
        return "∞" if value == math.inf else f"{value:.12g}"
    return "".join(c if c.isprintable() else " " for c in str(value))


def symbol(axis: str) -> str:
    """An axis name, as the paper writes it."""
    return SYMBOLS.get(axis, label(axis))


def describe(axes: Record) -> str:
    """Axes with their values: `q = 2, γ = 0.5`."""
    return ", ".join(f"{symbol(name)} = {label(value)}" for name, value in axes.items())


def number(value: float | None) -> str:
    """An exponent, or nothing if it is unknown."""
    # Adding 0 turns −0 into 0.
    return "" if value is None else f"{round(value, 3) + 0.0:.3f}"


def interval(low: float | None, high: float | None) -> str:
    """An interval, rounded outwards so that it never looks tighter than it is."""
    if low is None or high is None:
        return ""
    down, up = math.floor(low * 1000 + 1e-6), math.ceil(high * 1000 - 1e-6)
    return f"[{number(down / 1000)}, {number(up / 1000)}]"


def raised(whole: int) -> str:
    """A whole number as a superscript: `¹⁶`."""
    return str(whole).translate(RAISED)


def power(base: int, exponent: int) -> str:
    """A power with its exponent raised: `2¹⁶`."""
    return f"{base}{raised(exponent)}"


def size(value: float) -> str:
    """A size, as a power of two where it is one."""
    exponent = round(math.log2(value))
    if abs(exponent) >= 4 and value == 2.0**exponent:
        return power(2, exponent)
    return f"{value:.0f}" if 1 <= value < 1e9 and value == int(value) else f"{value:.4g}"


def window(fit: Record) -> str:
    """The fitted window, as in `2⁸–2¹⁶`; or nothing if there is no fit."""
    ends = (fit["window_from"], fit["window_to"])
    return "" if None in ends else "–".join(map(size, ends))


def law(fit: Record) -> str:
    """What was fitted, unless it is a plain power."""
    if fit["model"] == EXPONENTIAL:
        return f"exponential, rate {fit['exponential_rate']:.3g}"
    return f"floor {fit['floor']:.3g}" if fit["model"] == POWER_AND_FLOOR else ""


def explanation(fit: Record) -> str:
    """Why a curve is slower, or what an inconclusive one lacks; nothing for the others."""
    if fit.get("verdict") == "slower":
        return label(f"{fit['cause']} ({fit['reason']})" if law(fit) else fit["cause"])
    if fit.get("verdict") != "inconclusive":
        return ""
    if not fit["model"]:
        return label(fit["window_reason"])
    return f"{label(fit['advice'])} would help" if fit["advice"] else label(fit["reason"])


def duration(seconds: float) -> str:
    """A time to about two figures: `0.4 s`, `45 s`, `12 min`, `3.5 h`."""
    if seconds < 0.1:
        return "under 0.1 s"
    value, unit = seconds, "s"
    if seconds >= 3600:
        value, unit = seconds / 3600, "h"
    elif seconds >= 60:
        value, unit = seconds / 60, "min"
    return f"{value:,.0f} {unit}" if value >= 10 else f"{value:.2g} {unit}"


def count(n: int, noun: str, plural: str = "") -> str:
    """A count with its noun: `1 curve`, `2 curves`."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"
