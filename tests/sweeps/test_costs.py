"""Bytes and memory follow the work, and not the size of the store."""

import tracemalloc

import numpy as np
import pytest
import xarray as xr

import sweeps
from storage import Status
from storage.folder import Folder
from storage.writer import writing
from sweeps.fitting.flat_results import FlatResults
from sweeps.fitting.reduction import reduce_results
from sweeps.opening import open_sweep
from sweeps.results import OpenResults, Results, grow_all

MODEL = """
from pathlib import Path

def run(M, rng, a=1, b=1):
    error = float(Path("scale.txt").read_text()) * M**-a * (1 + 0.1 * rng.random())
    return {"error": error, "loss": error**2, "steps": a + b}
"""


@pytest.fixture
def written(monkeypatch):
    """The key and the size of each file that is written to a store."""
    files, write = [], Folder.write

    def counting(self, contents):
        files.extend((key, len(content)) for key, content in contents.items())
        write(self, contents)

    monkeypatch.setattr(Folder, "write", counting)
    return files


def commits(written):
    return sum(key == "zarr.json" for key, _ in written)


def configure(project, grid, experiments=1):
    project.write("model.py", MODEL)
    project.write("scale.txt", "2")
    table = '[experiments.e{}]\nfamily = "custom"\ncell = "model.py:run"\ntheory = 1\n'
    project.write("toy.toml", f"[grid]\n{grid}\n" + "".join(map(table.format, range(experiments))))


@pytest.mark.parametrize("few", [1, pytest.param(20, marks=pytest.mark.full)])
def test_ten_times_the_experiments_write_at_most_fifteen_times_the_bytes(
    project, written, monkeypatch, few
):
    monkeypatch.setattr("storage.writer.ROOT_BYTES_A_CHANGE", 2**16 * few // 20)
    totals = []
    for count in (few, 10 * few):
        configure(project, "M = [4, 16, 64]", count)
        written.clear()
        with open_sweep(project.spec, store := project.folder / f"{count}.zarr", 1) as sweep:
            for name in sweep.studies:  # In turn, so that no two share a checkpoint.
                sweep.compute(name)
        totals.append(sum(size for _, size in written))
        last = project.results(f"e{count - 1}", store)
        assert (last.loss == last.error**2).all()
        assert "scale.txt" in last.inputs
    assert totals[1] <= 15 * totals[0]


def test_a_refit_is_one_commit(project, written):
    configure(project, "M = [4, 16, 64]", 2)
    with open_sweep(project.spec, workers=1):
        written.clear()
    sweeps.reduce_store(project.store, kappa=1, everything=True)
    assert commits(written) == 1
    assert {project.results(f"exponents/e{i}").kappa for i in range(2)} == {1}
    assert sweeps.fitted_tree(project.store)["exponents/e1"].kappa == 1


def test_results_grow_in_one_commit_and_keep_what_was_not_flushed(tmp_path, written):
    groups = {name: Results.blank({"n": np.array([2, 4])}, {}).group for name in "xyz"}
    with writing(store := tmp_path / "s.zarr", create=True) as writer:
        writer.commit(groups)
        x, y, z = (OpenResults(writer, name, group) for name, group in groups.items())
        x.set_pending(x.untried(), pending=True)
        written.clear()
        grow_all({x: {"n": np.array([3])}, y: {"n": np.array([8])}, z: {"n": np.array([2])}})
        grow_all({x: x.axes})
        assert commits(written) == 1
        assert not any(key.startswith("z/") for key, _ in written)
        y.set_pending(y.on({"n": np.array([8])}), pending=True)
        y.flush()
    found = [xr.open_zarr(store, group=name).status.values.tolist() for name in "xyz"]
    assert found == [[1, 0, 1], [0, 0, 1], [0, 0]]


@pytest.mark.parametrize("labels", [pytest.param(300, marks=pytest.mark.full), 150])
def test_a_nearly_empty_store_takes_less_memory_than_three_of_its_seven_arrays(project, labels):
    many, seeds = list(range(1, labels + 1)), "seed = { count = 3 }"
    for a, b in [(many, 1), (1, many)]:
        configure(project, f"a = {a}\nb = {b}\nM = 1\n{seeds}")
        project.run()
    configure(project, f"a = 1\nb = 1\nM = {many[:20]}\n{seeds}")
    tracemalloc.start()
    try:
        project.run()
        tree = sweeps.fitted_tree(project.store)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * 8 * labels**2 * 20 * 3
    assert tree.not_fitted == 6 * (labels - 1)
    assert tree["exponents/e0"].verdict.item() == "consistent"
    stored = xr.open_zarr(project.store, group="e0").sel(M=1, seed=2)
    assert stored.steps.sel(a=1).values.tolist() == [1 + b for b in many]


def test_unrequested_curves_come_out_as_if_each_had_been_fitted(monkeypatch):
    rng, sizes = np.random.default_rng(0), 2 ** np.arange(2, 8)
    status = np.zeros((4, 6, 2, 3), np.uint8)
    status[1, :, :, 0] = status[2, :3, :, 2] = Status.DONE
    status[3, :, :, 1], status[0, 0, 0, 2] = Status.INADMISSIBLE, Status.PENDING
    errors = (1 + 0.1 * rng.random(status.shape)) / sizes[:, None, None]
    dims = ("x", "n", "seed", "y")
    results = xr.Dataset(
        {
            "status": (dims, status),
            "error": (dims, np.where(status == Status.DONE, errors, np.nan)),
            "reason": (dims, np.where(status == Status.INADMISSIBLE, "cannot", "").astype(object)),
        },
        {"x": range(4), "n": sizes, "seed": range(2), "y": range(3)},
        {"size": "n"},
    )
    theory = xr.Dataset({"theory": ("x", [2, 1.0, 3]), "note": ("x", list("abc"))}, {"x": range(3)})
    found = reduce_results(results, theory)
    assert (found.verdict != "").sum() == 4
    assert found.note.sel(y=0).values.tolist() == ["a", "b", "c", ""]
    monkeypatch.setattr(FlatResults, "is_requested", lambda flat: np.ones(12, bool))
    xr.testing.assert_identical(found, reduce_results(results, theory))
