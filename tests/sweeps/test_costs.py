"""Bytes and memory follow the work, and not the size of the store."""

import contextlib
import math
import tracemalloc

import numpy as np
import pytest
import xarray as xr

import sweeps
from storage import Status
from storage.folder import Folder
from storage.writer import ROOT_BYTES_A_CHANGE, writing
from sweeps.fitting.flat_results import FlatResults
from sweeps.fitting.reduction import reduce_results
from sweeps.opening import open_sweep
from sweeps.records import Records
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


@pytest.mark.parametrize(
    ("few", "allowance", "is_linear"),
    [
        (1, ROOT_BYTES_A_CHANGE // 20, True),
        pytest.param(1, math.inf, False, marks=pytest.mark.full),  # The root at every change.
        pytest.param(20, ROOT_BYTES_A_CHANGE, True, marks=pytest.mark.full),
    ],
)
def test_ten_times_the_experiments_write_at_most_fifteen_times_the_bytes(
    project, written, monkeypatch, few, allowance, is_linear
):
    monkeypatch.setattr("storage.writer.ROOT_BYTES_A_CHANGE", allowance)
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
    assert (totals[1] <= 15 * totals[0]) == is_linear, totals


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


@contextlib.contextmanager
def allocating_less_than(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


def test_nearly_empty_results_are_widened_filled_and_read_in_little_memory(tmp_path):
    few = {dim: np.array([7]) for dim in "xyz"}
    many = {"x": np.arange(100), "y": np.arange(100), "z": np.arange(200)}
    rows = np.array([[5, 0.5], [1_999_999, 0.25]])
    records = Records(2, np.c_[rows, [0.1, 0.1]], seconds=rows, outputs={"loss": rows})
    store = tmp_path / "s.zarr"
    Results.blank(few, {}).group.to_dataset()  # Imports what it needs.
    # Of six arrays that would each take 8 bytes an entry.
    with allocating_less_than(2 * 8 * 2_000_000), writing(store, create=True) as writer:
        writer.commit({"g": (group := Results.blank(few, {}).group)})
        results = OpenResults(writer, "g", group)
        grow_all({results: many})
        results.add_outputs(["loss"])
        results.record(records)
        results.flush()
        found = Results.stored(writer, "g")
        dataset = found.group.to_dataset()
    last = found.entry(1_999_999)
    assert last[:5] == ({"x": 99, "y": 99, "z": 199}, 0.25, 0.1, 0.25, {"loss": 0.25})
    assert dataset.loss.sel(x=0, y=0, z=5) == 0.5


@pytest.mark.full
def test_a_run_in_a_nearly_empty_store_takes_less_memory_than_two_of_its_seven_arrays(project):
    labels = 300
    many, seeds = list(range(1, labels + 1)), "seed = { count = 3 }"
    for a, b in [(many, 1), (1, many)]:
        configure(project, f"a = {a}\nb = {b}\nM = 1\n{seeds}")
        project.run()
    configure(project, f"a = 1\nb = 1\nM = {many[:20]}\n{seeds}")
    with allocating_less_than(2 * 8 * labels**2 * 20 * 3):
        project.run()
        tree = sweeps.fitted_tree(project.store)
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
