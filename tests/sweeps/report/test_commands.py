"""`show`, `reduce`, `report` and `fit`, as a user runs them."""

import csv
import json
import re
import shutil
import subprocess
import sys

import pytest
import xarray as xr


def eignet(*words, encoding="utf-8"):
    command = [sys.executable, "-c", "from flows.cli import main; main()", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding=encoding, check=False)


def test_show_gives_progress_reasons_and_exponents(custom, labels):
    shown = eignet("show", custom)
    text = " ".join(shown.stdout.split())
    assert shown.returncode == 0
    assert "own_model 234 0 0 6 0" in text
    assert "6 entries failed: ValueError: <b>too large</b> & [red]rough" in text
    assert "no theory to compare with" in text
    assert all(label in text for label in labels)


def test_show_keeps_stdout_for_the_records(networks):
    as_json, as_csv = (eignet("show", networks, "--format", name) for name in ("json", "csv"))
    records = json.loads(as_json.stdout, parse_constant=pytest.fail)
    rows = list(csv.DictReader(as_csv.stdout.splitlines()))
    assert len(records) == len(rows) == 12
    assert [float(row["low"]) if row["low"] else None for row in rows] == [
        r["low"] for r in records
    ]
    assert "inadmissible" in as_json.stderr


def test_reduce_keeps_a_setting_until_it_is_changed(custom, tmp_path):
    store = shutil.copytree(custom, tmp_path / "copy.zarr")

    def refit(*words):
        assert eignet("reduce", store, *words).returncode == 0
        return xr.open_zarr(store, group="exponents/own_model").load()

    windowed = refit("--window", "128:")
    assert (windowed.window_from == 128).all()
    with_log = refit("--kappa", 1)
    assert (with_log.window_from == 128).all()
    assert (with_log.exponent > windowed.exponent + 0.1).all()
    original = xr.open_zarr(custom, group="exponents/own_model").load()
    xr.testing.assert_equal(refit("--window", "auto", "--kappa", 0), original)


def test_report_prints_the_page(custom, tmp_path):
    assert eignet("report", custom, "-o", tmp_path).stdout == f"{tmp_path / 'index.html'}\n"


def test_fit_prints_exponents_and_names_what_it_left_out(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(
        "kind,h,e\n" + "".join(f"=A1,{h},{h * h}\n" for h in (0.5, 0.2, 0.1)) + "=A1,1,0"
    )
    words = ["fit", path, "--x", "h", "--y", "e", "--by", "kind"]
    fitted = eignet(*words, "--format", "csv")
    (row,) = csv.DictReader(fitted.stdout.splitlines())
    assert (row["kind"], float(row["exponent"])) == ("'=A1", pytest.approx(2))
    assert "line 5 (h = 1): e is zero" in fitted.stderr
    assert "h is a mesh width" in eignet(*words).stdout


def test_fit_judges_a_claim(tmp_path):
    path = tmp_path / "table.csv"
    rates = {"P1": 2, "P2": 3, "broken": 1}
    lines = [
        f"{name},{2.0**-k},{2.0 ** (-k * s)}" for name, s in rates.items() for k in range(1, 6)
    ]
    path.write_text("\n".join(["model,h,e", *lines]))
    words = ["fit", path, "--x", "h", "--y", "e", "--by", "model", "--theory"]
    records = json.loads(eignet(*words, 2, "--format", "json").stdout)
    assert [(r["model"], r["fit_model"], r["verdict"]) for r in records] == [
        ("P1", "power", "consistent"),
        ("P2", "power", "faster"),
        ("broken", "power", "slower"),
    ]
    assert "unexplained" in eignet(*words, 2).stdout
    refused = eignet(*words, -2)
    assert (refused.returncode, "must be the positive s" in refused.stderr) == (2, True)


def test_fit_survives_an_encoding_without_its_symbols(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    path = tmp_path / "table.csv"
    rows = "".join(f"{n},{1 / n},{n**-2}\n" for n in (2, 4, 8))
    path.write_text("n,é,γ\n" + rows, encoding="utf-8")
    words = ["fit", path, "--x", "n", "--y", "é", "--y", "3"]
    shown = eignet(*words, encoding="cp1252").stdout
    assert "y \\u221d n^-exponent" in shown
    assert re.search(r"é +\|1\.000", shown)
    records = csv.DictReader(eignet(*words, "--format", "csv").stdout.splitlines())
    assert [(r["y"], round(float(r["exponent"]), 6)) for r in records] == [("é", 1), ("γ", 2)]


def test_a_long_table_is_cut_short_and_says_so(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(
        "k,n,e\n" + "".join(f"{k},{n},{1 / n}\n" for k in range(600) for n in (1, 2, 4))
    )
    shown = eignet("fit", path, "--x", "n", "--y", "e", "--by", "k").stdout
    assert "100 more rows" in shown
    assert shown.count("all sizes") == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["show", "absent.zarr"], "absent.zarr"),
        (["reduce", "absent.zarr", "--window", "5"], "write FROM:TO"),
        (["fit", "absent.csv", "--x", "a", "--y", "b"], "absent.csv: it cannot be read"),
    ],
)
def test_bad_input_is_one_line_and_status_2(words, message):
    refused = eignet(*words)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
    assert message in refused.stderr
