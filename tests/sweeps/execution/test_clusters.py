import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from sweeps import InputError
from tests.sweeping import under_way

MODEL = """
import time
import helper

def run(M, alpha, rng):
    time.sleep(0.04)
    return M**-alpha * rng.random() * helper.SCALE * float(open(f"data/{M % 2}.txt").read())
"""


class Cluster:
    """A scheduler and workers, each started as a user would start it."""

    def __init__(self, project, port, folder):
        self.address, self.project, self.folder = f"tcp://127.0.0.1:{port}", project, folder
        self.scheduler = self._start("scheduler", "--port", str(port), "--no-dashboard")

    def worker(self, under=(), env=None):
        options = ["--no-nanny", "--nthreads", "1", "--no-dashboard"]
        return self._start("worker", self.address, *options, under=under, env=env)

    def _start(self, role, *options, under=(), env=None):
        loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
        command = [
            *under,
            sys.executable,
            "-m",
            f"distributed.cli.dask_{role}",
            *loopback,
            *options,
        ]
        process = subprocess.Popen(
            command, cwd=self.folder, env=os.environ | (env or {}), stderr=subprocess.DEVNULL
        )
        self.project.processes.append(process)
        self.project.until(lambda: psutil.Process(process.pid).net_connections())
        return process


@pytest.fixture
def cluster(project, port, tmp_path):
    project.write("model.py", MODEL)
    project.write("helper.py", "SCALE = 2")
    project.write("data/0.txt", "3")
    project.configure("alpha = [0.5, 1]\nM = [4, 16, 64]\nseed = { count = 16 }")
    (tmp_path / "elsewhere/storage").mkdir(parents=True)
    (tmp_path / "elsewhere/storage/__init__.py").write_text("raise ImportError")
    return Cluster(project, port, tmp_path / "elsewhere")


def equals_a_local_run(project):
    project.run(workers=2, store=project.folder / "local.zarr")
    assert project.done() == 96
    return project.results().error.identical(
        project.results(store=project.folder / "local.zarr").error
    )


@pytest.mark.full
def test_workers_may_come_and_go(project, cluster):
    first = cluster.worker()
    with under_way(project.spec, scheduler=cluster.address) as sweep:
        project.until(lambda: sweep.progress()[0] > 4)
        runners = psutil.Process(first.pid).children()
        first.kill()
        assert sweep.progress()[0] < 96
        # The newcomer finds other code on the disk, and must use what it is sent.
        project.write("helper.py", "SCALE = 999")
        cluster.worker()
        sweep.compute_each(sweep.compute)
    assert runners
    assert not [p for p in runners if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
    project.write("helper.py", "SCALE = 2")
    assert equals_a_local_run(project)


@pytest.mark.full
def test_workers_need_none_of_the_drivers_files(project, cluster):
    hidden = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', project.folder]
    first, _ = cluster.worker(hidden), cluster.worker(hidden)
    process = project.start("run", "toy.toml", "--scheduler", cluster.address)
    project.until(project.done)
    first.kill()
    cluster.worker(hidden)
    assert process.wait(120) == 0
    assert equals_a_local_run(project)


def test_other_versions_are_refused_before_any_cell(project, cluster):
    project.write("site/scipy-0.1.dist-info/METADATA", "Name: scipy\nVersion: 0.1")
    cluster.worker(env={"PYTHONPATH": str(project.folder / "site")})
    with pytest.raises(InputError, match=r"has scipy 0\.1, but this machine has"):
        project.run(scheduler=cluster.address)
    assert project.done() == 0


@pytest.mark.full
def test_a_lost_scheduler_ends_the_run_with_one_line(served, cluster):
    served.configure("alpha = 1\nM = 4\nseed = { count = 9999 }")
    cluster.worker()
    process = served.start("run", "toy.toml", "--scheduler", cluster.address)
    served.until(served.done)
    cluster.scheduler.kill()
    _, stderr = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "Traceback" not in stderr
    assert "the Dask scheduler has gone" in stderr


@pytest.mark.full
def test_a_cell_that_kills_the_dask_worker_itself_fails_alone(served):
    served.write(
        "model.py",
        """
        import os, signal

        def run(M, alpha, seed):
            if (M, alpha, seed) == (16, 1, 1):
                os.kill(os.getppid(), signal.SIGKILL)
                signal.pause()
            return 1.0
        """,
    )
    served.configure(
        more='[cluster]\nclass = "distributed.LocalCluster"\nn_workers = 2\nthreads_per_worker = 1'
    )
    assert served.command("run", "toy.toml").returncode == 1
    assert served.done() == 23
    assert "worker died" in served.results().reason.sel(M=16, alpha=1, seed=1).item()


@pytest.mark.full
def test_slurm(served, cluster):
    # With no configuration file, scontrol would ask the name service for one.
    configured = Path(os.environ.get("SLURM_CONF", "/etc/slurm/slurm.conf")).exists()
    if not configured or subprocess.call(["scontrol", "ping"], stdout=subprocess.DEVNULL):
        pytest.skip("needs a running Slurm")
    table = 'class = "dask_jobqueue.SLURMCluster"\nworkers = 2\n'
    table += 'cores = 1\nmemory = "1GB"\ninterface = "lo"'
    served.write("toy.toml", f"{served.spec.read_text()}\n[cluster]\n{table}")
    for name in ("flows", "storage", "sweeps"):
        served.write(f"{name}/__init__.py", "raise ImportError")

    def jobs():
        command = ["squeue", "--me", "--noheader", "--format", "%i %Z"]
        lines = subprocess.check_output(command, text=True).splitlines()
        return [line.split()[0] for line in lines if line.endswith(str(served.folder))]

    process = served.start("run", "toy.toml")
    served.until(served.done)
    subprocess.check_call(["scancel", *jobs()])  # As at the end of their time. They are replaced.
    assert served.done() < 96
    _, stderr = process.communicate(timeout=200)
    assert (process.returncode, "Warning" in stderr) == (0, False), stderr
    served.until(lambda: not jobs(), 30)
    served.write("toy.toml", served.spec.read_text().partition("[cluster]")[0])
    assert equals_a_local_run(served)
