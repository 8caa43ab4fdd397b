import os
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from storage import Status, open_results
from storage.groups import Group
from storage.writer import writing
from sweeps.operations.nightly.history import turned_slower

MODEL = """
import math, os

def run(M, kind, rng):
    noise = {"quiet": 0.001, "noisy": 0.1, "bent": 0.001}[kind] * rng.standard_normal()
    bend = 0.5 * math.sin(math.log(M)) * (kind == "bent")
    return M**-0.5 * math.exp(noise + bend) * float(os.environ.get("SCALE", 1))
"""
GRID = 'kind = ["quiet", "noisy", "bent"]\nM = { from = 16, to = 4096, factor = 2 }\nseed = [0, 1]'


def test_two_nights_narrow_what_seeds_can_narrow_and_notice_drift(served):
    served.write("model.py", MODEL)
    served.configure(GRID, "[nightly]\nwidth = 0.02")
    assert served.command("nightly", "toy.toml").returncode == 0
    exponents = served.results("exponents/toy")
    width, seeds = exponents.high - exponents.low, exponents.seeds
    assert seeds.sel(kind=["bent", "quiet"]).values.tolist() == [8, 8]
    assert width.sel(kind="noisy") <= 0.02 < width.sel(kind="bent")
    assert seeds.sel(kind="noisy") > 8
    first = served.results()
    assert set(np.unique(first.status)) == {Status.UNREQUESTED, Status.DONE}

    served.env["SCALE"] = "1.001"
    served.configure(GRID, "[nightly]\nwidth = 0.001")
    drifted = served.command("nightly", "toy.toml")
    assert drifted.returncode == 1
    assert "toy has drifted: the error at kind=" in drifted.stderr
    assert served.results().error.identical(first.error)
    history = open_results(served.store)["history/toy"]
    assert history.time[0] < history.time[1]
    np.testing.assert_array_equal(history.exponent, [exponents.exponent] * 2)


def test_the_budget_ends_a_night_and_the_next_finishes_its_seeds(project):
    project.write(
        "model.py",
        "import time\ndef run(M, alpha, rng):\n    time.sleep(0.03)\n    return rng.random()",
    )
    project.configure(more='[nightly]\nwidth = 1e-9\nbudget = "2.5s"')
    night = project.night()
    assert (night.alarms, 0 < project.done() < 200) == ([], True)

    project.configure(more="[nightly]\nwidth = 100")
    project.night(workers=2)
    done = project.results().status == Status.DONE
    assert (done.any("M") == done.all("M")).all()


def test_only_a_new_unexplained_slower_is_an_alarm(tmp_path):
    fine, fault, poles = ("consistent", ""), ("slower", "unexplained: …"), ("slower", "method: …")
    nights = [(fault, fault), (fine, fault), (fault, fine), (fine, poles), (poles, fault)]
    verdicts, causes = np.array(nights, object).T
    variables = {"verdict": verdicts, "cause": causes, "exponent": np.full((2, 5), 0.1)}
    history = xr.Dataset(
        {name: (("run", "q"), values) for name, values in variables.items()},
        {"run": [0, 1], "q": range(5)},
    )
    with writing(tmp_path / "s.zarr", create=True) as writer:
        writer.commit({"history/relu": Group.from_dataset(history.isel(run=[0]))})
        assert turned_slower(writer, "relu", history.isel(run=1, drop=True)) == [
            f"relu q={q} has turned slower, for no known cause: 0.100" for q in (1, 4)
        ]


@pytest.mark.full
def test_a_false_claim_fails_one_night(served):
    served.configure(more="theory = 0.75\n[nightly]\nwidth = 1")
    first, second = (served.command("nightly", "toy.toml") for _ in range(2))
    assert (first.returncode, second.returncode) == (1, 0)
    assert "toy alpha=0.5 has turned slower" in first.stderr


@pytest.mark.parametrize(
    "wrong", [("--cron", "0 0 2 * * *"), ("--cron", "0 2 * * *", "--timezone", "Paris")]
)
def test_a_bad_schedule_is_refused_at_once(project, wrong):
    ran = project.command("schedule", "toy.toml", *wrong)
    assert (ran.returncode, ran.stderr.count("\n"), wrong[-1] in ran.stderr) == (2, 1, True)


@pytest.mark.full
def test_a_retry_of_the_flow_does_not_hide_an_alarm(served):
    served.configure(more="theory = 0.75\n[nightly]\nwidth = 1")
    script = "import flows; flows.run_nightly.with_options(retries=1)('toy.toml')"
    ran = subprocess.run(
        [sys.executable, "-c", script],
        cwd=served.folder,
        env=os.environ | served.env,
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, "AlarmError: toy alpha=0.5" in ran.stderr) == (1, True)
    assert served.results("history/toy").sizes["run"] == 1
