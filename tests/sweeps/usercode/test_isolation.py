"""A cell cannot affect the next."""

import importlib.util
import shutil

import numpy as np
import pytest
import xarray as xr

from sweeps.errors import InputError, StaleError
from tests.places import STORES
from tests.sweeping import under_way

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
    fixture = STORES / "format-1"
    shutil.copytree(fixture, project.folder, dirs_exist_ok=True)
    shutil.unpack_archive(fixture / "seeded.zarr.zip", project.folder / "seeded.zarr")
    project.spec = project.folder / "seeded.toml"
    with pytest.raises(StaleError, match=r"stale: for draws, its cells shared [\w ]+\. "):
        project.run()
    assert project.run(recompute=True).computed == 6
    assert project.run().computed == 0


def test_generators_within_objects_and_their_offspring_are_seeded_too(project):
    project.write(
        "model.py",
        """
        import dataclasses, numpy as np
        from numpy.random import rand

        parent = np.random.default_rng(42)

        def by_default(rng=np.random.default_rng(42)):
            return rng.random()

        @dataclasses.dataclass
        class Model:
            held: dict

            def __call__(self, M, seed):
                spawned, held = parent.spawn(1)[0].random(), self.held["noise"].random()
                return {"error": spawned, "held": held, "default": by_default(), "bound": rand()}

        run = Model({"noise": np.random.default_rng(42)})
        """,
    )
    for seeds in (2, 4):
        project.configure(f"M = 1\nseed = {{ count = {seeds} }}")
        project.run()
    assert len(np.unique(project.results()[["error", "held", "default", "bound"]].to_array())) == 16


CACHED = """
import functools, numpy as np

rng = np.random.default_rng(0)

@functools.cache
def problem():
    return {draw}.lognormal()

def run(M, seed):
    return problem() * (1 + rng.random() / 100) / M
"""


def test_a_cached_draw_from_a_shared_generator_is_refused_and_a_sound_cache_is_not(project):
    project.configure("M = [1, 2, 4]\nseed = [0, 1]")
    project.write("model.py", CACHED.format(draw="rng"))
    with pytest.raises(InputError, match=r"experiments\.toy: a cell gives .* alone"):
        project.run()
    project.write("model.py", CACHED.format(draw="np.random.default_rng(0)"))
    assert project.run(recompute=True).counts["done"] == 6


def test_an_own_target_draws_what_it_would_draw_outside_a_sweep(project):
    project.write(
        "target.py",
        """
        import functools, numpy as np

        rng = np.random.default_rng(0)
        frequency = functools.cache(lambda: rng.uniform(1, 9))

        def lazy(x):
            return np.sin(frequency() * x[:, 0])

        def plain(x):
            return np.sin(np.random.default_rng(0).uniform(1, 9) * x[:, 0])
        """,
    )
    table = 'family = "relu"\nmethod = "least-squares"\ndomain = { box = [0, 1] }'
    tables = [f'[experiments.{f}]\n{table}\ntarget = "target.py:{f}"\n' for f in ("lazy", "plain")]
    project.write("toy.toml", "[grid]\nq = 1\nr = 1\nM = [8, 16]\n" + "".join(tables))
    with under_way(project.spec, workers=2) as sweep:
        sweep.compute_each(sweep.compute)
    xr.testing.assert_equal(project.results("lazy").error, project.results("plain").error)
