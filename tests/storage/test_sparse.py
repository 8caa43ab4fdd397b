"""A sparse array behaves as the plain one that it stands for."""

import pickle

import numpy as np
import pytest
import xarray as xr

from storage import sparse
from storage.groups import Group, Variable
from storage.store import Store
from storage.writer import writing


@pytest.fixture(autouse=True)
def small_arrays_are_sparse(monkeypatch):
    monkeypatch.setattr("storage.sparse.FEWEST_ENTRIES", 2)
    monkeypatch.setattr("storage.sparse.MOST_FILLED", 0.5)
    monkeypatch.setattr("storage.layout.CHUNK_ENTRIES", 24)


def random_pair(rng, shape, dtype):
    """The same array in both forms, after writes that repeat places and blank some."""
    held, plain = sparse.blank(shape, dtype), sparse.dense(sparse.blank(shape, dtype))
    choices = np.array([np.nan, 0, -1.5, np.inf] if dtype is float else ["", "a", "γ"], dtype)
    for _ in range(3):
        places = rng.integers(plain.size, size=rng.integers(plain.size // 4 + 1))
        entries = rng.choice(choices, len(places))
        held = sparse.put(held, places, entries)
        for place, entry in zip(places, entries, strict=True):
            plain.flat[place] = entry
    return held, plain


@pytest.mark.parametrize("dtype", [float, object])
def test_each_operation_gives_what_numpy_gives(dtype):
    rng, forms = np.random.default_rng(0), set()
    for _ in range(150):
        shape = tuple(rng.integers(1, 7, rng.integers(1, 4)).tolist())
        held, plain = random_pair(rng, shape, dtype)
        forms.add(type(held))
        places = rng.integers(plain.size, size=5)
        np.testing.assert_array_equal(sparse.take(held, places), plain.flat[places])
        region = tuple(slice(i := int(rng.integers(n)), i + int(rng.integers(1, 5))) for n in shape)
        np.testing.assert_array_equal(sparse.dense(sparse.block(held, region)), plain[region])
        kept = [rng.random(n) < 0.7 for n in shape]
        narrow = sparse.dense(sparse.take_outer(held, kept))
        np.testing.assert_array_equal(narrow, plain[np.ix_(*kept)])
        if narrow.size:
            part, plain[np.ix_(*kept)] = random_pair(rng, narrow.shape, dtype)
            held = sparse.put_outer(held, [np.flatnonzero(flags) for flags in kept], part)
        np.testing.assert_array_equal(sparse.dense(held), plain)
    assert forms == {sparse.Sparse, np.ndarray}


@pytest.mark.parametrize("dtype", [float, object])
def test_it_is_stored_as_the_same_bytes_and_read_back_sparse(tmp_path, dtype):
    held = sparse.blank((9, 5, 7), dtype)
    held = sparse.put(held, np.array([3, 200, 314]), [1.5, 0, 2] if dtype is float else "word")
    axes = {dim: np.arange(n) for dim, n in zip("xyz", held.shape, strict=True)}
    forms = {"s": held, "d": sparse.dense(held)}
    with writing(tmp_path / "s.zarr", create=True) as writer:
        writer.commit({k: Group(axes, {"v": Variable(tuple(axes), v)}) for k, v in forms.items()})
    chunks = [{p.name: p.read_bytes() for p in tmp_path.glob(f"s.zarr/{k}/v/c.*")} for k in forms]
    assert len(chunks[0]) > 10
    assert chunks[0] == chunks[1]
    found = Store(tmp_path / "s.zarr").read("s").variables["v"]
    assert found.held.places.tolist() == [3, 200, 314]
    np.testing.assert_array_equal(found.values, forms["d"])
    found.values[0, 0, 0] = found.values[0, 0, 3]  # Once plain, it can be written in place.
    assert found.take(np.array([0])) == held.entries[0]


@pytest.mark.parametrize(("dtype", "entry"), [(float, 1.5), (object, "word")])
def test_its_dataset_is_like_any_other(tmp_path, dtype, entry):
    held = sparse.put(sparse.blank((4, 5), dtype), np.array([7]), entry)
    axes = {"x": np.arange(4), "y": np.arange(5)}

    def dataset(array=held):
        return Group(axes, {"v": Variable(("x", "y"), array, {"note": "n"})}).to_dataset()

    plain = dataset(sparse.dense(held))
    for change in (
        lambda d: d,
        lambda d: d.sel(x=1, y=2),
        lambda d: d.isel(x=-3, y=-3),
        lambda d: d.isel(x=1),
        lambda d: d.isel(y=[3, 2]).transpose(),
        lambda d: d.isel(x=slice(None, None, -1)).reindex(y=[2, 9]),
        lambda d: pickle.loads(pickle.dumps(d)),
    ):
        xr.testing.assert_identical(change(dataset()), change(plain))
    dataset().to_netcdf(tmp_path / "d.nc")
    assert xr.load_dataset(tmp_path / "d.nc").v.values.tolist()[1][2] == entry
    edited = dataset()
    edited.v.values[0, 0] = edited.v[3, 3] = entry
    assert (edited.v == entry).sum() == 3
    assert held.places.tolist() == [7]
