"""What Dask is given, and what real clusters then do with it."""

import itertools
import time

import dask
import numpy as np
import pytest
from distributed import LocalCluster

from sweeps.execution.batch import Batch
from sweeps.execution.cutting import MOST_CELLS, cut
from sweeps.experiments.axes import SEED, Axis, Declaration, Role
from tests.sweeping import under_way

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
PIDS = """
import os, time

def run(M, alpha, seed):
    time.sleep({seconds})
    return {{"error": 1 / M, "runner": os.getpid()}}
"""


def work(curves, sizes, seeds, nested=False, share=1.0, seed=0):
    declared = Declaration((Axis("x"), Axis("M", role=Role.SIZE), SEED), nested=nested)
    axes = {"x": np.arange(curves), "M": 2 ** np.arange(sizes), "seed": np.arange(seeds)}
    entries = np.random.default_rng(seed).random((curves * sizes * seeds, 1)) < share
    entries[0] = True
    return Batch.of(None, declared, axes, entries)


def cost(batch):
    return sum(batch.columns()["M"])


@pytest.mark.parametrize("seed", range(40))
def test_batches_hold_each_cell_once_keep_chains_whole_and_come_largest_first(seed):
    rng = np.random.default_rng(seed)
    whole = work(*rng.integers(1, 12, 3), nested=seed % 2, share=rng.uniform(0.2, 1.5), seed=seed)
    fewest = int(rng.integers(1, 20))
    batches = cut(whole, fewest, fewest * int(rng.integers(1, 4)))
    assert sorted(np.concatenate([batch.cells for batch in batches])) == sorted(whole.cells)
    assert all(batch.opens[0] for batch in batches)
    assert all(cost(one) >= cost(other) for one, other in itertools.pairwise(batches))


def test_a_curve_is_cut_only_if_workers_would_be_idle_or_a_message_too_large():
    assert [set(batch.columns()["x"]) for batch in cut(work(3, 4, 5), 2, 32)] == [{0}, {1}, {2}]
    assert len(cut(work(1000, 4, 5), 2, 32)) == 32
    assert len(cut(work(1, 4, 50), 8, 128)) == 8
    assert max(map(len, cut(work(1, 3, MOST_CELLS), 1, 16))) == MOST_CELLS


def test_each_curve_stays_with_one_worker_and_both_workers_get_some(project):
    project.write("model.py", PIDS.format(seconds=0.01))
    project.configure("alpha = { count = 8 }\nM = [1, 2, 4]\nseed = { count = 4 }")
    project.run(workers=2)
    runner = project.results().runner
    assert (runner.min(["M", "seed"]) == runner.max(["M", "seed"])).all()
    assert len(np.unique(runner)) == 2


def test_a_slow_curve_is_shared_out_and_saved_as_it_goes(project):
    project.write("model.py", PIDS.format(seconds="0.25 * alpha"))
    project.configure("alpha = [0, 1]\nM = 1\nseed = { count = 24 }")
    with under_way(project.spec, workers=2) as sweep:
        project.until(lambda: project.done() > 24)
        assert project.done() < 48
        assert sweep.compute("toy").computed == 48
    assert len(np.unique(project.results().runner.sel(alpha=1))) == 2


def test_experiments_overlap_so_that_no_worker_waits(project):
    project.write(
        "model.py",
        """
        import os, time

        def run(M, name):
            os.mkdir(name)
            while not (os.path.exists("a") and os.path.exists("b")):
                time.sleep(0.02)
            return 1.0
        """,
    )
    other = '[experiments.other]\nfamily = "custom"\ncell = "model.py:run"\ngrid = { name = "b" }'
    project.configure('M = 1\nname = "a"', f"time_limit = 20\n{other}\ntime_limit = 20")
    assert project.run(workers=2).counts["done"] == 2


# No cell ends until four runners have one, so the run ends only if the cluster grows.
CROWD = """
import os, time

def run(M, seed):
    os.makedirs(f"arrived/{os.getpid()}", exist_ok=True)
    while len(os.listdir("arrived")) < 4:
        time.sleep(0.05)
    return 1 / M
"""


def test_an_adaptive_cluster_grows(project):
    project.write("model.py", CROWD)
    project.configure("M = [1, 2]\nseed = { count = 40 }")
    options = {"n_workers": 0, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    with LocalCluster(**options, **LOOPBACK) as cluster:
        cluster.adapt(minimum=0, maximum=8, interval="200ms")
        with under_way(project.spec, scheduler=cluster.scheduler_address) as sweep:
            assert sweep.compute("toy", deadline=time.time() + 60).computed == 80


@pytest.mark.full
def test_the_spec_can_ask_for_an_adaptive_cluster(project):
    project.write("model.py", CROWD)
    table = 'class = "distributed.LocalCluster"\nn_workers = 0\nthreads_per_worker = 1'
    project.configure(
        "M = [1, 2]\nseed = { count = 40 }", f"[cluster]\n{table}\nadapt = {{ maximum = 8 }}"
    )
    with under_way(project.spec) as sweep:
        assert sweep.compute("toy", deadline=time.time() + 120).computed == 80


@pytest.mark.parametrize(
    ("is_encrypted", "table"),
    [
        (True, ""),
        (True, 'class = "distributed.LocalCluster"\nprocesses = false'),
        (False, 'class = "distributed.LocalCluster"\nprocesses = false'),
        (False, "processes = false"),
        pytest.param(True, 'class = "distributed.LocalCluster"', marks=pytest.mark.full),
    ],
)
def test_dask_may_require_encryption_or_do_without_processes(project, is_encrypted, table):
    project.configure(more=f"[cluster]\n{table}")
    with dask.config.set({"distributed.comm.require-encryption": is_encrypted}):
        assert project.run().counts["done"] == 24
