"""A cell's result depends on its coordinates alone, so any way to a grid gives the same store."""

import json
import shutil
import warnings

import numpy as np
import pytest
import xarray as xr

from storage import Status, open_results
from sweeps import InputError, export_network, fitted_tree, reduce_store, verify_store
from tests.places import STORES
from tests.sweeping import under_way

NETWORKS = """
[grid]
q = 2
gamma = [1]
M = {M}
seed = {seed}
[measure]
p = {p}
[experiments.relu]
family = "relu"
grid = {{ r = {r} }}
[experiments.matern]
family = "zonal"
grid = {{ beta = [2, 3] }}
"""


def same(one, other):
    xr.testing.assert_identical(one.drop_vars("seconds"), other.drop_vars("seconds"))


def test_networks_grown_in_steps_equal_those_run_at_once(project):
    project.write("toy.toml", NETWORKS.format(M=[32, 128], seed=[0], p=[2], r=[1, 1.5]))
    assert project.run().computed == 6
    before = project.results("relu")
    assert project.run().computed == 0
    project.write("toy.toml", NETWORKS.format(M=[128, 32, 64], seed=[1, 0], p=[2, 1], r=[1.5, 1]))
    summary = project.run()
    assert (summary.counts["done"], summary.counts["inadmissible"]) == (36, 12)
    project.run(workers=2, store=project.folder / "fresh.zarr")

    with warnings.catch_warnings(action="error"):
        for name in ("relu", "matern"):
            same(project.results(name), project.results(name, project.folder / "fresh.zarr"))
        relu, exponents = project.results("relu"), project.results("exponents/matern")
        xr.open_datatree(project.store, engine="zarr").load()
    assert relu.error.dims == ("q", "r", "gamma", "M", "seed", "p", "a")
    assert (relu.M.values.tolist(), relu.p.values.tolist()) == ([32, 64, 128], [1, 2])
    assert (relu.M.dtype, relu.r.dtype, relu.beta.values.ravel().tolist()) == ("i8", "f8", [2.5, 3])
    xr.testing.assert_equal(relu.seconds.sel(M=[32, 128], seed=[0]), before.seconds)
    assert (exponents.verdict.sel(beta=2) == "inadmissible").all()
    assert project.results("exponents/relu/expected").expected_error.notnull().any()

    network = export_network(project.store, "relu", {"r": "1.0", "m": "6.4e1", "seed": 1})
    points = np.random.default_rng(0).standard_normal((5, 3))
    assert (np.maximum(points @ network["centers"].T, 0) @ network["weights"]).shape == (5,)
    for cell, message in [
        ({"r": 1}, "add M=VALUE"),
        ({"r": 7}, "has no r=7"),
        ({"z": 1}, "no axis z"),
    ]:
        with pytest.raises(InputError, match=message):
            export_network(project.store, "relu", cell)
    with pytest.raises(InputError, match="inadmissible"):
        export_network(project.store, "matern", {"beta": 2, "M": 32, "seed": 0})


@pytest.mark.full
def test_a_nested_method_gives_a_size_the_same_error_whatever_the_other_sizes(project):
    spec = "[grid]\nq = 1\nr = 1\ngamma = 1\nseed = [0, 1]\nM = {}\n"
    spec += '[experiments.toy]\nfamily = "relu"\nmethod = "greedy"'
    project.write("toy.toml", spec.format([4, 8, 16]))
    project.run(store=project.folder / "fresh.zarr")
    project.write("toy.toml", spec.format([8]))
    project.run()
    project.write("toy.toml", spec.format([4, 8, 16]))
    assert project.run().computed == 4
    same(project.results(), project.results(store=project.folder / "fresh.zarr"))


def test_an_experiment_with_no_admissible_cell_is_bad_input(project):
    project.write(
        "toy.toml", '[grid]\nq = 2\nbeta = 2\ngamma = 1\nM = 8\n[experiments.toy]\nfamily = "zonal"'
    )
    with pytest.raises(InputError, match="every cell is inadmissible"):
        project.run()
    assert not project.store.exists()


def test_values_added_in_any_order_and_shrinking_loses_nothing(project):
    grid = "alpha = {}\nM = {}\nseed = {}"
    steps = [([2], [64, 4], [2]), ([0.1 + 0.2, 2], [16], [0, 2]), ([1.0], [256, 4], [1])]
    computed = 0
    for step in [*steps, ([1, 2, 0.3], [4, 256, 64, 16], [2, 1, 0]), steps[0]]:
        project.configure(grid.format(*step))
        computed += project.run().computed
        assert all(index.is_monotonic_increasing for index in project.results().indexes.values())
    assert computed == 36
    project.configure(grid.format([0.3, 1, 2], [4, 16, 64, 256], "{ count = 3 }"))
    project.run(workers=2, store=project.folder / "fresh.zarr")
    same(project.results(), project.results(store=project.folder / "fresh.zarr"))
    assert len(np.unique(project.results().error)) == 36


def test_an_interrupted_run_has_current_exponents_and_keeps_its_fit(project):
    project.configure(more="[fit]\nwindow = [16, 256]")
    with under_way(project.spec, workers=1) as sweep:
        sweep.compute_each(sweep.compute)
    assert "exponents" not in open_results(project.store)
    (project.folder / "model.py").unlink()  # Reading needs no code.
    shown = fitted_tree(project.store)["exponents/toy"]
    np.testing.assert_allclose(shown.exponent, [0.5, 1], atol=0.05)
    assert (shown.window_from == 16).all()
    reduce_store(project.store, kappa=1)
    assert project.results("exponents/toy").attrs["window"] == [16, 256]
    reduce_store(project.store, window=())
    attrs = project.results("exponents/toy").attrs
    assert (attrs["kappa"], "window" in attrs) == (1, False)


def test_a_deleted_chunk_is_named_refused_and_recomputed(project):
    project.run()
    clean = project.results()
    assert (verify_store(project.store).rebuilt, verify_store(project.store, cells=0).problems) == (
        3,
        [],
    )
    (project.store / "toy/error/c.0.0.0").unlink()
    (project.store / "exponents/toy/low/c.0").write_bytes(b"rot")
    checked = project.command("verify", "toy.zarr")
    assert (checked.returncode, checked.stdout) == (
        1,
        "the chunk toy/error/c.0.0.0 is missing\nthe chunk exponents/toy/low/c.0 is damaged\n",
    )
    refused = project.command("run", "toy.toml")
    assert refused.returncode == 2
    assert "verify --repair" in refused.stderr
    assert verify_store(project.store, repair=True).repaired
    assert (project.results().status == Status.PENDING).all()
    assert project.run().computed == 24
    same(project.results(), clean)


def test_a_store_of_format_1_opens_whole_and_extends(project):
    fixture = STORES / "format-1"
    shutil.unpack_archive(fixture / "toy.zarr.zip", project.store)
    shutil.copy(fixture / "model.py", project.folder)
    tree = open_results(project.store)
    assert set(tree.children) == {"toy", "relu", "exponents", "history", "archive"}
    assert json.loads(tree["relu"].attrs["definition"])["family"] == "relu"
    assert tree["relu"].error.notnull().all()
    assert fitted_tree(project.store)["exponents/relu"].theory.item() == pytest.approx(0.2)
    old = tree["toy"].to_dataset()

    project.configure("alpha = [0.5, 0.75, 1]\nM = [4, 16, 64, 256]\nseed = { count = 8 }")
    assert project.run().computed == 32
    xr.testing.assert_equal(project.results().error.sel(alpha=[0.5, 1]), old.error)
    # The old cells come out the same today: neither the streams nor the digests have moved.
    project.run(store=project.folder / "fresh.zarr")
    xr.testing.assert_allclose(
        project.results().error, project.results(store=project.folder / "fresh.zarr").error
    )


def test_a_store_of_format_2_opens_whole_and_extends(project):
    fixtures = STORES
    shutil.unpack_archive(fixtures / "format-2/toy.zarr.zip", project.store)
    shutil.copy(fixtures / "format-1/model.py", project.folder)
    assert (open_results(project.store)["toy"].status == Status.DONE).sum() == 24
    assert fitted_tree(project.store).attrs["not_fitted"] == 12
    project.configure("alpha = [0.5, 1]\nM = [4, 16, 64, 256]\nseed = { count = 4 }")
    assert project.run().computed == 8
