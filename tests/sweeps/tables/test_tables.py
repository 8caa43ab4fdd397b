"""Tables as people save them give the clean table's answer, or a message with the cause."""

import openpyxl
import pytest

from sweeps.errors import InputError
from sweeps.fitting import fit_table

ROWS = [(256, 0.5), (1024, 0.0625), (4096, 0.0078125), (16384, 0.0009765625)]
CLEAN = "cells,error\n" + "".join(f"{x},{y}\n" for x, y in ROWS)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        "# " + CLEAN.replace(",", " "),
        GERMAN,
        GERMAN.replace("1024", "1.024").replace("16384", "16 384"),
        CLEAN.replace("1024", '"1,024"').replace("4096", "2^12").replace("0.0625", "6.25D-02"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("cells,error", " Cells , ERROR "),
        "Convergence of cells, by error\n\n" + CLEAN.replace("\n1024", "\n\n,\n1024"),
        CLEAN.replace("\n4096", "\ncells,error\n# refined\n4096"),
    ],
)
def test_a_table_as_it_is_saved_gives_the_clean_answer(fit, text):
    ((_, result),) = fit(text)
    assert result["exponent"] == pytest.approx(1.5)
    assert (result["window_from"], result["window_to"], result["fitted_sizes"]) == (256, 16384, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1024", "1.024"), "line 3: cells = '1.024' may have a decimal mark or"),
        (GERMAN.replace("0,5", "0.5"), "mixes decimal points and commas"),
        (GERMAN.replace(";", ","), "line 2 has 3 cells under a header of 2"),
        (CLEAN.replace("0.5", "big"), "line 2: error = 'big' is not a number"),
        (CLEAN.replace("256", "-1"), "line 2: cells is -1"),
        (CLEAN.replace("error", "err"), "no column 'error'(?s:.*)2  'err': 0.5  0.0625"),
        (CLEAN.replace("error", "error,error"), "columns 2 and 3 are both called"),
        (CLEAN + "256,0.4\n", "lines 2 and 6 both have cells = 256"),
        ("n," + CLEAN.replace("\n", "\nx,").removesuffix("x,") + "Total,21760,0.6", "totals"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("cells,error\n", "no rows"),
        ("cells,error\n2,\n4,-\n", "error has no value in any row"),
        (CLEAN + "65536;0.0001\n", "line 6: cells = '65536;0.0001' is not a number"),
        ("", "empty"),
    ],
)
def test_what_cannot_be_read_is_named(fit, text, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        fit(text)


def test_errors_without_a_logarithm_are_named(fit):
    ((_, result),) = fit(CLEAN + "2,0\n4,-1\n8,\n16,NaN\n")
    assert result["exponent"] == pytest.approx(1.5)
    assert result["left_out"].split("; ") == [
        "line 6 (cells = 2): error is zero",
        "line 7 (cells = 4): error is negative",
        "line 8 (cells = 8): error is missing",
        "line 9 (cells = 16): error is missing",
    ]


def test_step_zero_is_left_out_and_named(fit):
    ((_, result),) = fit(CLEAN + "0,11\n")
    assert result["exponent"] == pytest.approx(1.5)
    assert result["left_out"] == "line 6: cells is zero"


def test_a_logger_may_give_each_metric_a_row_of_its_own(fit):
    rows = "".join(f"{n},{1 / n},\n{n},,{n**-2}\n" for n in (2, 4, 8))
    fits = fit("step,train,test\n" + rows, "step", ["train", "test"])
    assert [(f.labels, f.fit["exponent"], f.fit["left_out"]) for f in fits] == [
        ({"y": "train"}, pytest.approx(1), ""),
        ({"y": "test"}, pytest.approx(2), ""),
    ]


def test_labels_that_look_the_same_are_one_curve(fit):
    labels = ["P1 mesh", "P1\u00a0mesh", "P1  mesh", "P1 mesh\u200b"]
    rows = "".join(f"{label},{x},{y}\n" for label, (x, y) in zip(labels, ROWS, strict=True))
    ((label, result),) = fit("method,cells,error\n" + rows, by=["method"])
    assert (label, result["fitted_sizes"]) == ({"method": "P1 mesh"}, 4)


def test_a_mesh_width_loses_its_coarse_end(fit):
    rows = "".join(f"1/{n},{max(n, 8) ** -2}\n" for n in (2, 4, 8, 16, 32, 64, 128))
    ((_, result),) = fit("h,error\n" + rows, x="h")
    assert (result["x_is"], result["exponent"]) == ("width", pytest.approx(2))
    assert (result["window_from"], result["window_to"]) == (1 / 128, 1 / 8)


def test_rising_errors_at_whole_sizes_diverge_unless_told_otherwise(fit):
    text = "cells,error\n1,1\n2,4\n4,16\n"
    assert fit(text)[0].fit["exponent"] == pytest.approx(-2)
    assert fit(text, x_is="width")[0].fit["exponent"] == pytest.approx(2)


def test_curves_and_seeds_are_told_apart(fit):
    rows = [
        f"{order if seed else float(order)},{seed},{m},{(1 + seed) * m**-order}\n"
        for m in (2, 4, 8, 16)
        for order in (1, 2)
        for seed in range(3)
    ]
    fits = fit("order,run,cells,error\n" + "".join(rows), by=["order"], seed="run")
    assert [(f.labels, f.fit["exponent"], f.fit["seeds"]) for f in fits] == [
        ({"order": 1}, pytest.approx(1), 3),
        ({"order": 2}, pytest.approx(2), 3),
    ]


def test_headers_that_differ_only_in_case_stay_apart(fit):
    text = "Q,q,error\n1,1,1\n4,2,0.25\n16,4,0.0625\n"
    assert [fit(text, x=x)[0].fit["exponent"] for x in "Qq"] == pytest.approx([1, 2])


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "table.xlsx"
    book.active.append(["Notes"])
    for row in [["A title"], [], ["Cells", "Error"], *ROWS]:
        (book["Data"] if "Data" in book else book.create_sheet("Data")).append(row)
    book.save(path)
    assert fit_table(path, "cells", "error")[0].fit["exponent"] == pytest.approx(1.5)
    book.copy_worksheet(book["Data"])
    book.save(path)
    with pytest.raises(InputError, match="Data, Data Copy all have these columns; give --sheet"):
        fit_table(path, "cells", "error")
    assert fit_table(path, "cells", "error", sheet="Data")[0].fit["exponent"] == pytest.approx(1.5)
