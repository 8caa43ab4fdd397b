"""Random histories of a study, against a function whose values are known."""

import contextlib
import random
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import xarray as xr

from storage import Status, StoreDamagedError, open_results
from sweeps import verify_store
from sweeps.errors import StaleError

MODEL = """
import math, os, time
import numpy as np

def run(M, alpha, seed):
    time.sleep(0.02 * os.path.exists("slow"))
    rate = alpha * float(np.memmap(".data/rate", float)[0])
    return {scale} * M**-rate * (2 + math.sin(M + seed))
"""
RUN = """
from sweeps.opening import open_sweep
with open_sweep("toy.toml", workers=2, recompute=True) as sweep:
    sweep.start_early("toy")
    print(flush=True)
    sweep.compute_each(sweep.compute)
    sweep.fit("toy")
"""
LABELS = {"alpha": [0.25, 0.5, 1, 1.5], "M": [2**n for n in range(1, 11)], "seed": range(12)}
STEPS = ("grow", "shrink", "edit_code", "edit_data", "kill", "copy_in_mid_write", "move")


class History:
    """A project, the steps that people take with it, and what its errors must be."""

    def __init__(self, project, seed):
        self.project, self.rng = project, random.Random(seed)
        self.grid = {"alpha": [0.5], "M": [2, 8, 32, 128], "seed": [0, 1]}
        self.scale = self.rate = 1.0
        self.versions = set()
        self.save()
        project.run()

    def save(self):
        self.versions.add((self.scale, self.rate))
        self.project.write("model.py", MODEL.format(scale=self.scale))
        self.project.write(".data/rate", "")
        np.array([self.rate]).tofile(self.project.folder / ".data/rate")
        self.project.configure("\n".join(f"{dim} = {x}" for dim, x in self.grid.items()))

    def add_labels(self):
        for dim, labels in LABELS.items():
            self.grid[dim] = list({*self.grid[dim], *self.rng.sample(labels, 2)})
        self.save()

    def grow(self):
        self.add_labels()
        self.finish()

    def shrink(self):
        for dim, labels in self.grid.items():
            self.grid[dim] = self.rng.sample(labels, max(len(labels) - 2, 4 if dim == "M" else 1))
        self.save()
        self.finish()

    def edit_code(self):
        self.scale += 1
        self.expect_refusal()

    def edit_data(self):
        self.rate += 0.125
        self.expect_refusal()

    def expect_refusal(self):
        had_results = open_results(self.project.store)["toy"].error.count()
        self.add_labels()
        with pytest.raises(StaleError) if had_results else contextlib.nullcontext():
            self.project.run()
        self.finish(recompute=True)

    @contextlib.contextmanager
    def writing(self):
        """A run in another process, with much to do."""
        self.scale += self.rng.random() < 0.5
        self.add_labels()
        self.project.write("slow", "")
        command = [sys.executable, "-c", RUN]
        with subprocess.Popen(command, cwd=self.project.folder, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            yield
            process.kill()
        (self.project.folder / "slow").unlink()

    def kill(self):
        with self.writing():
            time.sleep(2 * self.rng.random())

    def copy_in_mid_write(self):
        store, copy = self.project.store, self.project.folder / "copy"
        with self.writing():
            files = [path for path in store.rglob("*") if path.is_file()]
            for path in self.rng.sample(files, len(files)):
                time.sleep(2 / len(files))
                (target := copy / path.relative_to(store)).parent.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(FileNotFoundError):
                    shutil.copy(path, target)
        shutil.rmtree(store)
        copy.rename(store)
        try:
            open_results(store)
        except StoreDamagedError:
            assert verify_store(store, cells=0, repair=True).repaired

    def move(self):
        project = self.project
        project.folder = project.folder.rename(f"{project.folder}+")
        project.spec, project.store = project.folder / "toy.toml", project.folder / "toy.zarr"
        self.finish()

    def finish(self, **options):
        counts = self.project.run(**options).counts
        assert counts["done"] == np.prod([len(labels) for labels in self.grid.values()])
        assert follows(open_results(self.project.store)["toy"], self.scale, self.rate)

    def check(self):
        """Each group of results, archives too, comes from one version of the code and the data."""
        for group in open_results(self.project.store).subtree:
            if "status" in group.data_vars:
                assert any(follows(group, *version) for version in self.versions), group.path


def follows(results, scale, rate):
    true = scale * results.M ** -(results.alpha * rate) * (2 + np.sin(results.M + results.seed))
    return bool(((results.status == Status.DONE) == (abs(results.error / true - 1) < 1e-12)).all())


@pytest.mark.parametrize(
    ("seed", "rounds"), [(0, 1), *(pytest.param(s, 3, marks=pytest.mark.full) for s in range(1, 9))]
)
def test_no_history_leaves_a_wrong_value_or_changes_the_exponents(project, seed, rounds):
    history = History(project, seed)
    for step in history.rng.sample(STEPS * rounds, len(STEPS) * rounds):
        getattr(history, step)()
        history.check()
    history.finish()
    project.run(store=project.folder / "fresh.zarr")
    xr.testing.assert_identical(
        project.results("exponents/toy"),
        project.results("exponents/toy", project.folder / "fresh.zarr"),
    )
