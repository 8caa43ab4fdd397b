"""The table of exponents in LaTeX, needing no package."""

import functools
import re
from collections.abc import Iterable

from pylatexenc.latexencode import unicode_to_latex

from sweeps.report.text_table import TextTable
from sweeps.report.wording import RAISED

ROWS_A_TABLE = 36
"""A longer table is split, since a float cannot break across pages."""

PREAMBLE = r"""% Compiles as it stands, and can be \input into a paper.
\def\eignetend{}
\expandafter\ifx\csname @nodocument\endcsname\relax\else
  \documentclass{article}
  \addtolength{\oddsidemargin}{-2cm}\addtolength{\textwidth}{4cm}
  \def\eignetend{\end{document}}
  \begin{document}
\fi
"""

LOWERED = {raised: plain for plain, raised in RAISED.items()}
SPECIAL = re.compile(r"([⁻⁰¹²³⁴-⁹]+)|([|])|(-(?=\d))|([^\x00-\xff])")
SAFE = re.compile("[\u0100-\u017f\u0391-\u03c9–—†∞≤≥−]")


def _character(character: str) -> str:
    if SAFE.match(character):
        return str(unicode_to_latex(character, unknown_char_policy="unihex"))
    return rf"\texttt{{[U+{ord(character):04X}]}}"


@functools.lru_cache(4096)
def escape(text: str) -> str:
    """Text that pdfLaTeX prints as it is. A letter that its fonts lack becomes its code point."""
    pieces, position = [], 0
    for match in SPECIAL.finditer(text):
        pieces.append(unicode_to_latex(text[position : match.start()]))
        raised, bar, minus, other = match.groups()
        if raised:
            pieces.append(f"$^{{{raised.translate(LOWERED)}}}$")
        else:
            pieces.append("$|$" if bar else "$-$" if minus else _character(other))
        position = match.end()
    return "".join([*pieces, unicode_to_latex(text[position:])])


def _line(cells: Iterable[str]) -> str:
    # The braces keep a leading [ or * from being read as an argument of the last \\.
    return "    " + " & ".join(f"{{{escape(cell)}}}" for cell in cells) + r" \\"


def to_latex(tables: Iterable[TextTable]) -> str:
    """One `table` for each experiment, or several if it is long."""
    lines = [PREAMBLE]
    floats = [(t, start) for t in tables for start in range(0, len(t.cells), ROWS_A_TABLE)]
    for number, (table, start) in enumerate(floats, 1):
        continued = ", continued" if start else ""
        caption = f"Exponents of {table.name} ({table.caption}){continued}."
        lines += [
            r"\begin{table}[htbp]",
            r"  \centering\footnotesize\setlength{\tabcolsep}{4pt}",
            r"  \renewcommand{\arraystretch}{1.2}",
            rf"  \caption{{{escape(' '.join([caption, *(f'{n}.' for n in table.footnotes)]))}}}",
            rf"  \smallskip\begin{{tabular}}{{{'l' * len(table.header)}}}",
            r"    \hline",
            _line(table.header) + r" \hline",
            *map(_line, table.cells[start : start + ROWS_A_TABLE]),
            r"    \hline",
            r"  \end{tabular}",
            r"\end{table}",
            # LaTeX holds only so many floats at a time.
            r"\clearpage" if number % 16 == 0 else "",
        ]
    return "\n".join([*lines, r"\eignetend", ""])
