"""Making small stores, and comparing them."""

import json
import shutil

import xarray as xr

from storage import open_results
from storage.writer import writing
from sweeps import fitted_tree
from tests.places import STORES

NETWORKS = """
[grid]
q = 1
r = {r}
gamma = {gamma}
M = {M}
seed = {seed}
[measure]
p = {p}
a = {a}
"""
WHOLE = {
    "r": [1, 2],
    "gamma": [1, 2],
    "M": [16, 24, 32, 48, 64, 96, 128, 256],
    "seed": [0, 1, 2],
    "p": "[2, inf]",
    "a": [0, 2],  # Inadmissible for r = 1.
}
TABLES = {
    "toy": 'family = "relu"',
    "second": 'family = "relu"\nmethod = "quadrature"',
    "nested": 'family = "relu"\nmethod = "greedy"',
}


def computed(project, name, grid, more=""):
    """A store of the project's cell on this grid."""
    project.configure(grid, more)
    return project.run(store=project.folder / f"{name}.zarr").store


def networks(project, name, experiments=("toy",), **labels):
    tables = "".join(f"[experiments.{one}]\n{TABLES[one]}\n" for one in experiments)
    project.write("toy.toml", NETWORKS.format(**WHOLE | labels) + tables)
    return project.run(store=project.folder / f"{name}.zarr").store


def released(project, name, fixture="format-1/toy"):
    """A store that an earlier release wrote, with its code beside it."""
    shutil.copytree(STORES / "format-1", project.folder, dirs_exist_ok=True)
    shutil.unpack_archive(STORES / f"{fixture}.zarr.zip", project.folder / f"{name}.zarr")
    return project.folder / f"{name}.zarr"


def copied(store, name):
    return shutil.copytree(store, store.with_name(f"{name}.zarr"))


def annotate(store, **attrs):
    with writing(store) as writer:
        writer.commit(
            {}, annotations={"toy": {key: json.dumps(value) for key, value in attrs.items()}}
        )


def contents(store):
    return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


def assert_same(store, expected, names=("toy",)):
    """In all but the times, both as stored and as the tables show it."""
    for read in (open_results, fitted_tree):
        one, other = read(store), read(expected)
        for name in names:
            for path in (name, f"exponents/{name}"):
                found, wanted = (
                    tree[path].to_dataset().drop_vars("seconds", errors="ignore")
                    for tree in (one, other)
                )
                xr.testing.assert_equal(found, wanted)
