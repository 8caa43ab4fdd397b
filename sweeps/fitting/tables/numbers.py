"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable
from typing import Any

MISSING = {"", "-", "--", "–", "—", "na", "n/a", "nan", "none", "null", "#n/a"}
GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d+)?") for mark in ".,"}
SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([\s'’]\d{3})+([.,]\d+)?")
PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]?inf(inity)?")
OTHER = {".": ",", ",": "."}


def decimal_marks(cells: Iterable[Any]) -> set[str]:
    """The marks that these cells prove to be decimal: 0,5 proves one, and 1,024 does not."""
    marks = set()
    for cell in cells:
        if isinstance(cell, str) and (found := re.findall(r"[.,]", cell)):
            last = found[-1]
            if found.count(last) > 1:
                marks.add(OTHER[last])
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
    if text in MISSING:
        return math.nan
    if SPACED.fullmatch(text):
        text = re.sub(r"[\s'’]", "", text)
    if "." in text or "," in text:
        if len(marks) != 1:
            raise ValueError(
                "mixes decimal points and commas with the rest of its column; use one of them"
                if marks
                else "may have a decimal mark or a thousands mark; write it as in 1024 or 1.0240"
            )
        (mark,) = marks
        if GROUPED[OTHER[mark]].fullmatch(text):
            text = text.replace(OTHER[mark], "")
        text = text.replace(mark, ".")
    if ratio := re.fullmatch(r"1 ?/ ?([1-9]\d{0,15})", text):
        return 1 / int(ratio[1])
    if power := re.fullmatch(r"(2|10)\^(-?\d{1,2})", text):
        return float(float(power[1]) ** int(power[2]))
    # Fortran writes 1.0D-03.
    if not PLAIN.fullmatch(text := text.replace("d", "e")):
        raise ValueError("is not a number")
    return float(text)
