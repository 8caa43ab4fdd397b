"""Tables as solvers and libraries print them give the right exponent, or a refusal."""

import io
from collections import Counter
from random import Random

import numpy as np
import pandas as pd
import pytest

from sweeps.errors import InputError
from sweeps.fitting import fit_table
from sweeps.tables.loading import load_curves
from tests.sweeps.tables import printers

# In every table that can be read, the column "error" is 1/cells² on three or more rows.
FRAME = pd.DataFrame({"cells": [2, 4, 8], "H1": [0.5, 0.25, 0.125], "error": [4**-1, 4**-2, 4**-3]})
FIRST = "cells error\n2 0.25\n4 0.0625\n8 0.015625\n"
SECOND = "cells error\n3 0.3\n6 0.15\n12 0.075\n"


def saved_by_numpy(**options):
    text = io.StringIO()
    np.savetxt(text, FRAME.to_numpy(), **options)
    return text.getvalue()


READABLE = {
    "titles of two words over untitled rates": """
cells      u H1        flux error
    2 5.000e-01    - 2.500e-01    -
    4 2.500e-01 1.00 6.250e-02 2.00
    8 1.250e-01 1.00 1.562e-02 2.00
""",
    "a title whose space is over the gap before the rates": """
cells  pressure H1    velocity L2
    2 5.000e-01    - 2.500e-01    -
    4 2.500e-01 1.00 6.250e-02 2.00
    8 1.250e-01 1.00 1.562e-02 2.00
""",
    "a title that is only over the rates": """
cells       error
    2   0.25    -    -
    4 0.0625 4.00 2.00
    8 0.0156 4.00 2.00
""",
    "blank rates": """
  cells     H1   rate    error   rate   secs
      2    0.5            0.25           0.4
      4   0.25   1.00   0.0625   2.00    0.8
      8  0.125   1.00   0.0156   2.00    1.6
""",
    "rates in brackets, and a unit": """
cells     error             time
    2  2.50e-01             0.4 s
    4  6.25e-02 (2.00)      0.8 s
    8  1.56e-02 (2.00)      1.6 s
""",
    "an empty column": """
  cells   test    error   secs
      2            0.25    0.4
      4          0.0625    0.8
      8          0.0156    1.6
""",
    "left-aligned between rules, among log lines": """
Running on 4 processes with degree 2
-------------------------------
cells    L2 error    L2 rate
-------------------------------
2        0.25        0
4        0.0625      2
8        0.01562     2
Total wall time: 3.25 s, 2 threads
""",
    "a header of two rows": """
             H1             L2
cells    norm  rate    error  rate
    2     0.5           0.25
    4    0.25  1.00   0.0625  2.00
    8   0.125  1.00   0.0156  2.00
""",
    "bars between groups of columns": """
cells |     H1  rate |  error  rate
    2 |    0.5     - |   0.25     -
    4 |   0.25  1.00 | 0.0625  2.00
    8 |  0.125  1.00 | 0.0156  2.00
""",
    "a box with a title over two columns": """
+-------+---------------+
|       |     error     |
| cells | value  | rate |
+-------+--------+------+
| 2     | 0.25   |      |
| 4     | 0.0625 | 2.0  |
| 8     | 0.0156 | 2.0  |
""",
    "Markdown": r"""
| **Cells** | $\|u\|$ | `error` | EOC |
|---:|---|---|---|
| 2 | 0.5 | 2.5×10<sup>-1</sup> | — |
| 4 | 0.25 | **0.0625** ± 0.001 | 2.0 |
| 8 | 0.125 | 1.5625×10⁻² (2.0) | 2.0 |
""",
    "a code fence": f"# Results\nOn 3 meshes, in 2 norms:\n```\n{FRAME}\n```\nThe rate is 2.\n",
    "LaTeX with booktabs": r"""
\begin{tabular}{@{}l S[table-format=1.2e-1] c cc@{}} \toprule
 & \multicolumn{2}{c}{$H^1$} & \multicolumn{2}{c}{Error} \\ \cmidrule(lr){2-3}
\# cells & {Norm} & Order &
  Norm & Order \\ \midrule
2 & 0.5 & --- & $2.5\times10^{-1}$ & \\[2pt] % 3 & 1 & 1 & 1 & 1 \\
$2^{2}$ & 0.25 & 1 & \num{6.25e-2} & 2 \\ \hline
\textbf{8} & 0.125 & 1 & $\frac{1}{64}$ & 2
\end{tabular}
""",
    "bare LaTeX rows": FIRST.replace(" ", " & ").replace("\n", " \\\\\n"),
    "pandas, with its index": FRAME.to_string(),
    "pandas, with a named index": FRAME.set_index("cells").to_string(),
    "numpy.savetxt": saved_by_numpy(header="made today\ncells H1 error"),
    "Fortran": " cells error\n     2  2.5D-01\n     4  6.25D-02\n     8  1.5625-002\n",
    "runs of tabs": "cells\t\terror\t\trate\n2\t0.25\t-\n4\t0.0625\t2.0\n8\t0.0156\t2.0\n",
    "unaligned, without the first rates": (
        "cells H1 rate error rate\n2 0.5 0.25\n4 0.25 1.0 0.0625 2.0\n8 0.125 1.0 0.0156 2.0\n"
    ),
    "beside a table of other columns": FIRST + "\ncells secs\n2 1.5\n4 2.5\n",
}
TITLES = {
    "titles of two words over untitled rates": "flux error",
    "a title whose space is over the gap before the rates": "velocity L2",
    "left-aligned between rules, among log lines": "L2 error",
    "a header of two rows": "L2 error",
}


@pytest.fixture
def exponents(tmp_path):
    """The slope of each curve that is read from the text, none of whose rows may be left out."""

    def run(text, x="cells", y="error", **options):
        path = tmp_path / "table.txt"
        path.write_text(text, encoding="utf-8")
        curves = load_curves(path, x, [y], **options).curves
        assert all(len(curve.x) >= 3 and not curve.left_out for curve in curves)
        return [-np.polyfit(np.log(c.x), np.log(c.errors[:, 0]), 1)[0] for c in curves]

    return run


def near(exponent):
    """Errors are printed to three digits or more, and the other columns' exponents are far off."""
    return pytest.approx(exponent, abs=0.005)


@pytest.mark.parametrize("layout", READABLE)
def test_a_layout_gives_the_right_column(exponents, layout):
    assert exponents(READABLE[layout], y=TITLES.get(layout, "error")) == [near(2)]


@pytest.mark.parametrize(
    ("text", "y", "message"),
    [
        (READABLE["a title whose space is over the gap before the rates"], "L2", "no column 'L2'"),
        (READABLE["blank rates"], "5", "holds the convergence rates of column 4"),
        (READABLE["blank rates"], "rate", "columns 3 and 5 are both called"),
        (READABLE["an empty column"], "test", "test has no value in any row"),
        (
            "cells H1 error t\n2 0.5 0.25\n4 0.25 0.0625 2\n8 0.125 0.01 4\n",
            "error",
            "has 3 values",
        ),
        ("cells,H1,rate,error,rate\n2,0.5,0.25\n4,0.25,1,0.06,2\n", "error", "line 2 is short"),
        ("cells  error\n  256   0.25\n1 024   0.06\n4 096   0.01\n", "error", "one number or two"),
        ("| cells | ||e|| | error |\n| 2 | 0.5 | 0.25 |\n| 4 | 0.25 | 0.06 |", "error", "a bar"),
        ("cells & error \\\\\n2 & 1.2\\e{3} \\\\\n4 & 1.1 \\\\", "error", "is not a number"),
        ("cells & error \\\\\n2 & 0.1 \\\\\n4 & \\sqrt\\num \\\\", "error", "is not a number"),
        ("| cells | error |\n| 2 | 0.5 |\n| 4*4*4 | 0.25 |", "error", "is not a number"),
        ("cells error\n2 1.2(-1)\n4 0.03\n8 0.007\n", "error", "no column|is not a number"),
        ("cells   error\n    2    2.50 (-1)\n    4    6.25 (-2)\n", "error", "is not a number"),
        ("cells   error\n  512    0.25\n    1 k  0.06\n", "error", "'1 k' is not a number"),
        ("n      cells  error\n0  2  0.2500  0.500\n1  4  0.0625  0.250\n", "error", "no column"),
        (FIRST + "16k 0.001\n", "error", "'16k' is not a number"),
    ],
)
def test_a_refusal_shows_how_the_columns_were_read(exponents, text, y, message):
    with pytest.raises(InputError, match=f"({message}).*\nThe columns of .* read as:\n   1  "):
        exponents(text, y=y)


def test_columns_by_number_need_no_header(exponents):
    assert exponents(saved_by_numpy(), "1", "3") == [near(2)]
    assert exponents("0,5;0,25\n0,25;0,0625\n0,125;0,015625\n", 1, 2) == [near(-2)]
    assert exponents(pd.DataFrame(FRAME.to_numpy()).to_csv(index=False), 1, 3) == [near(2)]
    assert exponents("P1 2 0.25 1\ncubic 4 0.0625 1\nQ 8 0.015625 1\n", 2, 3) == [near(2)]
    with pytest.raises(InputError, match="counted from 1"):
        exponents(FIRST, 0, 1)


@pytest.mark.parametrize("printed", [pd.DataFrame.to_csv, pd.DataFrame.to_string])
def test_a_title_that_is_a_number_is_no_column_number(exponents, printed):
    text = printed(FRAME.set_axis(["cells", 3, 64], axis=1), index=False)
    assert exponents(text, y="title:3") == [near(1)]
    assert exponents(text, y="column:3") == exponents(text, y="64") == [near(2)]
    with pytest.raises(InputError, match="write title:3 or column:3"):
        exponents(text, y="3")


def test_a_label_with_a_space_does_not_shift_the_numbers(exponents):
    rows = "".join(f"degree 2 {n:6} {n**-2:9.6f}\n" for n in (2, 4, 8))
    assert exponents("  method  cells     error\n" + rows, "2", "3", by=["method"]) == [near(2)]
    with pytest.raises(InputError, match="counted in more than one way"):
        exponents("method cells error\n" + rows, "2", "3")
    with pytest.raises(InputError, match="may be one label or two"):
        exponents("method cells L2 error\n" + rows)


def test_a_multirow_label_covers_its_rows(exponents):
    frame = pd.concat({"P1": FRAME, "P2": FRAME.assign(error=FRAME.error**2)}, names=["method"])
    assert exponents(frame.to_latex(), by=["method"]) == [near(2), near(4)]


@pytest.mark.parametrize(
    "between",
    ["\nLinear\ncells error\n", "\nLinear elements\n", "Restart\n", 2 * "Step 1 of 3 failed\n"],
)
def test_one_of_several_tables_must_be_chosen(exponents, between):
    text = FIRST + between + SECOND.partition("\n")[2]
    with pytest.raises(InputError, match=r"2 tables have these columns.*\n   1  lines 2 to 4"):
        exponents(text)
    assert [exponents(text, table_number=n) for n in (1, 2)] == [[near(2)], [near(1)]]
    with pytest.raises(InputError, match="--table must be from 1 to 2"):
        exponents(text, table_number=3)


@pytest.mark.parametrize("names", [("cells", "error"), ("2", "3")])
@pytest.mark.parametrize("line", [2, 3, 4])
def test_no_row_is_lost_to_a_warning_within_the_table(exponents, names, line):
    lines = ["method cells error", *(f"P1 {n} {n**-2}" for n in (2, 4, 8, 16))]
    assert exponents("\n".join(lines), *names) == [near(2)]
    lines.insert(line, "Warning: the solver is slow")
    with pytest.raises(InputError, match="2 tables have these columns"):
        exponents("\n".join(lines), *names)


def test_sizes_may_go_on_after_a_break_but_not_start_again(exponents):
    assert exponents(FIRST + "\ncells error\n16 0.00390625\n") == [near(2)]
    with pytest.raises(InputError, match="cells starts again on line 7"):
        exponents(FIRST + "\n" + SECOND)


@pytest.mark.parametrize(
    ("printer", "least_read"),
    [
        (printers.aligned, 0.85),
        (printers.centred_titles, 0.85),
        (printers.delimited, 0.9),
        (printers.markdown, 0.9),
        (printers.latex, 0.9),
        (printers.by_pandas, 0.9),
        (printers.by_rich, 0.9),
        # Many of these can be read in two ways, by a person too.
        (printers.header_out_of_line, 0.5),
        (printers.unaligned, 0.3),
    ],
)
def test_a_random_table_gives_its_exponent_or_is_refused(exponents, printer, least_read):
    random, outcomes = Random(0), Counter()
    for _ in range(50):
        study = printers.random_study(random)
        text = printers.among_log_lines(printer(study, random), random)
        y, exponent = random.choice(list(study.exponents.items()))
        for names in ((study.titles[study.x], study.titles[y]), (f"{study.x + 1}", f"{y + 1}")):
            try:
                assert exponents(text, *names) == [near(exponent)], f"{names}\n{text}"
                outcomes["read"] += 1
            except InputError:
                outcomes["refused"] += 1
    assert outcomes["read"] >= least_read * outcomes.total()


@pytest.mark.parametrize("label", ["linear dg", "degree 2"])
def test_a_label_and_a_title_of_two_words_each_shift_no_column(tmp_path, label):
    rows = [f"{n} {label} {n**-2:g} {n**-1:g} {n**-3:g} {n + 0.5}" for n in (4, 8, 16, 128)]
    (table := tmp_path / "t.txt").write_text("\n".join(["N method L2 H1 max CPU time", *rows]))
    with pytest.raises(InputError, match="columns 2 and 3 are one label, 'H1' is over the wrong"):
        fit_table(table, "N", "H1")
    assert fit_table(table, "N", "column:5")[0].fit["exponent"] == pytest.approx(1)
    table.write_text(table.read_text().replace("method L2", "method kind L2").replace("CPU ", ""))
    assert fit_table(table, "N", "H1", by=["kind"])[0].fit["exponent"] == pytest.approx(1)
    rows = [f"{n + 0.5} {n} {n**-2:g} {n**-1:g} {label}" for n in (4, 8, 16, 128)]
    table.write_text("\n".join(["CPU time N L2 H1 method", *rows]))
    with pytest.raises(InputError, match="columns 5 and 6 are one label, 'N' is over the wrong"):
        fit_table(table, "N", "L2")
