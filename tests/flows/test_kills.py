"""SIGKILL at random moments, while a reader looks on."""

import os
import random
import time

import numpy as np
import pytest
import xarray as xr

from storage import Status, open_results

MODEL = """
import time

def run(M, alpha, seed):
    time.sleep(0.01)
    return {version} + (M + 1000 * alpha + seed / 1000) / 1e5
"""


def recorded(results):
    """The finished entries, each checked against its own labels."""
    status = results.status.values
    error = results.error.load()
    version = error - (results.M + 1000 * results.alpha + results.seed / 1000) / 1e5
    known = version.values[np.isfinite(version.values)]
    np.testing.assert_allclose(known, known[:1].round().repeat(len(known)), atol=1e-11, rtol=0)
    return set(error.values[status == Status.DONE].tolist())


def kill_again_and_again(project, rounds, store):
    rng = random.Random(0)
    sizes, seeds, version, kept = [1, 500], 2, 1, set()
    project.write("model.py", MODEL.format(version=version))
    project.configure(f"alpha = [1, 2]\nM = {sizes}\nseed = {{ count = {seeds} }}")
    project.run(store=store)

    for turn in range(rounds):
        seeds += turn % 3 == 0  # Growth,
        sizes += [rng.randrange(2, 500)] * (turn % 3 == 1)  # sorting,
        version += turn % 6 == 2  # and recomputing.
        project.write("model.py", MODEL.format(version=version))
        project.configure(f"alpha = [1, 2]\nM = {sizes}\nseed = {{ count = {seeds} }}")
        before = files(store)
        process = project.start("run", "toy.toml", "--recompute", "--store", str(store))
        # From the first change to the store: in the rewrite, or among the cells and beyond.
        project.until(lambda: files(store) != before or process.poll() is not None, pause=0.002)  # noqa: B023
        deadline = (
            time.monotonic() + rng.choice([0.05, 0.2, 3, 10 if rounds > 10 else 1]) * rng.random()
        )
        while time.monotonic() < deadline - 0.3:
            kept |= recorded(open_results(store)["toy"])
            recorded(xr.open_zarr(store, group="toy", chunks=None))
        time.sleep(max(deadline - time.monotonic(), 0))
        process.kill()
        process.wait()
        project.until(lambda: not project.living(), 30)

        tree = xr.open_datatree(store, engine="zarr")
        found = set().union(*(recorded(node) for node in tree.subtree if "status" in node))
        assert kept <= found
        assert all(value == value for value in found)
        kept = found

    project.run(store=store, recompute=True, workers=2)
    project.run(store=project.folder / "clean.zarr", workers=2)
    clean = project.results(store=project.folder / "clean.zarr")
    xr.testing.assert_identical(project.results(store=store).error, clean.error)


def files(store):
    if isinstance(store, str):
        import s3fs

        return s3fs.S3FileSystem(skip_instance_cache=True).find(store)
    return [(folder, sorted(names)) for folder, _, names in os.walk(store / "toy")]


def test_a_few_kills(served):
    kill_again_and_again(served, 3, served.store)


@pytest.mark.full
def test_a_hundred_kills(project):
    kill_again_and_again(project, 100, project.store)


@pytest.mark.full
def test_kills_on_s3(served, bucket):
    kill_again_and_again(served, 15, f"{bucket}/kills.zarr")
