"""One spec gives one answer, whatever the store held before."""

import json

import pytest
import xarray as xr

from storage import Status
from sweeps import fitted_tree, reduce_store, verify_store
from sweeps.report import exponent_records, write_report

MODEL = """
def run(M, alpha, seed):
    return M ** -(9 if seed == 2 else alpha) * (50 if M == 64 else 1)
"""
OTHER = '[experiments.other]\nfamily = "custom"\ncell = "model.py:run"'
SMALL = "alpha = 1\nM = [2, 4, 8, 16]\nseed = [0, 1, 3]"


def test_what_left_the_spec_stays_in_the_store_and_out_of_the_fit(project):
    project.write("model.py", MODEL)
    project.configure("alpha = [1, 2]\nM = [2, 4, 8, 16, 64]\nseed = { count = 4 }", OTHER)
    project.run()
    whole = project.results("exponents/toy")
    assert whole.exponent.sel(alpha=1) > 1.5
    project.configure(SMALL)
    assert project.run().computed == 0
    project.run(store=project.folder / "fresh.zarr")

    fresh = project.results("exponents/toy", project.folder / "fresh.zarr")
    xr.testing.assert_identical(project.results("exponents/toy"), fresh)
    assert fresh.exponent.item() == pytest.approx(1)
    assert exponent_records(fitted_tree(project.store)) == exponent_records(
        fitted_tree(project.folder / "fresh.zarr")
    )
    assert (project.results().status == Status.DONE).sum() == project.results("other").error.count()
    line = "Not fitted: 68 entries outside the last spec."
    page = write_report(project.store, project.folder / "report", pages=0).read_text()
    assert (page.count(line), "<th>other" in page) == (1, False)

    shown = project.command("reduce", "toy.zarr", "--all").stdout
    assert ("other" in shown, "Not fitted" in shown) == (True, False)
    xr.testing.assert_identical(project.results("exponents/toy"), whole)
    assert len(exponent_records(fitted_tree(project.store))) == 4
    shown = project.command("reduce", "toy.zarr").stdout
    assert ("other" in shown, shown.count(line)) == (False, 1)
    xr.testing.assert_identical(project.results("exponents/toy"), fresh)


def test_a_nights_seeds_are_fitted_and_it_never_brings_back_one_that_was_taken_out(project):
    project.write("model.py", MODEL)
    project.configure("alpha = [1, 2]\nM = [2, 4, 8, 16, 64]\nseed = { count = 4 }")
    project.run()
    project.configure(SMALL)
    project.night()
    project.run()
    exponents, results = project.results("exponents/toy"), project.results()
    assert (exponents.seeds.item(), exponents.exponent.item()) == (8, pytest.approx(1))
    assert results.error.sel(seed=slice(4, None)).count() == 4 * 5  # Only on the spec's curve.

    for seeds, fitted in [([0, 1, 3, 8], 8), ([0, 1, 3], 7), ([0, 1, 2, 3], 8)]:
        project.configure(SMALL.replace("[0, 1, 3]", str(seeds)))
        project.run()
        assert project.results("exponents/toy").seeds.item() == fitted


def test_networks_that_left_the_spec_keep_their_predictions(project):
    spec = "[grid]\nq = 1\nr = 1\ngamma = {}\nM = {}\nseed = [0, 1]\n[measure]\np = {}\n"
    spec += '[experiments.toy]\nfamily = "relu"'
    project.write("toy.toml", spec.format([1, 2], [16, 32, 64, 128, 256], [1, 2]))
    project.run()
    whole = project.results("exponents/toy")
    project.write("toy.toml", spec.format([2], [16, 32, 64, 128], [2]))
    project.run()
    project.run(store=project.folder / "fresh.zarr")
    fresh = project.results("exponents/toy", project.folder / "fresh.zarr")
    xr.testing.assert_identical(project.results("exponents/toy"), fresh)
    xr.open_datatree(project.store, engine="zarr").load()
    reduce_store(project.store, everything=True)
    xr.testing.assert_identical(project.results("exponents/toy"), whole)


def test_a_store_without_a_scope_keeps_the_seeds_of_its_nights(project):
    project.write("model.py", MODEL)
    project.configure(SMALL.replace("[0, 1, 3]", "{ count = 3 }"), "[nightly]\nwidth = 99")
    project.night()
    root = json.loads((project.store / "zarr.json").read_text())
    del root["attributes"]["scope"]  # As the first release wrote it.
    (project.store / "zarr.json").write_text(json.dumps(root))
    assert fitted_tree(project.store)["exponents/toy"].seeds.item() == 8
    project.configure(SMALL.replace("[0, 1, 3]", "[0, 1]"))
    project.run()
    exponents = project.results("exponents/toy")
    assert (exponents.seeds.item(), exponents.exponent.item()) == (7, pytest.approx(1))


def test_what_was_taken_out_stays_out_after_recomputing_and_is_not_verified(project):
    project.write("model.py", MODEL)
    project.write("old.py", MODEL)
    project.configure(SMALL.replace("[0, 1, 3]", "[0, 1, 2]"), OTHER.replace("model", "old"))
    project.run()
    project.write("model.py", f"{MODEL}\nEDITED = True")
    (project.folder / "old.py").unlink()
    project.configure(SMALL)
    project.run(recompute=True)
    project.night()
    assert project.results().seed.values.tolist() == [0, 1, 3, 4, 5, 6, 7, 8]
    assert verify_store(project.store).problems == []
