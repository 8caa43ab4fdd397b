"""Random convergence studies of known exponents, printed as solvers and libraries print them."""

import io
import math
from dataclasses import dataclass

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

SIZE_TITLES = ["N", "cells", "mesh cells", "n dofs", "unknowns"]
ERROR_TITLES = ["L2", "H1", "Linf", "u L2", "velocity H1", "max error", "e", "flux L2-post", "loss"]
LABELS = ["P1", "linear", "two words", "degree 2", "P2"]
LOG_LINES = [
    "Solving linear variational problem.",
    "Running on 4 processes with degree 2",
    "2026-03-01 12:00:07 INFO finished in 12.5 s",
    "Number of active cells: 1024",
    "3 warnings generated.",
    "Total wall time: 3.25 s, 2 threads",
    "Errors and rates",
]


@dataclass
class Study:
    """Titles and cells of text, with the place of the sizes and each error column's exponent."""

    titles: list
    rows: list
    x: int
    exponents: dict


def random_study(random):
    sizes = [random.choice([3, 4, 10, 64])]
    factor = random.choice([2, 4])
    sizes += [sizes[0] * factor**k for k in range(1, random.randint(3, 6))]
    columns = [(random.choice(SIZE_TITLES), [str(n) for n in sizes])]
    if random.random() < 0.3:
        columns.insert(0, ("level", [str(k) for k in range(len(sizes))]))
    if random.random() < 0.2:
        columns.insert(0, ("method", [random.choice(LABELS)] * len(sizes)))
    x, exponents = len(columns) - 1, {}
    form = random.choice([".3e", ".3E", ".6e", ".4g", ".12f"])
    no_rate = random.choice(["", "", "-", "--", "nan", "0"])
    rate_title = random.choice([None, "rate", "EOC", "{} rate", ""])
    titles = random.sample(ERROR_TITLES, random.randint(1, 3))
    for title, exponent in zip(titles, random.sample([0.5, 1, 1.5, 2], 3), strict=False):
        exponents[len(columns)] = exponent
        constant = 10 ** random.uniform(0, 1.5)
        columns.append((title, [format(constant * n**-exponent, form) for n in sizes]))
        if rate_title is not None:
            rates = [f"{exponent * math.log2(factor):.2f}"] * (len(sizes) - 1)
            columns.append((rate_title.format(title), [no_rate, *rates]))
    if random.random() < 0.3:
        columns.append(("secs", [f"{0.01 * n:.2f}" for n in sizes]))
    titles, cells = zip(*columns, strict=True)
    return Study(list(titles), [list(row) for row in zip(*cells, strict=True)], x, exponents)


def padded(study, align, slack=0):
    table = [study.titles, *study.rows]
    widths = [max(map(len, column)) + slack for column in zip(*table, strict=True)]
    return [[align(c, width) for c, width in zip(row, widths, strict=True)] for row in table]


def aligned(study, random):
    align = random.choice([str.ljust, str.rjust, str.rjust, str.center])
    gap = " " * random.randint(1, 3)
    lines = [gap.join(row) for row in padded(study, align, random.choice([0, 0, 3]))]
    if random.random() < 0.3:
        rule = random.choice("-=─") * len(lines[0])
        lines = [rule, lines[0], rule, *lines[1:], rule]
    return "\n".join(lines)


def centred_titles(study, random):
    """Values to the right, and one title over an error and its untitled rates, as in deal.II."""
    header, *rows = padded(study, str.rjust)
    titles = []
    for title, field in zip(study.titles, header, strict=True):
        if title:
            titles.append((title, len(field)))
        else:
            titles[-1] = titles[-1][0], titles[-1][1] + 1 + len(field)
    centred = [(" " * ((width - len(title)) // 2) + title).ljust(width) for title, width in titles]
    return "\n".join(" ".join(row) for row in [centred, *rows])


def unaligned(study, random):
    gap = random.choice([" ", " ", "  ", "\t\t"])
    return "\n".join(gap.join(filter(None, row)) for row in [study.titles, *study.rows])


def header_out_of_line(study, random):
    """Fields of fixed width under a header that was typed apart, as in Fortran or savetxt."""
    _, *rows = padded(study, str.rjust, random.randint(0, 4))
    header = random.choice(["", "# ", "   "]) + (" " * random.randint(1, 8)).join(study.titles)
    return "\n".join([header, *(" ".join(row) for row in rows)])


def delimited(study, random):
    delimiter = random.choice([",", ";", "\t", "|", ", "])
    text = "\n".join(delimiter.join(row) for row in [study.titles, *study.rows])
    return text.replace(".", ",") if delimiter == ";" else text


def markdown(study, random):
    header, *rows = padded(study, random.choice([str.ljust, lambda cell, _: cell]))
    rows[-1] = [f"**{cell.strip()}**" if cell.strip() else cell for cell in rows[-1]]
    table = [header, ["---:"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in table)


def latex(study, random):
    form = random.choice(["{}", "${}$", r"\num{{{}}}", r"\textbf{{{}}}"])

    def typeset(cell):
        mantissa, _, power = cell.lower().partition("e")
        if form == "${}$" and cell[:1].isdigit() and power:
            return rf"${mantissa} \times 10^{{{int(power)}}}$"
        return form.format(cell) if cell[:1].isdigit() else cell

    rows = [" & ".join(map(typeset, row)) + r" \\" for row in study.rows]
    begin = r"\begin{tabular}{" + "r" * len(study.titles) + "}"
    header = " & ".join(study.titles) + r" \\ \midrule"
    return "\n".join([begin, r"\toprule", header, *rows, r"\bottomrule", r"\end{tabular}"])


def by_pandas(study, random):
    return pd.DataFrame(study.rows, columns=study.titles).to_string(index=False)


def by_rich(study, random):
    table = Table(box=random.choice([box.HEAVY_HEAD, box.ASCII, box.SIMPLE, box.MINIMAL, None]))
    for title in study.titles:
        table.add_column(title, justify=random.choice(["left", "right"]))
    for row in study.rows:
        table.add_row(*row)
    console = Console(file=io.StringIO(), width=300, force_terminal=True)
    console.print(table)
    return console.file.getvalue()


def among_log_lines(text, random):
    before, after = (random.sample(LOG_LINES, random.choice([0, 0, 1, 3])) for _ in range(2))
    return "\n".join([*before, text, *after]) + "\n"
