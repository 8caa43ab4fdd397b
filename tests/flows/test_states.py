"""What a real Prefect server is told about a run, and what it can do to one."""

import json
import os
import signal
import subprocess
import sys

import httpx
import pytest

from flows.server.abandoned import tag_of
from storage.writer import writing

SLOW = """
import os, time

def run(M, alpha, seed):
    time.sleep(0.1)
    if (M, alpha, seed) == (16, 1, 1) and os.path.exists("broken"):
        os.rmdir("broken")
        raise ValueError("no luck")
    return {"error": M**-alpha, "label": "text"}
"""
GATED = """
import os, time

def run(M, alpha, seed):
    while M == 256 and not os.path.exists("go"):
        time.sleep(0.05)
    return M**-alpha
"""


class Server:
    """The runs that a server has recorded for one project's store."""

    def __init__(self, url, project):
        self.url, self.project = url, project

    def ask(self, what, **query):
        for _ in range(5):  # SQLite may be busy.
            if (reply := httpx.post(f"{self.url}/{what}/filter", json=query)).status_code != 503:
                break
        return reply.raise_for_status().json()

    def runs(self):
        tagged = {"tags": {"all_": [tag_of(str(self.project.store))]}}
        return self.ask("flow_runs", flow_runs=tagged, sort="START_TIME_ASC")

    def tasks(self, run, **states):
        """The run's tasks by name, once the named ones have these states."""

        def by_name():
            found = self.ask("task_runs", flow_runs={"id": {"any_": [run["id"]]}})
            return {task["name"].split()[0]: task for task in found}

        self.project.until(
            lambda: states.items() <= {n: t["state_type"] for n, t in by_name().items()}.items(), 30
        )
        return by_name()

    def log(self, key, run):
        return "\n".join(
            line["message"] for line in self.ask("logs", logs={key: {"any_": [run["id"]]}})
        )

    def cancel(self, run):
        """As the button in the UI does."""
        body = {"state": {"type": "CANCELLING"}, "force": True}
        httpx.post(f"{self.url}/flow_runs/{run['id']}/set_state", json=body).raise_for_status()


@pytest.fixture
def server(served, prefect_url):
    return Server(prefect_url, served)


def script(project, text):
    project.write("script.py", text)
    ran = subprocess.run(
        [sys.executable, "script.py"],
        cwd=project.folder,
        env=os.environ | project.env,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout), ran.stderr


def test_a_tasks_time_state_and_log_are_those_of_its_cells(served, server):
    served.write("model.py", SLOW)
    (served.folder / "broken").mkdir()
    ran = served.command("run", "toy.toml", "--workers", "1")
    assert (ran.returncode, served.done(), "Traceback" in ran.stderr) == (1, 23, False)

    (run,) = server.runs()
    tasks = server.tasks(run, compute="FAILED", reduce="COMPLETED", report="COMPLETED")
    assert run["state_type"] == "FAILED"
    assert tasks["compute"]["total_run_time"] >= 24 * 0.1
    said = server.log("task_run_id", tasks["compute"])
    for line in ("Computed 24 cells.", "1 failed: ValueError: no luck", "'label' is not stored"):
        assert line in said
    assert "Report: toy-report/index.html" in server.log("flow_run_id", run)


def test_a_retry_computes_what_is_missing_and_a_users_flow_gets_the_summary(served, server):
    served.write("model.py", SLOW.replace("0.1", "0"))
    (served.folder / "broken").mkdir()
    counts, stderr = script(
        served,
        """
        import json, os, flows, prefect

        @prefect.task
        def choose():
            os.mkdir("broken")
            return "toy.toml"

        @prefect.flow
        def mine():
            return flows.run_sweep(choose.submit(), store="other.zarr", workers=1)

        hooks = []
        again = flows.run_sweep.with_options(
            retries=1,
            flow_run_name="twice",
            on_completion=[lambda flow, flow_run, state: hooks.append(1)],
        )
        summaries = again("toy.toml", workers=1), mine()
        print(json.dumps([[s.computed, s.counts["failed"]] for s in summaries] + hooks))
        """,
    )
    assert counts == [[1, 0], [24, 1], 1]
    assert "Report: toy-report/index.html" in stderr
    (run,) = server.runs()
    assert (run["name"], run["state_type"], run["run_count"]) == ("twice", "COMPLETED", 2)
    served.store = served.folder / "other.zarr"
    (subflow,) = server.runs()
    assert (subflow["state_type"], bool(subflow["parent_task_run_id"])) == ("FAILED", True)


def start_gated(project, command="run"):
    """Start a run, and wait until it has saved some cells and is held up by another."""
    project.write("model.py", GATED)
    process = project.start(command, "toy.toml", "--workers", "1")
    project.until(project.done)
    return process


def test_cancel_saves_and_stops(served, server):
    process = start_gated(served)
    (run,) = server.runs()
    server.cancel(run)
    _, stderr = process.communicate(timeout=20)
    assert (process.returncode, stderr.count("\n"), served.living()) == (143, 1, [])
    assert server.runs()[0]["state_type"] == "CANCELLED"
    server.tasks(run, compute="CANCELLED")
    saved = served.done()
    served.write("go", "")
    assert served.run().computed == 24 - saved < 24


@pytest.mark.full
def test_the_next_start_ends_a_killed_run_but_never_a_living_one(served, server):
    served.configure(more="[nightly]\nwidth = 1")
    process = start_gated(served, "nightly")
    (run,) = server.runs()
    server.tasks(run, compute="RUNNING")
    assert served.command("run", "toy.toml").returncode == 2
    assert [one["state_type"] for one in server.runs()] == ["RUNNING"]

    process.kill()
    served.write("go", "")
    assert served.command("run", "toy.toml").returncode == 0
    assert [one["state_type"] for one in server.runs()] == ["CRASHED", "COMPLETED"]
    server.tasks(run, compute="CRASHED")


def own_server(project):
    (server,) = (one for one in project.living() if "flows.server.embedded" in one.cmdline())
    return server


def has_begun_a_task(project):
    databases = project.folder.parent.glob("tmp/*/prefect-*.db-wal")
    return any(b"compute toy" in file.read_bytes() for file in databases)


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.full)]
)
def test_if_the_server_dies_there_is_the_fit_the_report_and_one_line(project, number):
    process = start_gated(project)
    project.until(lambda: has_begun_a_task(project))
    own_server(project).send_signal(number)
    project.write("go", "")
    # Prefect alone would retry for minutes.
    stdout, stderr = process.communicate(timeout=45)
    assert (process.returncode, project.done(), "1.000" in stdout) == (0, 24, True)
    assert stderr.splitlines() == [
        "Computed 24 cells into toy.zarr.",
        "Report: toy-report/index.html",
        "The Prefect server stopped answering, so its record of this run is incomplete.",
    ]
    assert (project.folder / "toy-report/index.html").exists()


def test_sweeps_run_does_the_same_without_prefect(project):
    (found, _) = script(
        project,
        """
        import json, sys, sweeps

        summary = sweeps.run("toy.toml", workers=1)
        print(json.dumps([summary.counts["done"], summary.computed, "prefect" in sys.modules]))
        """,
    )
    assert found == [24, 24, False]
    assert project.results("exponents/toy").exponent.values == pytest.approx([0.5, 1], abs=0.05)
    assert (project.folder / "toy-report/index.html").exists()


@pytest.mark.full
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_night_is_ended_when_its_schedule_stops_or_starts_again(served, server, number):
    served.configure("alpha = 1\nM = [4, 16, 64]", "[nightly]\nwidth = 1")
    served.write("model.py", GATED)
    assert served.command("nightly", "toy.toml").returncode == 0
    with writing(served.store) as writer:  # As if that had been long ago, so one is caught up.
        history = writer.read("history/toy")
        history.variables["time"].values[:] = 0
        writer.commit({"history/toy": history})
    served.configure("alpha = 1\nM = [4, 16, 64, 256]", "[nightly]\nwidth = 1")

    command = "schedule", "toy.toml", "--cron", "@daily", "--timezone", "UTC", "--workers", "1"
    process = served.start(*command)
    assert "00:00 UTC" in process.stderr.readline()

    def running():
        return [run for run in server.runs() if run["state_type"] == "RUNNING"]

    served.until(running, pause=0.5)
    (night,) = running()
    server.tasks(night, compute="RUNNING")
    process.send_signal(number)
    process.wait(30)
    served.until(lambda: not served.living(), 30)
    assert bool(running()) == (number == signal.SIGKILL)

    served.write("go", "")
    process = served.start(*command)
    lines = iter(process.stderr.readline, "")
    assert any("Rebuilt 3 older cells: no drift." in line for line in lines)
    assert night["id"] not in [run["id"] for run in running()]
    served.until(lambda: not running(), pause=0.5)
    (caught_up,) = [
        r for r in server.runs() if r["deployment_id"] and r["state_type"] == "COMPLETED"
    ]
    served.until(lambda: "no drift" in server.log("flow_run_id", caught_up), 20)
