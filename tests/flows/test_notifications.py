"""The manual's two ways to be told of a failed night, with a webhook on loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.flows.scheduling import Schedule
from tests.places import ROOT

pytestmark = pytest.mark.full

FALSE_CLAIM = "theory = 0.75\n[nightly]\nwidth = 1"
ALARM = "toy alpha=0.5 has turned slower"
KILLS_THE_NIGHT = "import os\ndef run(M, alpha, rng):\n    os.kill(os.getppid(), 9)"


@pytest.fixture
def messages(project):
    """The texts that are posted to the project's `WEBHOOK_URL`."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append(json.loads(body)["text"])
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project.env["WEBHOOK_URL"] = f"http://127.0.0.1:{server.server_port}/hook"
        yield received
        server.shutdown()


def run_example(project, name, *arguments, **env):
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    [script] = re.findall(rf'^```python title="{name}"\n(.*?)^```', manual, re.M | re.S)
    project.write(name, script)
    command, env = [sys.executable, name, *arguments], os.environ | project.env | env
    return subprocess.run(command, cwd=project.folder, env=env, check=False).returncode


def test_a_hook_tells_of_a_failed_night_and_of_no_other(project, messages):
    project.configure(more=FALSE_CLAIM)
    assert [run_example(project, "night.py", "toy.toml") for _ in range(2)] == [1, 0]
    [message] = messages
    assert ALARM in message


def test_an_automation_tells_of_failures_and_crashes_and_outlives_a_restart(
    project, port, messages
):
    def start():
        schedule = Schedule(project, port, "0 0 29 2 *")  # The test starts each night itself.
        project.until(lambda: schedule.post("deployments/filter"), pause=0.5)
        return schedule

    def night_until(state):
        [deployment] = schedule.post("deployments/filter")
        run = schedule.post(f"deployments/{deployment['id']}/create_flow_run")
        wanted = {"id": {"any_": [run["id"]]}, "state": {"type": {"any_": [state]}}}
        project.until(lambda: schedule.post("flow_runs/filter", flow_runs=wanted), 180, 0.5)

    project.configure(more=FALSE_CLAIM)
    schedule = start()
    login = {"PREFECT_API_URL": schedule.url, "PREFECT_API_AUTH_STRING": ":".join(schedule.login)}
    assert run_example(project, "notify.py", **login) == 0
    night_until("FAILED")
    project.until(lambda: messages)
    assert messages[0].startswith(f"Failed: the night of {project.spec}\n")
    assert ALARM in messages[0]
    assert "Alarms and remarks:" in "".join(schedule.log)
    night_until("COMPLETED")

    schedule.process.kill()
    project.until(lambda: not project.living(), 30)
    project.write("model.py", KILLS_THE_NIGHT)
    project.store.rename(project.folder / "former.zarr")
    schedule = start()
    night_until("CRASHED")
    project.until(lambda: len(messages) == 2)
    assert messages[1].startswith("Crashed: the night of")
    schedule.process.send_signal(signal.SIGTERM)
    assert (schedule.process.wait(30), len(messages)) == (143, 2)
