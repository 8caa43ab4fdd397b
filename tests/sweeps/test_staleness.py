import shutil

import numpy as np
import pytest
import xarray as xr

from sweeps import verify_store
from sweeps.errors import StaleError
from sweeps.usercode.bundle import gather
from sweeps.usercode.digests import code_digest


def test_an_edited_helper_is_refused_by_name_and_recompute_archives(project):
    project.write("lib/rates.py", "RATE = 0.25")
    project.write(
        "model.py", "from lib import rates\ndef run(M, alpha, seed): return M**-rates.RATE"
    )
    project.write("other.py", "def run(M): return 1 / M")
    project.configure(more='[experiments.other]\nfamily = "custom"\ncell = "other.py:run"')
    project.run()
    old = project.results()

    project.write("lib/rates.py", '"""Rates."""\n\nRATE = (0.25)  # Measured.')
    assert project.run().computed == 0
    project.write("lib/rates.py", "RATE = 0.75")
    with pytest.raises(StaleError, match=r"for toy, lib/rates\.py was edited\."):
        project.run()
    assert "lib/rates.py was edited" in verify_store(project.store).problems[0]
    xr.testing.assert_identical(project.results(), old)

    assert project.run(recompute=True).computed == 24
    np.testing.assert_allclose(project.results("exponents/toy").exponent, 0.75)
    xr.testing.assert_identical(project.results("archive/toy/1/results"), old)
    np.testing.assert_allclose(project.results("archive/toy/1/exponents").exponent, 0.25)
    assert project.run(recompute=True).computed == 0


def test_whatever_the_cells_read_counts_but_not_what_they_write(project):
    project.write("../common/far.py", "SCALE = 2")
    project.write("data/1.txt", "0.5")
    project.write(
        "model.py",
        """
        import importlib, pathlib, sys

        def run(M, alpha, seed):
            sys.path.append("../common")
            with open("calls.log", "a") as log:
                print(M, file=log)
            assert pathlib.Path("calls.log").read_text()
            rate = float(pathlib.Path("data", str(1) + ".txt").read_text())
            return importlib.import_module("far").SCALE * M**-rate
        """,
    )
    assert project.run().counts["done"] == 24
    project.write("calls.log", "")
    assert project.run().computed == 0
    project.write("../common/far.py", "SCALE = 3")
    (project.folder / "data/1.txt").unlink()
    with pytest.raises(StaleError, match=r"common/far\.py was edited and data/1\.txt is gone"):
        project.run()


def test_a_file_that_compiled_code_opens_counts_if_it_was_there_first(project):
    project.write("in.sqlite", "")
    project.write(
        "model.py",
        """
        import sqlite3

        def run(M, alpha, seed):
            sqlite3.connect("out.sqlite").execute("create table if not exists t (x)")
            return 1.0 + sqlite3.connect("in.sqlite").execute("pragma user_version").fetchone()[0]
        """,
    )
    assert (project.run().counts["done"], project.run().computed) == (24, 0)
    shutil.copy(project.folder / "out.sqlite", project.folder / "in.sqlite")
    with pytest.raises(StaleError, match=r"for toy, in\.sqlite was edited\."):
        project.run()


def test_a_changed_definition_or_set_of_axes_is_named(project):
    project.write("model.py", "def run(M, alpha=1, n=2): return 1 / M")
    project.configure("M = [1, 2]")
    project.run()
    project.configure("M = [1, 2]\nn = 3", 'size = "n"')
    with pytest.raises(
        StaleError, match='size was "M" and is now "n" and the axes were M and are now M, n'
    ):
        project.run()
    assert project.run(recompute=True).computed == 2


def test_data_that_changes_in_mid_run_stops_it_but_code_may_be_edited(project):
    project.write("rate.txt", "1")
    project.write(
        "model.py",
        """
        import subprocess

        def run(M, alpha, seed):
            if M == 16:
                subprocess.run("echo 2 > rate.txt; echo broken > model.py", shell=True)
            return M ** -float(open("rate.txt").read())
        """,
    )
    project.configure(more='files = ["rate.txt"]')
    with pytest.raises(StaleError, match=r"rate\.txt changed during the run"):
        project.run()
    results = project.results()
    assert ((results.error == 1 / results.M) | results.error.isnull()).all()


def test_digests_see_meaning_and_are_the_same_on_every_python():
    source = b'def f(x, *, y=1):\n    """Doc."""\n    return [f"{x!r:>{y}}", None, 1e3][x:]\n'
    assert code_digest(source) == "eefdd71348c2fee9ce0adec3627fd17f"
    for old, new in [(b"1e3", b"1000"), (b"None", b"..."), (b"[x:]", b"[:x]"), (b"!r", b"")]:
        assert code_digest(source.replace(old, new)) != code_digest(source)


def test_reading_code_finds_its_modules_and_the_files_that_it_names(project):
    project.write(
        "model.py", 'def run(n):\n    import pkg.a\n    return f"t{n}.npy", "grid.h5", "gone.csv"'
    )
    for name, text in {
        "pkg/__init__.py": "",
        "pkg/a.py": "from . import b",
        "pkg/b.py": "",
    }.items():
        project.write(name, text)
    for name in ("pkg/unused.py", "t1.npy", "grid.h5"):
        project.write(name, "")
    bundle = gather(project.folder, ["model.py:run"], [], [])
    assert set(bundle.digests) == {"model.py", "pkg/__init__.py", "pkg/a.py", "pkg/b.py"}
    assert bundle.opaque() == {"grid.h5"}
    assert set(bundle.packed([]).contents) == {*bundle.digests, "t1.npy", "grid.h5"}
