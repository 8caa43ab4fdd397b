"""Each fault happens in a real process."""

import time

import pytest

from storage import Status, StoreError
from sweeps import InputError
from tests.sweeping import under_way

FAULTY = """
import ctypes, os, re, signal, sys, time

def run(M, alpha, seed):
    if (M, alpha, seed) == (16, 1, 1) and os.path.exists("broken"):
        {fault}
    return 1 / M
"""


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("raise ValueError('no\\nluck')", "ValueError: no luck (model.py, line 6)"),
        ("return float('nan')", "the error came out as nan"),
        ("return {'eror': 1}", 'has no "error"'),
        ("sys.exit(3)", "SystemExit"),
        ("os._exit(3)", "exited with status 3"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "SIGKILL"),
        ("ctypes.string_at(0)", "SIGSEGV"),
        (
            "re.match('(a+)+$', 'a' * 99 + 'b')",
            "time limit of 1 s",
        ),  # Holds the interpreter's lock.
        ("x = b'x' * 2**28; time.sleep(60)", "memory limit of 200.00 MiB"),
    ],
)
def test_one_cell_fails_the_others_finish_and_only_it_is_retried(project, fault, reason):
    project.write("model.py", FAULTY.format(fault=fault))
    project.configure(more="time_limit = 1" if "time" in reason else 'memory_limit = "200MiB"')
    project.write("broken", "")
    counts = project.run().counts
    assert (counts["done"], counts["failed"]) == (23, 1)
    failed = project.results().sel(M=16, alpha=1, seed=1)
    assert (failed.status, failed.error.isnull()) == (Status.FAILED, True)
    assert reason in failed.reason.item()

    (project.folder / "broken").unlink()
    assert project.run().computed == 1
    assert (project.results().status == Status.DONE).all()
    assert (project.results().reason == "").all()


def test_odd_failures_are_described_truly_and_cost_no_other_cell(project):
    project.write(
        "model.py",
        """
        import asyncio, numpy as np

        class Mute(Exception):
            def __str__(self):
                raise self

        def run(M):
            if M < 6:
                raise [ValueError("\\udce9"), BaseException("base"), GeneratorExit, Mute,
                       asyncio.CancelledError][M - 1]
            return [np.ma.masked, {"error": np.ma.array(2.0, mask=True)}, np.ma.array(2.0)][M - 6]
        """,
    )
    project.configure("M = { from = 1, to = 8, step = 1 }")
    assert project.run().counts["failed"] == 7
    starts = ["ValueError: \\udce9", "BaseException: base", "GeneratorExit", "Mute", "Cancelled"]
    starts += ["TypeError: the error must be one real number, not masked"] * 2
    reasons = project.results().reason.values[:7]
    assert [reason[: len(start)] for reason, start in zip(reasons, starts, strict=True)] == starts
    assert project.results().error.sel(M=8) == 2


@pytest.mark.full
def test_a_suspension_does_not_count_towards_the_time_limit(served):
    served.write(
        "model.py",
        """
        import os, time

        def run(M):
            os.mkdir("begun")
            for _ in range(10):
                time.sleep(0.05)
            return 1.0
        """,
    )
    served.configure("M = 1", "time_limit = 2.5")
    process = served.start("run", "toy.toml")
    served.until((served.folder / "begun").exists, pause=0.01)
    suspended = served.living()
    for each in suspended:
        each.suspend()
    time.sleep(3)
    for each in suspended:
        each.resume()
    assert (process.wait(120), served.done()) == (0, 1)


def test_cells_may_print_after_the_reader_has_gone(served):
    served.write(
        "model.py",
        """
        import subprocess, sys

        def run(M, alpha, seed):
            print("x" * 9000), print("y", file=sys.stderr), subprocess.run("date", check=True)
            return 1 / M
        """,
    )
    ran = served.command("run", "toy.toml", under=["sh", "-c", '"$@" 2>&1 | head -c 5', "sh"])
    assert (ran.stdout, served.done()) == ("xxxxx", 24)
    assert (served.folder / "toy-report/index.html").exists()


def test_a_cell_that_would_exhaust_the_machine_is_ended_first(project, monkeypatch):
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", 2**28)
    project.write("model.py", FAULTY.format(fault="x = b'x' * 2**28; time.sleep(60)"))
    project.write("broken", "")
    assert project.run().counts["failed"] == 1
    assert "ran out of memory" in project.results().reason.sel(M=16, alpha=1, seed=1).item()


def test_a_store_path_that_holds_something_else_is_refused(project):
    project.write("toy.zarr/thesis.tex", "")
    with pytest.raises(
        StoreError, match=r"toy\.toml: store: .* not an eignet store; choose another"
    ):
        project.run()


def test_a_grid_whose_first_curve_fails_is_not_given_up(project):
    project.write("model.py", "def run(M, alpha, seed): return 1 / (alpha - 0.5) / M")
    project.configure("alpha = [0.5, 1]\nM = [1, 2]\nseed = { count = 50 }")
    counts = project.run().counts
    assert (counts["done"], counts["failed"], counts["pending"]) == (100, 100, 0)


def test_a_rerun_gets_further_among_cells_that_fail(project):
    project.write("model.py", "def run(M, seed): return 1 / (M == 13)")
    project.configure("M = { from = 1, to = 20, step = 1 }\nseed = { count = 8 }")
    assert project.run().counts["done"] == 0
    assert project.run().counts["done"] == 8


def test_if_all_first_cells_fail_the_run_stops_with_one_traceback(served):
    served.write("model.py", "def run(M, alpha, seed): return undefined")
    served.configure("alpha = [0.5, 1]\nM = [1, 2]\nseed = { count = 500 }")
    ran = served.command("run", "toy.toml")
    assert (ran.returncode, ran.stderr.count("Traceback")) == (1, 1)
    assert "so the rest were not tried" in ran.stderr
    assert (served.results().status == Status.FAILED).sum() < 30

    served.write(
        "model.py", "def run(M, alpha, seed): return 1"
    )  # Nothing to archive, so no refusal.
    assert served.run().counts["done"] == 2000
    assert not (served.store / "archive").exists()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def run(M:", "SyntaxError"),
        ("import absent", "No module named 'absent'"),
        ("import os; os._exit(1)", "exited with status 1"),
        ("run = 1", "defines no function run"),
        ("def run(n, alpha, seed): ...", "takes no M"),
        ("def run(M, alpha, seed, k): ...", "grid.k: missing"),
        ("def run(M, m, alpha, seed): ...", "only in case"),
        ("def run(M, status): ...", "grid.status: the store cannot"),
    ],
)
def test_broken_code_is_named_before_anything_starts(project, code, message):
    project.write("model.py", code)
    with pytest.raises(InputError, match=message), under_way(project.spec):
        pass
    assert not project.store.exists()
