"""`run --keep` and `run --only`."""

import json

import numpy as np
import pytest
import xarray as xr

from sweeps import fitted_tree, merge_stores, plan_sweep, verify_store
from sweeps.errors import InputError, StaleError
from sweeps.results import Results
from sweeps.studies.sampling import spread_sample
from tests.conftest import GRID, MODEL

full = pytest.mark.full

CELL = """
import time, eignet

def run(M, alpha, rng):
    if (M, alpha) == (4, 1):
        raise eignet.InadmissibleError("too coarse")
    return {"error": M**-alpha * (1 + rng.random()), "work": M, "clock": time.time()}
"""
OTHER = '[experiments.other]\nfamily = "custom"\ncell = "other.py:run"\n'


@full
def test_an_edit_that_alters_nothing_is_kept_and_recorded(project):
    project.write("model.py", CELL)
    project.run()
    before = project.results()
    project.write("model.py", CELL + "def unrelated(): ...")
    with pytest.raises(StaleError, match="`--keep` checks a sample"):
        project.run()
    plans = [plan_sweep(project.spec, pilot=0, keep=keep)[0] for keep in (False, True)]
    assert [(plan.to_do, plan.may_be_kept) for plan in plans] == [(24, True), (0, True)]
    assert project.run(keep=True).computed == 0
    xr.testing.assert_equal(project.results(), before)

    project.write("model.py", CELL.replace("rng):", "rng, c=1):").replace("M**", "c * M**"))
    project.configure(f"{GRID}\nc = [1, 2]")
    assert (project.run(keep=True).computed, project.run().computed) == (24, 0)
    first, second = json.loads(project.results().attrs["kept_changes"])
    assert first["changes"] == second["changes"] == ["model.py was edited"]
    assert 8 <= first["cells"] <= 12
    assert verify_store(project.store, cells=48).problems == []


@full
@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("M**-alpha", "(M + (M * alpha == 32))**-alpha", "error at alpha=0.5 M=64 seed=. was"),
        ("(4, 1)", "(3, 1)", "M=4 seed=. was inadmissible and is now"),
        ("(M, alpha) == (4, 1)", "M == 4", "is now inadmissible"),
        ('"work": M', '"work": M + (M == 256)', "work at .* was 256 and is now 257"),
        ('"work": M', '"work": M / (M != 16)', "M=16 seed=. was .* and now fails"),
    ],
)
def test_an_edit_that_alters_a_corner_is_refused_and_nothing_changes(project, old, new, named):
    project.write("model.py", CELL)
    project.run()
    before = {path: path.read_bytes() for path in project.store.rglob("*") if path.is_file()}
    project.write("model.py", CELL.replace(old, new))
    with pytest.raises(StaleError, match=named):
        project.run(keep=True)
    assert {
        path: path.read_bytes() for path in project.store.rglob("*") if path.is_file()
    } == before


@full
def test_a_new_seed_axis_is_kept_only_if_the_old_cells_are_seed_zero(project):
    noisy = "import random\ndef run(M{}): return (1 + random.random()) / M"
    project.write("model.py", noisy.format(""))
    project.configure("M = [1, 2, 4]")
    project.run()
    project.configure("M = [1, 2, 4]\nseed = [0, 1]")
    project.write("model.py", noisy.format(", rng").replace("random.random", "rng.random"))
    with pytest.raises(StaleError, match="cannot be kept"):
        project.run(keep=True)
    project.write("model.py", noisy.format(", seed"))
    assert project.run(keep=True).computed == 3
    assert verify_store(project.store, cells=6).problems == []


@full
def test_edited_data_is_kept_and_tracked_anew_on_workers_of_their_own(project):
    project.write("c.txt", "2")
    project.write("model.py", "def run(M): return float(open('c.txt').read()) / M")
    cluster = '[cluster]\nclass = "distributed.LocalCluster"\nhost = "127.0.0.1"'
    project.configure("M = [1, 2]", cluster)
    project.run()
    project.write("c.txt", "2.0")
    assert project.run(keep=True).computed == 0
    project.write("c.txt", "3")
    with pytest.raises(StaleError, match=r"c\.txt was edited, and the error at"):
        project.run(keep=True)


@full
def test_with_recompute_it_keeps_what_agrees_and_replaces_the_rest(project):
    project.write("other.py", MODEL)
    project.configure(more=OTHER)
    project.run()
    project.write("model.py", MODEL + "X = 1")
    project.write("other.py", MODEL.replace("0.1", "0.2"))
    assert project.run(keep=True, recompute=True).computed == 24
    assert "kept_changes" in project.results().attrs
    assert "kept_changes" not in project.results("other").attrs
    assert project.results("archive/other/1/results").error.count() == 24
    project.configure(more=f'size = "alpha"\n{OTHER}')
    with pytest.raises(StaleError, match="`--keep` cannot accept other options"):
        project.run(keep=True)


@pytest.mark.parametrize("seconds", [0.001, 1000])
def test_a_sample_has_every_label_and_the_extremes_however_slow(seconds):
    axes = {"c": np.arange(30), "d": np.arange(3), "n": np.arange(12), "seed": np.arange(1000)}
    results = Results.blank(axes, {"norm": np.arange(2)})
    results.group.variables["seconds"].values[:] = seconds
    done = np.ones((30, 3, 12, 1000, 2), bool)
    done[7, 1, 3, 5, 1] = False
    done = done.reshape(-1, 2)
    sample = spread_sample(results, [done, ~done], "n").reshape(30, 3, 12, 1000, 2)
    at = np.nonzero(sample.any(axis=-1))
    assert [len(set(labels)) for labels in at[:3]] == [30, 3, 12]
    assert sample[7, 1, 3, 5, 1] & sample[0, 0, 0, 0, 0] & sample[-1, -1, -1, -1, 0]
    assert sample[0, :, -1].any() & sample[-1, :, 0].any()
    assert len(at[0]) == 256 if seconds < 1 else 64 <= len(at[0]) < 100


def test_only_computes_one_experiment_and_takes_nothing_out_of_the_tables(project):
    project.write("other.py", MODEL)
    project.configure(more=OTHER)
    with pytest.raises(InputError, match="no experiment othre; did you mean other"):
        project.run(only=["othre"])
    assert project.run(only=["other"]).computed == 24
    project.write("other.py", "no Python")
    project.configure(GRID.replace("0.5, ", ""), OTHER)
    assert project.run(only=["toy"]).computed == 12
    tree = fitted_tree(project.store)
    assert tree.attrs["experiments"] == ["toy", "other"]
    assert tree["exponents/other"].exponent.count() == 2


@full
def test_the_command_takes_both_options(served):
    served.write("other.py", MODEL)
    served.configure(more=OTHER)
    served.run()
    for file in ("model.py", "other.py"):
        served.write(file, MODEL + "X = 1")
    assert "--keep serves instead for toy, other" in served.command("plan", "toy.toml").stdout
    ran = served.command("run", "toy.toml", "--keep", "--only", "toy")
    assert (ran.returncode, "other" in ran.stdout) == (0, True)
    assert "toy: the sample agrees" in ran.stderr + ran.stdout
    assert "kept_changes" not in served.results("other").attrs


@full
def test_a_union_with_the_store_that_is_too_large_is_called_that(project):
    project.write("model.py", "def run(M, x, y): return 1 / M")
    project.configure("M = 1\nx = { count = 5000 }\ny = 0")
    project.run()
    project.configure("M = 1\nx = 0\ny = { count = 5000 }")
    with pytest.raises(InputError, match=r"union .* store \(5,000 × 5,000 × 1\); .*--store"):
        project.run()


@pytest.mark.full
def test_errors_in_a_tiny_unit_are_still_told_apart(project):
    model = "import os\ndef run(M): return {} * 1e-20 / M * float(os.environ.get('SCALE', 1))"
    project.write("model.py", model.format(1))
    project.configure("M = [1, 2, 4]")
    project.run()
    assert verify_store(project.store).problems == []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCALE", "2")
        assert verify_store(project.store).problems
        project.run(store=project.folder / "other.zarr")
    with pytest.raises(InputError, match="cannot be merged"):
        merge_stores(project.store, project.folder / "other.zarr")
    project.write("model.py", model.format(2))
    with pytest.raises(StaleError, match="cannot be kept"):
        project.run(keep=True)
