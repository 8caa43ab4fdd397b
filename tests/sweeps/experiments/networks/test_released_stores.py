"""Stores of the first release open whole, and just the results that have changed go stale."""

import shutil

import numpy as np
import pytest
import xarray as xr

import sweeps
from storage import open_results
from sweeps.errors import StaleError
from sweeps.report import exponent_records, write_report
from tests.places import STORES
from tests.sweeping import under_way

FIXTURE = STORES / "numerics-1"
UNCHANGED = {"l2": {"custom"}, "sup": set()}
UNFORESEEABLE = {"box-fitted", "greedy", "relu-own", "relu-smooth", "zonal"}
"""Their numbers change only if a check finds a peak, or if the weights suit the split error.
A spec does not tell either."""


@pytest.fixture(params=UNCHANGED)
def spec(request, tmp_path):
    for name in ("model.py", f"{request.param}.toml"):
        shutil.copy(FIXTURE / name, tmp_path)
    shutil.unpack_archive(FIXTURE / f"{request.param}.zarr.zip", tmp_path / f"{request.param}.zarr")
    return tmp_path / f"{request.param}.toml"


def test_a_released_store_is_shown(spec):
    tree = sweeps.fitted_tree(spec.with_suffix(".zarr"))
    records = exponent_records(tree)
    assert {record["experiment"] for record in records} == set(tree.attrs["experiments"])
    assert all(record["exponent"] > 0 and record["verdict"] != "slower" for record in records)


@pytest.mark.parametrize("spec", ["sup", pytest.param("l2", marks=pytest.mark.full)], indirect=True)
def test_a_released_store_is_reduced_and_reported(spec, tmp_path):
    store = spec.with_suffix(".zarr")
    before = open_results(store)
    sweeps.reduce_store(store)
    assert write_report(store, tmp_path / "report", pages=1).exists()
    after = open_results(store)
    for name in before.attrs["experiments"]:
        xr.testing.assert_identical(after[name], before[name])


@pytest.mark.parametrize("spec", ["sup", pytest.param("l2", marks=pytest.mark.full)], indirect=True)
def test_just_the_experiments_whose_numbers_change_are_stale(spec, sweep, tmp_path):
    store = spec.with_suffix(".zarr")
    old = open_results(store)
    with pytest.raises(StaleError, match="numerics have changed") as refusal:
        sweep(spec)
    kept = {name for name in old.attrs["experiments"] if f"for {name}," not in str(refusal.value)}
    assert kept == UNCHANGED[spec.stem]

    with under_way(spec, store=tmp_path / "fresh.zarr", workers=1) as running:
        running.compute_each(running.compute)
    fresh = open_results(tmp_path / "fresh.zarr")
    for name in set(old.attrs["experiments"]) - UNFORESEEABLE:
        change = np.abs(fresh[name].error / old[name].error - 1).max()
        assert (change < 1e-9) == (name in kept), name


def test_a_norm_that_is_added_later_makes_nothing_stale(sweep, tmp_path):
    for exponents in ("[1]", "[1, 2, inf]", "[1, 2, inf]"):
        (tmp_path / "s.toml").write_text(
            f"[grid]\nM = [64, 128, 256, 512]\nq = 2\nr = 1\n[measure]\np = {exponents}\n"
            '[experiments.net]\nfamily = "relu"\nmethod = "stratified"\ntarget = "smooth"'
        )
        assert np.isfinite(sweep(tmp_path / "s.toml")("exponents/net").predicted).all()
