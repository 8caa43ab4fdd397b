"""A study across two network namespaces, whose only link is cut in mid-run."""

import os
import shutil
import subprocess
import sys
import time
import uuid

import pytest

from storage import Status

pytestmark = pytest.mark.full

MODEL = """
import time
import helper

def run(M, alpha, rng):
    time.sleep(helper.seconds())
    return M**-alpha * rng.random() * float(open("data/scale.txt").read())
"""
HELPER = "import os\ndef seconds():\n    return float(os.environ.get('CELL_SECONDS', 0))"
CELLS = 96
TIME_TO_LIVE = 12
"""Seconds of silence after which the scheduler gives a worker up. Dask's default is 300."""


class Host:
    """A network namespace. It has no route to anything but the other host."""

    def __init__(self, project, address):
        self.project, self.address, self.name = project, address, f"eignet-{uuid.uuid4().hex[:8]}"
        self.prefix = ["nsenter", f"--net=/run/netns/{self.name}"]

    def ip(self, *arguments):
        subprocess.check_call([*self.prefix, "ip", *arguments])

    def dask(self, role, *arguments):
        """Start a scheduler or a worker, which sees an empty folder where the project is."""
        hiding = 'mount -t tmpfs none "$0" && exec "$@"'
        hidden = ["unshare", "-m", "sh", "-c", hiding, self.project.folder]
        dask = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments]
        options = ["--host", self.address, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        own = self.project.folder.parent / f"{role}-{len(self.project.processes)}"
        own.mkdir()
        env = {
            "TMPDIR": str(own),
            "CELL_SECONDS": "0.15",
            "DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": f"{TIME_TO_LIVE}s",
        }
        with (own / "log").open("w") as log:
            command = [*self.prefix, *hidden, *dask, *options]
            process = subprocess.Popen(command, cwd=own, env=os.environ | env, stderr=log)
        self.project.processes.append(process)
        process.log = (own / "log").read_text
        return process


class Study:
    """The driver is on the near host, and the worker on the far one."""

    def __init__(self, project, near, far):
        self.project, self.near, self.far = project, near, far

    def begin(self, schedulers_host):
        """Start everything, and wait for the first results."""
        self.address = f"tcp://{schedulers_host.address}:8786"
        self.scheduler = schedulers_host.dask("scheduler", "--port", "8786")
        self.start_worker()
        self.project.until(lambda: "Register worker" in self.scheduler.log())
        self.start_driver()
        self.project.until(lambda: self.project.done() >= 8, pause=0.3)

    def start_worker(self):
        self.worker = self.far.dask("worker", self.address, "--no-nanny", "--nthreads", "1")

    def start_driver(self):
        arguments = "run", "toy.toml", "--scheduler", self.address
        self.driver = self.project.start(*arguments, under=self.near.prefix)

    def cut(self):
        """Packets vanish both ways, and neither host is told."""
        for host, other in ((self.near, self.far), (self.far, self.near)):
            nobody = "lladdr", "02:00:00:00:00:99", "nud", "permanent"
            host.ip("neighbour", "replace", other.address, "dev", "wire", *nobody)
        self.recorded = self.project.results()
        assert 0 < (self.recorded.status == Status.DONE).sum() < CELLS - 16

    def restore(self):
        for host, other in ((self.near, self.far), (self.far, self.near)):
            host.ip("neighbour", "delete", other.address, "dev", "wire")

    def has_lost_nothing(self):
        was_done = self.recorded.status == Status.DONE
        return (
            self.project.results().error.where(was_done).equals(self.recorded.error.where(was_done))
        )

    def check_ending(self):
        """The run ends well, with the errors of a local run."""
        _, stderr = self.driver.communicate(timeout=180)
        assert (self.driver.returncode, "Traceback" in stderr) == (0, False), stderr
        assert (self.project.done(), self.has_lost_nothing()) == (CELLS, True)
        self.project.run(store=(local := self.project.folder / "local.zarr"))
        assert self.project.results().error.identical(self.project.results(store=local).error)


@pytest.fixture
def study(project):
    if not all(map(shutil.which, ("ip", "nsenter", "unshare"))):
        pytest.skip("needs iproute2 and util-linux")
    near, far = Host(project, "10.77.0.1"), Host(project, "10.77.0.2")
    project.write("model.py", MODEL)
    project.write("helper.py", HELPER)
    project.write("data/scale.txt", "3")
    project.configure("alpha = [0.5, 1]\nM = [4, 16, 64]\nseed = { count = 16 }")
    try:
        if any(subprocess.call(["ip", "netns", "add", host.name]) for host in (near, far)):
            pytest.skip("needs the right to make network namespaces, which root has")
        peer = "peer", "name", "wire", "netns", far.name
        near.ip("link", "add", "name", "wire", "type", "veth", *peer)
        for host in (near, far):
            host.ip("address", "add", f"{host.address}/24", "dev", "wire")
            for device in ("lo", "wire"):
                host.ip("link", "set", device, "up")
        yield Study(project, near, far)
    finally:
        for host in (near, far):
            subprocess.call(["ip", "netns", "delete", host.name], stderr=subprocess.DEVNULL)


def test_a_run_outlasts_a_cut_in_which_its_worker_is_given_up(study, project):
    study.begin(schedulers_host=study.near)
    study.cut()
    project.until(lambda: "failed to heartbeat" in study.scheduler.log(), pause=0.5)
    time.sleep(TIME_TO_LIVE)
    assert (study.driver.poll(), project.done() < CELLS) == (None, True)
    study.restore()
    study.worker.wait(120)  # It ends on learning that it was given up.
    study.start_worker()  # As its batch system would.
    study.check_ending()


@pytest.mark.parametrize("scheduler", ["near", "far"])
def test_a_short_cut_only_delays_a_run(study, scheduler):
    study.begin(schedulers_host=getattr(study, scheduler))
    study.cut()
    time.sleep(3)
    study.restore()
    study.check_ending()
    assert study.worker.poll() is None


def test_a_driver_that_is_cut_off_ends_with_one_line_and_can_resume(study):
    study.begin(schedulers_host=study.far)
    study.cut()
    _, stderr = study.driver.communicate(timeout=180)
    assert (study.driver.returncode, "Traceback" in stderr) == (1, False), stderr
    assert stderr.splitlines()[-1].startswith("eignet: the Dask scheduler has gone")
    assert study.has_lost_nothing()
    study.restore()
    study.start_driver()
    study.check_ending()
