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
from sweeps import InputError, drop_entries, merge_stores, verify_store
from sweeps.errors import StaleError

MODEL = """
import math, os, time
import numpy as np

def run(M, alpha, seed, gain={gain}):
    time.sleep(0.02 * os.path.exists("slow"))
    if not os.path.exists("cache"):
        with open(draft := f"draft{{os.getpid()}}", "w") as file:
            file.write("2")
        os.replace(draft, "cache")
    rate = alpha * float(np.memmap(".data/rate", float)[0]) * float(open({outside!r}).read())
    return gain * {scale} * M**-rate * (float(open("cache").read()) + math.sin(M + seed))

UNRELATED = {unrelated}
"""
RUN = """
from sweeps.opening import open_sweep
with open_sweep("toy.toml", workers=2, recompute=True) as sweep:
    sweep.start_early(*sweep.studies)
    print(flush=True)
    sweep.compute_each(sweep.compute)
    sweep.fit(*sweep.studies)
"""
LABELS = {"alpha": [0.25, 0.5, 1, 1.5], "M": [2**n for n in range(1, 11)], "seed": range(12)}
STEPS = ("grow", "shrink", "edit_code", "edit_data", "kill", "copy_in_mid_write", "move")
HARMLESS = ("rename", "rename_file", "toggle_axis", "delete_cache", "undo_edit", "keep_edit")
HARMFUL = ("rename_edited", "rename_edited_file", "change_default", "delete_data", "move_and_edit")
BY_COMMAND = ("drop", "drop_and_edit", "merge", "merge_edited")


class History:
    """A project, the steps that people take with it, and what its errors must be."""

    def __init__(self, project, seed):
        self.project, self.rng = project, random.Random(seed)
        self.grid = {"alpha": [0.5], "M": [2, 8, 32, 128], "seed": [0, 1]}
        self.name, self.file, self.gains = "toy", "model.py", []
        self.scale = self.rate = self.gain = 1.0
        self.unrelated, self.outside = 0, project.folder.parent / "outside"
        self.outside.write_text("1")
        self.versions, self.was_killed = set(), False
        self.save()
        project.run()

    def save(self):
        self.versions.add((self.scale, self.rate, self.gain))
        self.project.write(self.file, MODEL.format(**vars(self) | {"outside": str(self.outside)}))
        self.project.write(".data/rate", "")
        np.array([self.rate]).tofile(self.project.folder / ".data/rate")
        lines = ["[grid]", *(f"{dim} = {x}" for dim, x in self.grid.items())]
        lines += [f"gain = {self.gains}"] if self.gains else []
        lines += [f"[experiments.{self.name}]", 'family = "custom"', f'cell = "{self.file}:run"']
        self.project.write("toy.toml", "\n".join(lines))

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

    def expect_refusal(self, former_name=None):
        had_results = open_results(self.project.store)[former_name or self.name].error.count()
        self.add_labels()
        for keep in (False, True) if had_results else ():
            with pytest.raises(StaleError):
                self.project.run(keep=keep)
        self.finish(recompute=True)

    def settle(self):
        """Finish what a kill has left, so that the next run shows what a change costs."""
        if self.was_killed:
            self.finish()

    def expect_no_work(self, **options):
        self.save()
        assert self.finish(**options).computed == 0

    def rename(self):
        self.settle()
        self.name = self.rng.choice([self.name.swapcase(), f"{self.name}x"])
        self.expect_no_work()

    def rename_edited(self):
        former_name, self.name = self.name, f"{self.name}y"
        self.scale += 1
        self.expect_refusal(former_name)

    def choose_another_file(self):
        (self.project.folder / self.file).unlink()
        self.file = f"{self.rng.choice(['', 'src/', 'lib/'])}model{self.rng.getrandbits(32)}.py"

    def rename_file(self):
        self.settle()
        self.choose_another_file()
        self.expect_no_work()

    def rename_edited_file(self):
        self.choose_another_file()
        self.edit_code()

    def toggle_axis(self):
        self.settle()
        self.gains = [] if self.gains else [self.gain]
        self.expect_no_work()

    def change_default(self):
        """The results of the old default must not pass for those of the new one."""
        if "gain" in open_results(self.project.store)[self.name].dims:
            self.scale += 1  # They have their label already, so that alone would be harmless.
        self.gain += 0.375
        self.gains = [self.gain]
        self.expect_refusal()

    def delete_cache(self):
        self.settle()
        inputs = open_results(self.project.store)[self.name].attrs
        (cache := self.project.folder / "cache").unlink(missing_ok=True)
        if "cache" in inputs["inputs"] and "made_inputs" not in inputs:
            with pytest.raises(StaleError, match="cache is gone"):  # Other code had made it.
                self.project.run()
            cache.write_text("2")
        self.expect_no_work()

    def delete_data(self):
        self.settle()
        (self.project.folder / ".data/rate").unlink()
        with pytest.raises(StaleError, match="rate is gone"):
            self.project.run()
        self.expect_no_work()

    def undo_edit(self):
        self.settle()
        scale, self.scale = self.scale, self.scale + self.rng.random()
        self.save()
        self.finish(recompute=True)
        self.scale = scale
        self.expect_no_work(recompute=self.rng.random() < 0.5)

    def keep_edit(self):
        self.settle()
        self.unrelated += 1
        self.expect_no_work(keep=True)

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
        self.was_killed = True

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

    def move_deeper(self):
        project = self.project
        (above := project.folder.with_name(f"{project.folder.name}+")).mkdir()
        project.folder = project.folder.rename(above / "project")
        project.spec, project.store = project.folder / "toy.toml", project.folder / "toy.zarr"

    def move(self):
        self.settle()
        self.move_deeper()
        self.expect_no_work()

    def move_and_edit(self):
        self.settle()
        self.move_deeper()
        self.outside.write_text("3")
        with pytest.raises(StaleError, match="outside was edited"):
            self.project.run()
        self.outside.write_text("1")
        self.expect_no_work()

    def drop(self):
        self.settle()
        dim = self.rng.choice(list(self.grid))
        drop_entries(self.project.store, self.name, {dim: self.rng.choice(self.grid[dim])})
        others = [len(labels) for other, labels in self.grid.items() if other != dim]
        assert self.finish().computed == np.prod(others)

    def drop_and_edit(self):
        drop_entries(self.project.store, self.name)
        self.scale += 1
        self.save()
        self.finish()

    def computed_apart(self, **options):
        """A copy of the store, which has gone on with further labels."""
        self.settle()
        other = self.project.folder / f"other{self.rng.getrandbits(32)}.zarr"
        shutil.copytree(self.project.store, other)
        self.add_labels()
        self.project.run(store=other, **options)
        return other

    def merge(self):
        merge_stores(self.project.store, self.computed_apart())
        self.expect_no_work()

    def merge_edited(self):
        self.settle()
        scale, self.scale = self.scale, self.scale + self.rng.random()
        with pytest.raises(InputError, match="cannot be merged"):
            merge_stores(self.project.store, self.computed_apart(recompute=True))
        self.scale = scale
        self.save()
        self.finish()

    def finish(self, **options):
        summary, self.was_killed = self.project.run(**options), False
        assert summary.counts["done"] == np.prod([len(labels) for labels in self.grid.values()])
        results = open_results(self.project.store)[self.name]
        assert follows(results, self.scale, self.rate, self.gain)
        return summary

    def check(self):
        """Each group of results, archives too, comes from one version of the code and the data."""
        for group in open_results(self.project.store).subtree:
            if "status" in group.data_vars:
                assert any(follows(group, *version) for version in self.versions), group.path


def follows(results, scale, rate, gain):
    true = scale * results.M ** -(results.alpha * rate) * (2 + np.sin(results.M + results.seed))
    true = true * results.coords.get("gain", gain)
    return bool(((results.status == Status.DONE) == (abs(results.error / true - 1) < 1e-12)).all())


@pytest.mark.parametrize(
    ("seed", "steps"),
    [
        (0, (*STEPS, "rename", "rename_file", "toggle_axis", "drop", "merge")),
        *(
            pytest.param(
                seed, STEPS * 3 + (HARMLESS + HARMFUL + BY_COMMAND) * 2, marks=pytest.mark.full
            )
            for seed in range(1, 9)
        ),
    ],
)
def test_no_history_leaves_a_wrong_value_or_changes_the_exponents(project, seed, steps):
    history = History(project, seed)
    for step in history.rng.sample(steps, len(steps)):
        getattr(history, step)()
        history.check()
    history.gains = [history.gain]
    history.save()
    history.finish()
    project.run(store=project.folder / "fresh.zarr")
    xr.testing.assert_identical(
        project.results(f"exponents/{history.name}"),
        project.results(f"exponents/{history.name}", project.folder / "fresh.zarr"),
    )
