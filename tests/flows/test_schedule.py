"""A real `eignet schedule`, with its own server, over real minutes."""

import contextlib
import signal
import time

import pytest

from tests.flows.scheduling import Schedule

# One of the spec's own cells outlasts the budget, so the first night can add no seed.
MODEL = """
import math, time

def run(M, seed, rng):
    time.sleep(9 if (M, seed) == (16, 2) else 0)
    return math.exp(0.6 * rng.standard_normal()) / M
"""
GRID = "M = { from = 16, to = 512, factor = 2 }\nseed = { count = 3 }"


@pytest.mark.full
def test_three_ticks_settle_a_verdict_and_missed_nights_cause_one_catch_up(project, port):
    for name in ("flows", "storage"):
        project.write(f"{name}/__init__.py", "raise ImportError")
    project.write("model.py", MODEL)
    project.configure(GRID, 'theory = 1\n[nightly]\nwidth = 10\nbudget = "8s"')

    def nights():
        with contextlib.suppress(FileNotFoundError, KeyError):
            return project.results("history/toy").sizes["run"]
        return 0

    def morning(night):
        """What Prefect's artifact and the report say after that night."""

        def artifacts():
            wanted = {"key": {"any_": ["summary"]}}
            return schedule.post("artifacts/filter", artifacts=wanted, sort="CREATED_DESC")

        project.until(lambda: len(artifacts()) == night, 180, 1)
        page = (project.folder / "toy-report/index.html").read_text(encoding="utf-8")
        return artifacts()[0]["data"].replace("\\", ""), page

    schedule = Schedule(project, port, "* * * * *")
    mornings = [morning(night) for night in (1, 2, 3)]
    verdicts = project.results("history/toy").verdict.values.tolist()
    assert (len(verdicts), verdicts[0], verdicts[2]) == (3, "inconclusive", "consistent")
    settled = mornings[verdicts.index("consistent")]
    assert all("1 verdict is open." in text for text in mornings[0])
    assert all("inconclusive → consistent" in text for text in settled)
    assert all("No verdict is open." in text for text in mornings[2])
    assert (project.folder / "toy-report/figures/toy-history.pdf").exists()
    assert "".join(schedule.log).count("inconclusive → consistent") == 1
    runs = schedule.post("flow_runs/filter", flow_runs={"start_time": {"is_null_": False}})
    assert [run["auto_scheduled"] for run in runs] == [True] * 3
    schedule.process.kill()
    project.until(lambda: not project.living(), 30)

    time.sleep(125 - time.time() % 60)  # Two are missed, and the next is most of a minute away.
    schedule = Schedule(project, port, "* * * * *")
    project.until(lambda: nights() == 4, 120, 1)
    time.sleep(max(0, 58 - time.time() % 60))
    assert nights() == 4
    schedule.process.send_signal(signal.SIGTERM)
    assert (schedule.process.wait(20), project.living()) == (143, [])
