"""A cell cannot affect the next."""

import importlib.util
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from sweeps.errors import StaleError

DRAWS = """
import os, random
import numpy as np

np.random.seed(42)
random.seed(42)
FIXED = np.random.rand()
own, old, plain = np.random.default_rng(42), np.random.RandomState(42), random.Random(42)
os.chdir("..")

def run(M, seed):
    before = np.random.rand()
    import late
    found = {
        "error": float(open("rate.txt").read()) / M,
        "before_import": before,
        "after_import": np.random.standard_normal(),
        "python": random.gauss(),
        "own": own.random(),
        "old": old.rand(),
        "plain": plain.random(),
        "late": late.own.random(),
        "fixed": FIXED,
        "unseeded": late.UNSEEDED,
    }
    os.chdir("inner")
    return found
"""
LATE = """
import os
import numpy as np

UNSEEDED = np.random.rand()
np.random.seed(1)
own = np.random.default_rng(1)
os.chdir("inner")
"""


def without_times(results):
    return results.drop_vars("seconds")


def test_each_cell_starts_in_the_specs_folder_with_generators_of_its_own(project):
    project.write("model.py", DRAWS)
    project.write("late.py", LATE)
    project.write("rate.txt", "1")
    project.write("inner/rate.txt", "1000")
    for seeds in (2, 4):
        project.configure(f"M = [1, 2, 4]\nseed = {{ count = {seeds} }}")
        project.run()
    project.run(workers=2, store=project.folder / "fresh.zarr")

    results = without_times(project.results())
    xr.testing.assert_equal(
        results, without_times(project.results(store=project.folder / "fresh.zarr"))
    )
    assert (results.error == 1 / results.M).all()
    assert (results.fixed == np.random.RandomState(42).rand()).all()
    assert len(np.unique(results.unseeded)) == 1
    draws = results.drop_vars(["error", "status", "reason", "fixed", "unseeded"])
    draws = draws.drop_vars(["uncertainty", "unresolved_error"]).to_dataarray()
    assert len(np.unique(draws)) == draws.size == 7 * 12


@pytest.mark.parametrize(
    "effect", ["np.random.rand()", "[os.path.exists('model.py'), os.chdir('..')][0]"]
)
def test_very_cheap_cells_that_begin_to_have_effects_late_in_a_run(project, effect):
    model = f"import os, numpy as np\ndef run(M, seed): return 1.0 if M == 1 else 0.0 + {effect}"
    project.write("model.py", model)
    project.configure("M = [1, 2]\nseed = { count = 5000 }")
    assert project.run().counts["done"] == 10000
    project.configure("M = 2\nseed = { from = 1000, to = 4000, step = 1000 }")
    project.run(store=project.folder / "fresh.zarr")
    few = project.results(store=project.folder / "fresh.zarr").error
    xr.testing.assert_equal(project.results().error.sel(M=few.M, seed=few.seed), few)
    assert (project.results().error > 0).all()


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize("top", ["", "import torch\ntorch.manual_seed(0)"])
def test_pytorch_is_seeded_whenever_it_is_imported(project, top):
    body = "def run(M, seed):\n    import torch\n    return torch.rand(())"
    project.write("model.py", f"{top}\n{body}")
    for seeds in ([1], [0, 1, 2]):
        project.configure(f"M = [1, 2]\nseed = {seeds}")
        project.run()
    project.run(store=project.folder / "fresh.zarr")
    errors = project.results().error
    xr.testing.assert_equal(errors, project.results(store=project.folder / "fresh.zarr").error)
    assert len(np.unique(errors)) == 6


def test_released_results_are_stale_only_if_cells_shared_a_generator(project):
    fixture = Path(__file__).parents[1] / "store/format-1"
    shutil.copytree(fixture, project.folder, dirs_exist_ok=True)
    shutil.unpack_archive(fixture / "seeded.zarr.zip", project.folder / "seeded.zarr")
    project.spec = project.folder / "seeded.toml"
    with pytest.raises(StaleError, match=r"stale: for draws, its cells shared [\w ]+\. "):
        project.run()
    assert project.run(recompute=True).computed == 6
    assert project.run().computed == 0
