import contextlib
import json
import shutil
import warnings

import numpy as np
import pytest
import xarray as xr

from storage import StoreDamagedError, StoreError, StoreLockedError, open_results
from storage.damage import find_damage, repair
from storage.entries import blank_results
from storage.folder import Folder
from storage.groups import Group, Variable
from storage.layout import Layout
from storage.open_group import OpenGroup
from storage.status import Status
from storage.store import Store
from storage.writer import writing


def table(xs, ys=(1, 2)):
    """Values that tell their own labels."""
    x, y = np.array(xs, float), np.array(ys)
    return Group({"x": x, "y": y}, {"v": Variable(("x", "y"), 100 * x[:, None] + y)})


def labelled_rightly(dataset):
    return bool(((dataset.v == 100 * dataset.x + dataset.y) | dataset.v.isnull()).all())


def commit(store, group, **options):
    with writing(store, create=True) as writer:
        writer.commit({"g": group}, **options)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "s.zarr"


@pytest.mark.parametrize("consolidated", [None, False])
def test_plain_xarray_reads_every_kind_of_value_without_a_warning(store, consolidated):
    dataset = xr.Dataset(
        {"text": ("p", ["a", "γ"]), "flag": ("kind", [True, False]), "one": 2.5, "word": "w"},
        {"p": [2, np.inf], "kind": ["u", "v"], "beta": ("p", [1.0, np.nan])},
    )
    for _ in range(5):  # Each way of spelling keys.
        commit(store, Group.from_dataset(dataset))
        with warnings.catch_warnings(action="error"):
            xr.testing.assert_equal(
                xr.open_zarr(store, group="g", consolidated=consolidated), dataset
            )
        xr.testing.assert_equal(open_results(store)["g"].to_dataset(), dataset)
    json.loads((store / "zarr.json").read_text(), parse_constant=pytest.fail)


def test_an_early_reader_keeps_its_values_while_axes_grow_at_the_end(store):
    commit(store, table([1, 2]))
    early = xr.open_zarr(store, group="g")
    commit(store, table([1, 2, 3], [1, 2, 3]), extended=["g"])
    assert early.v.values.tolist() == [[101, 102], [201, 202]]


def test_no_reader_however_late_finds_values_under_the_wrong_labels(store):
    readers, decoded = [], 0
    for first in range(10, 0, -1):  # The same shape each time, so only the format can tell.
        commit(store, table([first, 20]))
        for reader in readers:
            try:
                loaded = reader.compute()
            except (ValueError, RuntimeError):
                continue
            assert labelled_rightly(loaded)
            decoded += 1
        readers.append(xr.open_zarr(store, group="g"))
    assert decoded > 30


class Killed(BaseException):
    pass


@pytest.mark.parametrize("grown", [table([1, 3, 4], [1, 2, 3]), table([1, 2, 3])])
def test_a_kill_at_each_file_leaves_the_old_group_or_the_new(store, monkeypatch, grown):
    commit(store, table([1, 3]))
    pristine = shutil.copytree(store, store.with_name("pristine"))
    write, delete = Folder.write, Folder.delete

    def dying(method):
        def one_by_one(self, keys):
            nonlocal lives
            for key in keys:
                if (lives := lives - 1) < 0:
                    raise Killed
                method(self, {key: keys[key]} if isinstance(keys, dict) else [key])

        return one_by_one

    for allowed in range(100):
        lives = allowed
        shutil.rmtree(store)
        shutil.copytree(pristine, store)
        early = (store / "zarr.json").read_bytes()
        with monkeypatch.context() as patch, contextlib.suppress(Killed):
            patch.setattr(Folder, "write", dying(write))
            patch.setattr(Folder, "delete", dying(delete))
            commit(store, grown, extended=["g"])
        # A reader who has read the root, and has yet to read the labels.
        overtaken = shutil.copytree(store, store.with_name(f"overtaken{allowed}"))
        (overtaken / "zarr.json").write_bytes(early)
        assert labelled_rightly(xr.open_zarr(overtaken, group="g").load())
        found = xr.open_zarr(store, group="g").load()
        assert labelled_rightly(found)
        assert found.v.sel(x=[1, 3], y=[1, 2]).notnull().all()
        with writing(store):  # Tidies up.
            xr.testing.assert_identical(xr.open_zarr(store, group="g", consolidated=False), found)
        assert sum(path.is_file() for path in store.rglob("*")) <= 14
        if lives >= 0:
            break
    assert 4 < allowed < 99
    assert found.v.shape == grown.variables["v"].values.shape


def test_a_group_is_removed_without_the_groups_below_it(store):
    with writing(store, create=True) as writer:
        writer.commit({"g": table([1]), "g/below": table([2])})
        writer.commit({"g": None})
    with writing(store) as writer:
        assert writer.paths() == ["g/below"]
    assert open_results(store)["g/below"].x.values.tolist() == [2]


def test_a_grid_that_outgrows_its_chunks_gets_larger_ones():
    layout = Layout.first(table([1]))
    grown = layout.next(table(range(1, 1001), range(1, 1001)), extends=True)
    assert np.prod(list(grown.chunks.values())) > 30_000


def test_a_second_writer_is_refused_until_the_first_has_left(store):
    with writing(store, create=True), pytest.raises(StoreLockedError):
        commit(store, table([1]))
    commit(store, table([1]))
    assert "g" in Store(store)


@pytest.mark.parametrize("name", ["thesis.tex", "zarr.json"])
def test_a_folder_that_holds_something_else_is_left_alone(store, name):
    store.mkdir()
    (store / name).write_text("{}")
    with pytest.raises(StoreError, match="not an eignet store"):
        commit(store, table([1]))
    assert [path.name for path in store.parent.rglob("*")] == ["s.zarr", name]


def test_a_newer_format_is_refused(store):
    commit(store, table([1]))
    root = json.loads((store / "zarr.json").read_text())
    root["attributes"]["eignet_format"] += 1
    (store / "zarr.json").write_text(json.dumps(root))
    with pytest.raises(StoreError, match="upgrade"):
        open_results(store)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_group_that_a_user_added_is_kept(store):
    commit(store, table([2]))
    xr.Dataset({"note": ("n", [7])}).to_zarr(store, group="mine", mode="a")
    commit(store, table([1, 2]))
    assert xr.open_zarr(store, group="mine").note.values.tolist() == [7]


@pytest.mark.parametrize("name", ["error", "status", "reason", "status/digests", "x"])
@pytest.mark.parametrize("fault", ["missing", "damaged"])
def test_a_lost_chunk_never_passes_for_a_result(store, monkeypatch, name, fault):
    monkeypatch.setattr("storage.layout.CHUNK_ENTRIES", 2)
    with writing(store, create=True) as writer:
        opened = OpenGroup(writer, "g", blank_results({"x": np.array([1.0, 2, 3, 4])}))
        writer.commit({"g": opened.group})
        opened.put("error", np.arange(4), np.full(4, 0.5))
        opened.put("status", np.arange(4), np.full(4, Status.DONE))
        opened.flush()
    chunk = store / "g" / name / "c.1"
    chunk.unlink() if fault == "missing" else chunk.write_bytes(chunk.read_bytes()[:-1] + b"?")

    with pytest.raises(StoreDamagedError, match=f"g/{name}/c.1 is {fault}"):
        open_results(store)
    assert find_damage(Store(store)).chunks == {f"g/{name}/c.1": fault}
    with writing(store) as writer:
        repair(writer)
    mended = xr.open_zarr(store, group="g")
    assert mended.x.values.tolist() == [1, 2, 3, 4]
    assert mended.status.values.tolist() == ([2, 2, 2, 2] if name == "x" else [2, 2, 1, 1])
    assert (mended.error.notnull() == (mended.status == Status.DONE)).all()


def test_an_error_that_the_status_does_not_make_valid_is_not_served(store):
    group = blank_results({"x": np.array([1.0])})
    group.variables["error"].values[:] = 0.5
    commit(store, group)
    assert open_results(store)["g"].error.isnull().all()


def test_a_group_may_come_before_its_parent_in_a_commit(tmp_path):
    group = Group({"n": np.arange(3)})
    with writing(tmp_path / "s.zarr", create=True) as writer:
        writer.commit({"parent/child": group, "parent": group})
        assert writer.salvage("parent/child")[1] == {}
