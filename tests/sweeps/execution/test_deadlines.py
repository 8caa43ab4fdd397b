"""After a deadline a job finishes the cells in hand, and no more."""

import time

import pytest

from sweeps.opening import open_sweep

MODEL = """
import os, time

def run(M, seed):
    os.makedirs(f"begun/{{M}}-{{seed}}", exist_ok=True)
    time.sleep({seconds})
    return 1 / M
"""


def compute_past_deadline(project, seconds, grid, cell, more="", workers=1):
    """The job, and its seconds past a deadline that falls once `cell` has begun."""
    project.write("model.py", MODEL.format(seconds=seconds))
    project.configure(grid, more)
    with open_sweep(project.spec, workers=workers) as sweep:
        sweep.start_early("toy")
        project.until((project.folder / "begun" / cell).exists, pause=0.01)
        deadline = time.time()
        job = sweep.compute("toy", deadline=deadline)
        overrun = time.time() - deadline
        assert (
            project.done() == job.computed - job.results.failed().sum()
        )  # Saved, before the run ends.
    return job, overrun


def test_a_long_cell_is_finished_and_the_batches_behind_it_are_not_begun(project):
    grid = "M = 1\nseed = { count = 3 }"
    job, _ = compute_past_deadline(project, 1.2, grid, "1-0")
    assert (job.computed, job.results.failed().sum()) == (1, 0)


@pytest.mark.full
def test_a_long_cell_is_finished_though_records_of_short_ones_come_late(project):
    grid = "M = 1\nseed = { count = 4 }"
    job, _ = compute_past_deadline(project, "3 if seed > 1 else 0", grid, "1-2")
    assert job.computed == 3


@pytest.mark.full
@pytest.mark.parametrize("workers", [1, 2])
def test_thousands_of_short_cells_end_soon_after_it_and_the_rest_stay_pending(project, workers):
    grid = "M = 1\nseed = { count = 8000 }"
    job, overrun = compute_past_deadline(project, 0.01, grid, "1-20", workers=workers)
    assert overrun < 4  # Records come once a second; the rest is for a busy machine.
    assert 20 <= job.computed < 1000
    assert (project.results().status == 1).sum() == 8000 - job.computed


def test_the_time_limit_still_holds(project):
    job, _ = compute_past_deadline(project, 60, "M = 1\nseed = [0, 1]", "1-0", "time_limit = 0.5")
    assert (job.computed, job.results.failed().sum()) == (1, 1)
    assert "time limit of 0.5 s" in project.results().reason.sel(seed=0).item()


@pytest.mark.full
def test_a_calls_own_time_limit_holds_too_and_the_sweep_can_go_on(project):
    project.write("model.py", MODEL.format(seconds="60 * (M == 1)"))
    project.configure("M = [1, 2]\nseed = [0]")
    with open_sweep(project.spec, workers=1) as sweep:
        assert sweep.compute("toy", deadline=0).computed == 0
        job = sweep.compute("toy", deadline=time.time() + 30, time_limit=1)
    assert (job.computed, job.results.failed().sum()) == (2, 1)
