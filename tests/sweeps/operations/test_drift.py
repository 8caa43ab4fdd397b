"""Rebuilt cells show drift however slow they are, and another processor's rounding is none."""

import platform

import numpy as np
import pytest

from storage.writer import writing
from sweeps import verify_store
from sweeps.operations.nightly.night import DRIFTED, Night
from tests.sweeping import under_way

MODEL = """
import os

def run(M):
    if str(M) in os.environ.get("CRASH", "").split():
        os._exit(7)
    return (1 if M == 1 else float(os.environ.get("SCALE", 1))) / M
"""
TARGET = """
import os
import numpy as np

def wave(x):
    return np.sin(3 * x[:, 0]) * float(os.environ.get("SCALE", 1))
"""

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="imitates an older x86")


@pytest.fixture
def six_cells(project):
    project.write("model.py", MODEL)
    project.configure("M = [1, 2, 3, 4, 5, 6]")
    project.run()
    return project


def set_seconds(store, seconds):
    with writing(store) as writer:
        group = writer.read("toy")
        group.variables["seconds"].values[:] = seconds
        writer.commit({"toy": group})


def imitate_another_processor(monkeypatch):
    """Runners inherit this. Nehalem has neither AVX nor fused multiply-adds."""
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    monkeypatch.setenv("NPY_DISABLE_CPU_FEATURES", "X86_V3")


def test_drift_in_slow_cells_is_found_within_a_bound(six_cells, monkeypatch):
    store = six_cells.store
    set_seconds(store, 3600 + np.arange(6))
    findings = verify_store(store)
    assert (findings.rebuilt, findings.problems) == (1, [])

    monkeypatch.setenv("SCALE", "1.001")
    findings = verify_store(store, cells=6)
    assert (findings.rebuilt, len(findings.problems)) == (6, 5)
    set_seconds(store, 6 + np.arange(6))  # The one cell that has not drifted is the cheapest.
    with under_way(six_cells.spec, workers=1) as sweep:
        night = Night(sweep)
        night.check_drift()
        assert night.ending == DRIFTED
    assert len(night.alarms) >= 2


def test_a_rebuilt_cell_that_crashes_is_reported_and_the_rest_are_compared(six_cells, monkeypatch):
    monkeypatch.setenv("CRASH", "2")
    findings = verify_store(six_cells.store, cells=6)
    assert findings.problems == [
        "toy has drifted: the error at M=2 was 0.5 and now fails: its process exited with status 7"
    ]


def networks(project, grid, table):
    project.write("f.py", TARGET)
    project.write("toy.toml", f"[grid]\n{grid}\n[experiments.toy]\n{table}")
    project.run()


@on_x86
def test_least_squares_agrees_on_another_processor_until_its_target_changes(project, monkeypatch):
    table = 'family = "zonal"\nactivation = "tanh"\nmethod = "least-squares"\ntarget = "f.py:wave"'
    networks(project, "q = 1\nM = [8, 20]\n[measure]\np = [2, inf]", table)
    imitate_another_processor(monkeypatch)
    assert verify_store(project.store, cells=2).problems == []
    monkeypatch.setenv("SCALE", "1.001")
    assert "M=8" in verify_store(project.store, cells=2).problems[0]


@on_x86
@pytest.mark.full
@pytest.mark.parametrize(
    ("grid", "table"),
    [
        ("M = [16, 32, 256]", 'family = "zonal"\nactivation = "tanh"\nmethod = "least-squares"'),
        ("M = [4, 8, 16, 64]", 'family = "zonal"\nactivation = "gelu"\nmethod = "greedy"'),
        ("M = [64, 1024]\nr = 3", 'family = "relu"\nmethod = "quadrature"'),
    ],
)
def test_errors_that_another_processor_moves_are_no_drift(project, monkeypatch, grid, table):
    grid += "\nq = [1, 2]\nseed = [0, 1, 2]\n[measure]\np = [2, 4, inf]"
    networks(project, grid, f'{table}\ntarget = "smooth"')
    imitate_another_processor(monkeypatch)
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    assert verify_store(project.store, cells=100).problems == []
    project.run(store=project.folder / "other.zarr")
    moved = project.results(store=project.folder / "other.zarr").error / project.results().error
    assert abs(moved - 1).max() > 1e-5
