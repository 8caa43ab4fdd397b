"""A copy made during a run takes each file at another moment, as a slow rsync does."""

import random
import shutil

import numpy as np
import pytest
import xarray as xr

from storage import Status, StoreDamagedError, open_results
from storage.damage import Damage, find_damage, repair
from storage.entries import blank_results
from storage.folder import Folder
from storage.open_group import OpenGroup
from storage.store import Store
from storage.writer import writing
from sweeps import InputError, export_network, fitted_tree, reduce_store, verify_store
from tests.places import STORES

MODEL = """
def run(M, alpha, rng):
    return {"error": M**-alpha * (1 + 0.1 * rng.random()), "neurons": M**2}
"""
NETWORKS = """
[grid]
q = 1
gamma = 1
r = 1
M = {M}
seed = [0, 1]
[measure]
p = {p}
[experiments.toy]
family = "relu"
"""


def files_of(store):
    paths = (path for path in store.rglob("*") if path.is_file())
    return {path.relative_to(store).as_posix(): path.read_bytes() for path in paths}


def lay_out(store, files):
    shutil.rmtree(store, ignore_errors=True)
    for key, content in files.items():
        (store / key).parent.mkdir(parents=True, exist_ok=True)
        (store / key).write_bytes(content)


@pytest.fixture
def moments(monkeypatch):
    """The files of a store after each write."""
    seen, write = [], Folder.write

    def watched(self, contents):
        write(self, contents)
        seen.append(files_of(self.path))

    monkeypatch.setattr(Folder, "write", watched)
    return seen


def first_version(key, moments):
    return next(files[key] for files in moments if key in files)


def assert_only_true_values(found, truth):
    """Each finished entry has all the figures of the true one, and no other has an error."""
    truth = truth.reindex_like(found)
    finished = found.status.isin([Status.DONE, Status.UNRESOLVED])
    assert found.error.where(~finished).isnull().all()
    for name in set(truth.data_vars) - {"seconds", "reason"} if finished.any() else ():
        xr.testing.assert_equal(found[name].where(finished), truth[name].where(finished))
    assert (found.seconds.notnull() | ~finished).all()


def test_entries_whose_figures_were_copied_too_early_are_found_and_computed(project, moments):
    project.write("model.py", MODEL)
    project.run()
    truth, exponents, final = project.results(), project.results("exponents/toy"), moments[-1]
    np.testing.assert_allclose(exponents.exponent, [0.25, 0.5], atol=0.03)  # Against neurons.
    assert verify_store(project.store, cells=0).problems == []

    early = {
        key: first_version(key, moments)
        for key in (f"toy/{name}/c.0.0.0" for name in ("error", "seconds", "neurons"))
    }
    early["zarr.json"] = next(m["zarr.json"] for m in moments if b"toy/error" in m["zarr.json"])
    assert b"neurons" not in early["zarr.json"]
    for key, content in early.items():
        lay_out(project.store, final | {key: content})
        (problem,) = verify_store(project.store, cells=0).problems
        assert "toy has lost the figures of 24 finished entries" in problem
        assert (open_results(project.store)["toy"].status == Status.PENDING).all()
    lay_out(project.store, final | {"toy/neurons/c.0.0.0": early["toy/neurons/c.0.0.0"]})
    assert fitted_tree(project.store)["exponents/toy"].exponent.isnull().all()

    leftovers = [
        project.store / f"{key}.{'0' * 32}.partial"
        for key in ("zarr.json", "exponents/zarr.json", "toy/error/c.0.0.0")
    ]
    for path in leftovers:
        path.write_bytes(b"half")
    assert project.run().computed == 24
    assert_only_true_values(project.results(), truth)
    xr.testing.assert_equal(project.results("exponents/toy"), exponents)
    assert verify_store(project.store, cells=0).problems == []
    assert not any(path.exists() for path in leftovers)


@pytest.fixture
def opened(tmp_path):
    """Of two cells with two measures each, none of them computed yet."""
    group = blank_results({"M": np.array([1, 2]), "p": np.array([2, np.inf])})
    group.add("bandwidth", ("M",), np.float64)
    with writing(tmp_path / "s.zarr", create=True) as writer:
        writer.commit({"g": group})
        yield OpenGroup(writer, "g", group)


def enter(opened, at, **figures):
    for name, value in figures.items():
        opened.put(name, np.array([at]), np.array([value]))
    opened.flush()


def statuses(store):
    return open_results(store)["g"].status.values.ravel().tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("error", [2, 1, 3, 2]),
        ("uncertainty", [2, 1, 1, 2]),
        ("unresolved_error", [2, 2, 1, 2]),
        ("reason", [2, 2, 1, 2]),
        ("bandwidth", [2, 2, 1, 1]),
        ("status/digests", [2, 1, 1, 1]),
        ("status", [2, 0, 4, 0]),
    ],
)
def test_just_the_entries_that_lack_a_figure_are_lost(opened, name, expected):
    store = opened.writer.place.path
    enter(opened, 0, error=0.5, status=Status.DONE)  # Its other figures are rightly NaN.
    enter(opened, 2, reason="it crashed", status=Status.FAILED)
    if name == "error":
        enter(opened, 3, error=0.1)
    early = {k: v for k, v in files_of(store).items() if k.startswith(f"g/{name}/c.")}
    enter(opened, 1, error=0.4, uncertainty=0.01, bandwidth=8.0, status=Status.DONE)
    figures = {"unresolved_error": 0.2, "uncertainty": 0.3, "reason": "too few points"}
    enter(opened, 2, **figures, status=Status.UNRESOLVED)
    enter(opened, 3, error=0.1, status=Status.DONE)
    assert statuses(store) == [2, 2, 3, 2]
    lay_out(copy := store.with_name("copy.zarr"), files_of(store) | early)
    assert statuses(copy) == expected


def test_entries_are_lost_under_a_root_that_does_not_list_their_inputs(opened):
    store = opened.writer.place.path
    early_reader, early_root = Store(store), (store / "zarr.json").read_bytes()
    opened.writer.commit({}, annotations={"g": {"inputs": '{"mesh.dat": "1f"}'}})
    enter(opened, 0, error=0.5, status=Status.DONE)
    assert early_reader.examine("g").lost == 0

    lay_out(copy := store.with_name("copy.zarr"), files_of(store) | {"zarr.json": early_root})
    assert find_damage(Store(copy)) == Damage(entries={"g": 1})
    with writing(copy) as writer:  # No other change of the attributes makes up for it.
        writer.commit({}, annotations={"g": {"kappa": 1}})
    assert statuses(copy) == [1, 0, 0, 0]


def test_chunks_of_an_earlier_generation_with_the_same_keys_are_lost(opened):
    store = opened.writer.place.path
    enter(opened, 0, error=0.5, status=Status.DONE)
    early = files_of(store)
    for _ in range(4):
        opened.writer.commit({"g": opened.group})
    root = {"zarr.json": (store / "zarr.json").read_bytes()}
    lay_out(copy := store.with_name("copy.zarr"), early | root)
    assert (statuses(store), statuses(copy)) == ([2, 0, 0, 0], [1, 0, 0, 0])


def test_a_store_of_format_1_loses_the_entries_that_lack_a_figure(project):
    shutil.unpack_archive(STORES / "format-1" / "toy.zarr.zip", project.store)
    store = Store(project.store)
    assert find_damage(store) == Damage()
    group, files = store.read("relu"), files_of(project.store)
    for cell, name in enumerate(["error", "seconds", "neurons"]):
        group.variables[name].values.flat[cell] = np.nan
        files |= store.chunks("relu", name).encode(group.variables[name].values)
    lay_out(project.store, files)
    assert find_damage(store) == Damage(entries={"relu": 3})

    with writing(project.store) as writer:
        repair(writer)
    assert find_damage(Store(project.store)) == Damage()
    assert (project.results("relu").status == Status.PENDING).sum() == 3


@pytest.mark.full
def test_any_mix_of_moments_gives_true_values_and_recovers(project, moments, monkeypatch):
    monkeypatch.setattr("storage.layout.CHUNK_ENTRIES", 8)
    for sizes, norms in [([16, 64], [2]), ([16, 64, 128], [2]), ([16, 32, 64, 128], "[2, inf]")]:
        project.write("toy.toml", NETWORKS.format(M=sizes, p=norms))
        project.run()
    truth, exponents, history = project.results(), project.results("exponents/toy"), list(moments)
    for files in history:  # What a kill leaves has lost nothing.
        lay_out(project.store, files)
        assert find_damage(Store(project.store)) == Damage()

    rng = random.Random(0)
    for turn in range(12):
        first = rng.randrange(2, len(history))
        span = history[first : first + rng.choice([3, 6, 12, 100])]
        mix = {}
        for key in sorted(set().union(*span)):  # Every other copy misses no file.
            mix[key] = rng.choice([files for files in span if key in files or turn % 2]).get(key)
        lay_out(project.store, {key: content for key, content in mix.items() if content})
        try:
            found = open_results(project.store)["toy"].to_dataset()
        except StoreDamagedError:
            assert verify_store(project.store, cells=0, repair=True).repaired
            found = open_results(project.store)["toy"].to_dataset()
        assert_only_true_values(found, truth)
        if found.status.sel(M=16, seed=0).isin([Status.PENDING]).all():
            with pytest.raises(InputError, match="pending"):
                export_network(project.store, "toy", {"M": 16, "seed": 0})
        shown = fitted_tree(project.store)["exponents/toy"].exponent
        reduce_store(project.store)
        xr.testing.assert_equal(shown, open_results(project.store)["exponents/toy"].exponent)

        project.run()
        xr.testing.assert_equal(project.results().drop_vars("seconds"), truth.drop_vars("seconds"))
        xr.testing.assert_equal(project.results("exponents/toy"), exponents)
        assert verify_store(project.store, cells=0).problems == []
