"""LaTeX tables, within a document or as bare rows."""

import re
from collections.abc import Iterator

from sweeps.tables.blocks import Search, tables_in
from sweeps.tables.delimited import Cells
from sweeps.tables.markup import latex_to_text
from sweeps.tables.numbers import is_number
from sweeps.tables.readings import Row
from sweeps.tables.table import Table

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_OPTION = r"\[[^\]]*\]"
_NAME = r"(?:tabular[*xy]?|longtable|array|tblr|NiceTabular)"
BEGIN_OR_END = re.compile(rf"\\begin\{{{_NAME}\}}(?:\s*{_OPTION})?|(\\end\{{{_NAME}\}})")
COLUMN_FORMATS = re.compile(rf"(?:\s*\{{[\d.]*(?:\\[a-z]+|cm|mm|in|pt)\}})?\s*{_GROUP}")
COMMENT = re.compile(r"(\\.)|%.*")
DECORATION = re.compile(
    r"\\(?:hline|hdashline|(?:top|mid|bottom)rule|addlinespace|end(?:first)?head|end(?:last)?foot)"
    rf"\b(?:{_OPTION})?"
    rf"|\\(?:cline|cmidrule|hhline|noalign|rowcolor|caption|label)(?:{_OPTION})?(?:\([^)]*\))?{_GROUP}"
    rf"|\\(?:rule|specialrule)(?:{_OPTION})?(?:{_GROUP}){{2,3}}"
)
SEPARATOR = re.compile(r"(?P<row>\\\\\*?(?:\[[^\]]*\])?|\\tabularnewline|\\cr\b)|\\.|[&{}]")
MULTICOLUMN = re.compile(rf"\\multicolumn\s*\{{(\d{{1,3}})\}}\s*(?:{_GROUP}|\w)(.*)", re.DOTALL)
MULTIROW = re.compile(
    rf"\\multirow(?:{_OPTION})?\{{(\d{{1,6}})\}}(?:{_GROUP}|\*)(?:{_OPTION})?(.*)", re.DOTALL
)


def latex_tables(text: str, search: Search) -> list[Table]:
    """The tables of each `tabular` or like environment; if there is none, of the whole text."""
    if "&" not in text or "\\" not in text:
        return []
    text = COMMENT.sub(lambda found: found[1] or "", text)
    bodies = list(_environments(text))
    if not bodies and any("&" in line and "\\\\" in line for line in text.split("\n")):
        bodies = [(1, text)]
    return [
        table for line, body in bodies for table in tables_in(_rows(body, line), Cells(), search)
    ]


def _environments(text: str) -> Iterator[tuple[int, str]]:
    """The first line and the body of each outermost environment."""
    depth = start = counted = 0
    line = 1
    for mark in BEGIN_OR_END.finditer(text):
        if not mark[1]:
            depth += 1
            if depth == 1:
                formats = COLUMN_FORMATS.match(text, mark.end())
                start = (formats or mark).end()
        elif depth:
            depth -= 1
            if not depth:
                line += text.count("\n", counted, start)
                counted = start
                yield line, text[start : mark.start()]


def _rows(body: str, first_line: int) -> Iterator[Row]:
    r"""Rows of plain text. The text of a `\multirow` is repeated in the rows that it spans."""
    body = DECORATION.sub(lambda found: "\n" * found[0].count("\n"), body)
    spanning: dict[int, tuple[int, str]] = {}
    for index, (line, sources) in enumerate(_split(body, first_line)):
        cells: list[str] = []
        for source in sources:
            columns = 1
            if wide := MULTICOLUMN.fullmatch(source):
                columns, source = int(wide[1]), wide[2]
            if tall := MULTIROW.fullmatch(source):
                source = tall[2]
                spanning[len(cells)] = index + int(tall[1]), latex_to_text(source)
            end, from_above = spanning.get(len(cells), (0, ""))
            text = latex_to_text(source) or (from_above if index < end else "")
            # A title belongs to every column that it spans, and a value only to the first.
            cells += [text] + ["" if is_number(text) else text] * (columns - 1)
        if any(cells):
            yield line, cells


def _split(body: str, line: int) -> Iterator[tuple[int, list[str]]]:
    """The last line and the cells' source of each row. Separators within braces do not count."""
    cells: list[str] = []
    depth = start = 0
    for mark in SEPARATOR.finditer(body):
        if mark[0] == "{":
            depth += 1
        elif mark[0] == "}":
            depth = max(depth - 1, 0)
        elif not depth and (mark[0] == "&" or mark["row"]):
            cells.append(body[start : mark.start()].strip())
            line += body.count("\n", start, mark.end())
            start = mark.end()
            if mark["row"]:
                yield line, cells
                cells = []
    rest = body[start:].rstrip()
    yield line + rest.count("\n"), [*cells, rest.strip()]
