"""New inputs and outputs are durable before the root of a large store has them."""

import shutil

import numpy as np
import pytest
import xarray as xr

from storage import Status, open_results
from storage.damage import Damage, find_damage
from storage.entries import blank_results
from storage.folder import Folder
from storage.open_group import OpenGroup, grow_together
from storage.store import Store
from storage.writer import writing
from tests.storage.test_copies import files_of, lay_out

AMENDMENT = "g/status/amendment"


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """In a store that counts as large, and whose first change has been made."""
    monkeypatch.setattr("storage.writer.ROOT_BYTES_A_CHANGE", 1)
    group = blank_results({"x": np.array([1, 2])})
    with writing(tmp_path / "s.zarr", create=True) as writer:
        writer.commit({"g": group})
        writer.amend("g", group)
        yield OpenGroup(writer, "g", group)


def finish(opened, at, output):
    """An entry that has read a new file, and gives a new output."""
    opened.group.attrs["inputs"] = output
    opened.group.add(output, ("x",), np.float64)
    for name, value in {output: 7.0, "error": 0.5, "status": Status.DONE}.items():
        opened.put(name, np.array([at]), np.array([value]))
    opened.flush()


def test_a_kill_at_each_file_leaves_an_entry_whole_or_not_at_all(opened, monkeypatch, tmp_path):
    store, copy, moments, write = opened.writer.place.path, tmp_path / "c.zarr", [], Folder.write

    def one_by_one(self, contents):
        for key in contents:
            write(self, {key: contents[key]})
            moments.append(files_of(store))

    root = (store / "zarr.json").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "write", one_by_one)
        finish(opened, 0, "loss")
    assert (store / "zarr.json").read_bytes() == root
    finished = []
    for files in moments:
        lay_out(copy, files)
        assert find_damage(Store(copy)) == Damage()
        found = open_results(copy)["g"].to_dataset()
        finished.append(bool(found.status[0] == Status.DONE))
        if finished[-1]:
            assert (found.loss[0], found.error[0], found.inputs) == (7, 0.5, "loss")
        with writing(copy):  # The next writer brings the root up to date.
            assert AMENDMENT not in files_of(copy)
            xr.testing.assert_identical(open_results(copy)["g"].to_dataset(), found)
            assert set(xr.open_zarr(copy, group="g")) == set(found)
    assert finished == [False] * (len(moments) - 1) + [True]


@pytest.mark.parametrize("fault", ["missing", "damaged", "earlier"])
def test_a_copy_without_the_amendment_loses_just_the_later_entries(opened, tmp_path, fault):
    store, copy = opened.writer.place.path, tmp_path / "c.zarr"
    finish(opened, 0, "loss")
    earlier = files_of(store)[AMENDMENT]
    opened.group.attrs["inputs"] = "one more"
    opened.amend()
    files = files_of(store)
    lay_out(copy, files | {AMENDMENT: earlier if fault == "earlier" else files[AMENDMENT][:-9]})
    if fault == "missing":
        (copy / AMENDMENT).unlink()
    assert find_damage(Store(copy)) == Damage(entries={} if fault == "earlier" else {"g": 1})


def test_an_amendment_counts_only_for_the_labels_and_the_stamps_that_it_follows(opened, tmp_path):
    store, copy = opened.writer.place.path, tmp_path / "c.zarr"
    early = files_of(store)
    grow_together({opened: opened.group.widened({"x": np.array([3])})})
    finish(opened, 0, "loss")
    amendment = {AMENDMENT: files_of(store)[AMENDMENT]}
    assert Store(store).attributes("g") == {"inputs": "loss"}
    lay_out(copy, early | amendment)
    assert Store(copy).attributes("g") == {}
    opened.writer.commit({}, annotations={"g": {"inputs": "later"}})
    assert files_of(store)[AMENDMENT] == amendment[AMENDMENT]
    assert Store(store).attributes("g") == {"inputs": "later"}


def test_an_early_reader_accepts_entries_that_follow_an_amendment(opened):
    early = Store(opened.writer.place.path)
    opened.group.attrs["inputs"] = "mesh.dat"
    opened.amend()
    opened.put("error", np.array([0]), np.array([0.5]))
    opened.put("status", np.array([0]), np.array([Status.DONE]))
    opened.flush()
    assert early.read("g").variables["status"].values.tolist() == [Status.DONE, 0]


def test_a_writer_leaves_a_root_that_has_everything(opened, tmp_path):
    copy = shutil.copytree(opened.writer.place.path, tmp_path / "c.zarr")
    with writing(copy) as writer:
        ours = OpenGroup(writer, "g", writer.read("g"))
        finish(ours, 0, "loss")
        finish(ours, 1, "steps")
        assert {"loss", "steps"} & set(xr.open_zarr(copy, group="g")) == {"loss"}
    np.testing.assert_array_equal(xr.open_zarr(copy, group="g").steps, [np.nan, 7])
