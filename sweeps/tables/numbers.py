"""Numbers as people, solvers and spreadsheets write them."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

MISSING = {"", "-", "--", "---", "–", "—", "na", "n/a", "nan", "-nan", "none", "null", "#n/a"}
MISSING |= {"<na>", "no log"}
GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d+)?") for mark in ".,"}
SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([\s'’]\d{3})+([.,]\d+)?")
PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|[+-]?inf(inity)?")
OTHER_MARK = {".": ",", ",": "."}
RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
ANNOTATION = re.compile(r" ?(±|\+/-) ?[\d.,e+-]+$| ?\( ?(-?\d+[.,]\d+|[-–—]+) ?\)$")
"""A spread or a rate after a value. A whole number in brackets is neither: 1.2(-3) is 0.0012."""


def decimal_marks(cells: Iterable[Any]) -> set[str]:
    """The marks that these cells prove to be decimal: 0,5 proves one, and 1,024 does not."""
    marks = set()
    for cell in cells:
        if isinstance(cell, str) and (found := re.findall(r"[.,]", cell)):
            if len(found) > 1:
                cell = ANNOTATION.sub("", cell.lower())
                found = re.findall(r"[.,]", cell) or found
            last = found[-1]
            if found.count(last) > 1:
                marks.add(OTHER_MARK[last])
            elif len(found) > 1 or not GROUPED[last].fullmatch(cell):
                marks.add(last)
    return marks


def parse(cell: Any, marks: set[str]) -> float:
    """A cell's value, NaN if it is missing. Raises `ValueError` with the cause.

    `marks` are the decimal marks that the table is known to use.
    """
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    text = str(cell).lower().replace("−", "-")
    if PLAIN.fullmatch(text) and ("." not in text or marks == {"."}):
        return float(text)
    if text in MISSING:
        return math.nan
    text = _with_decimal_point(ANNOTATION.sub("", text), marks)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+$", lambda raised: "^" + raised[0].translate(RAISED), text)
    if ratio := re.fullmatch(r"1 ?/ ?([1-9]\d{0,15})", text):
        return 1 / int(ratio[1])
    if power := re.fullmatch(r"(2|10)\^([+-]?\d{1,2})", text):
        return float(float(power[1]) ** int(power[2]))
    text = re.sub(r" ?[×x·⋅*] ?10\^(?=[+-]?\d+$)", "e", text)
    # Fortran writes 1.0D-03, and leaves the letter out of 1.0-103.
    text = re.sub(r"^(-?\d\.\d+)(?=[+-]\d{3}$)", r"\1e", text.replace("d", "e"))
    if not PLAIN.fullmatch(text):
        raise ValueError("is not a number")
    return float(text)


def is_number(cell: Any) -> bool:
    """Whether the cell is a number under either decimal mark."""
    if isinstance(cell, str):
        return bool(PLAIN.fullmatch(cell)) or _is_number_in_other_notation(cell)
    return isinstance(cell, int | float) and not isinstance(cell, bool) and not math.isnan(cell)


def is_missing(cell: Any) -> bool:
    """Whether the cell is empty, or holds a dash or a word that stands for no value."""
    return isinstance(cell, str) and cell.lower().replace("−", "-") in MISSING


def is_word(cell: Any) -> bool:
    """Whether the cell is neither a number nor the place of a missing one."""
    return not is_number(cell) and not is_missing(cell)


def rough_value(cell: Any) -> float:
    """The value by the cell's own look, or NaN. It helps to find a table, never to fit one."""
    try:
        return parse(cell, decimal_marks([cell]) or {"."})
    except ValueError:
        return math.nan


@lru_cache(maxsize=4096)
def _is_number_in_other_notation(text: str) -> bool:
    return not math.isnan(rough_value(text))


def _with_decimal_point(text: str, marks: set[str]) -> str:
    """The text without thousands marks, and with a point as its decimal mark."""
    if SPACED.fullmatch(text):
        text = re.sub(r"[\s'’]", "", text)
    if "." not in text and "," not in text:
        return text
    if len(marks) != 1:
        raise ValueError(
            "mixes decimal points and commas with the rest of its column; use one of them"
            if marks
            else "may have a decimal mark or a thousands mark; write it as in 1024 or 1.0240"
        )
    (mark,) = marks
    if GROUPED[OTHER_MARK[mark]].fullmatch(text):
        text = text.replace(OTHER_MARK[mark], "")
    return text.replace(mark, ".")
