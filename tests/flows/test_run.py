import contextlib
import os
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil
import pytest

from storage import Status, StoreError
from sweeps import InputError

SLOW = """
import os, time

def run(M, alpha, seed):
    time.sleep(0.05 * os.path.exists("slow"))
    while seed == 40 and os.path.exists("slow"):
        pass
    return M**-alpha
"""


@pytest.fixture
def busy(served):
    """A run that has recorded some results and will never end by itself."""
    served.write("model.py", SLOW)
    served.write("slow", "")
    served.configure("alpha = 1\nM = [1, 2]\nseed = { count = 100 }")
    process = served.start("run", "toy.toml", "--workers", "1")
    served.until(served.done)
    return process


def resumes(project):
    before = project.done()
    (project.folder / "slow").unlink()
    assert project.run().computed == 200 - before < 200
    return project.done() == 200


def test_init_and_run_with_nothing_configured_beside_foreign_packages(project, users_prefect):
    before = users_prefect()
    (project.folder / "model.py").unlink()
    for name in ("flows", "storage"):
        project.write(f"{name}/__init__.py", "raise ImportError('not the packages of eignet')")
    assert project.command("init", "custom").returncode == 0
    assert "exists already" in project.command("init", "custom").stderr
    process, addresses = project.start("run", "custom.toml"), set()
    project.until(project.ports)
    assert project.answers_to_a_stranger() == [{"401", "403", "closed"}]  # Dask opens no port.
    while process.poll() is None:
        for living in project.living():
            with contextlib.suppress(psutil.Error):
                addresses |= {
                    end.ip for c in living.net_connections() for end in (c.laddr, c.raddr) if end
                }
        time.sleep(0.3)
    stdout, stderr = process.communicate()

    assert (process.returncode, addresses, project.living()) == (0, {"127.0.0.1"}, [])
    assert stderr == "Computed 176 cells into custom.zarr.\nReport: custom-report/index.html\n"
    exponents = map(float, re.findall(r"(\d\.\d+) +\[", stdout))
    assert list(exponents) == pytest.approx([0.75, 1.5], abs=0.05)
    assert (project.folder / "custom-report/index.html").exists()
    assert (users_prefect(), list(Path(project.env["TMPDIR"]).iterdir())) == (before, [])


def test_a_script_without_a_main_guard_runs_the_flow_once_on_the_users_server(
    served, prefect_url, on_the_server
):
    served.write(
        "script.py",
        """
        import math, flows, prefect, sweeps

        spec = sweeps.Spec(
            store="built.zarr",
            grid={"alpha": 1, "M": range(1, 5)},
            measure={"p": [math.inf]},
            experiments={"built": {"family": "custom", "cell": "model.py:run"}},
            cluster={"class": "clusters.hosted", "token": "s3cret-token"},
        )
        summary = flows.run_sweep(spec, workers=1)
        print(isinstance(flows.run_sweep, prefect.Flow), summary.store, summary.counts["done"])

        again = spec.model_dump(exclude_unset=True)
        flows.run_sweep.with_options(name="again")(again, scheduler="wss://me:s3cret@127.0.0.1:1")
        """,
    )
    served.write(
        "clusters.py",
        """
        import distributed

        def hosted(token):
            assert token == "s3cret-token"
            loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            return distributed.LocalCluster(processes=False, protocol="tcp", **loopback)
        """,
    )
    ran = subprocess.run(
        [sys.executable, "script.py"],
        cwd=served.folder,
        env=os.environ | served.env,
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stdout) == (0, "True built.zarr 4\n"), ran.stderr
    assert "distributed." not in ran.stderr

    def ask(what, **query):
        return httpx.post(f"{prefect_url}/{what}/filter", json=query).json()

    served.until(lambda: ask("task_runs", task_runs={"name": {"any_": ["reduce built"]}}))
    (run,) = ask(
        "flow_runs",
        task_runs={"name": {"any_": ["reduce built"]}},
        flows={"name": {"any_": ["eignet-sweep"]}},
    )
    assert run["state_type"] == "COMPLETED"
    artifacts = ask("artifacts", artifacts={"flow_run_id": {"any_": [run["id"]]}})
    assert {artifact["type"] for artifact in artifacts} == {"progress", "table"}

    recorded = on_the_server()
    assert ("wss://127.0.0.1:1" in recorded, "s3cret" in recorded) == (True, False)
    stored = [file for file in (served.folder / "built.zarr").rglob("*") if file.is_file()]
    assert [file for file in stored if b"s3cret" in file.read_bytes()] == []


@pytest.mark.parametrize(("number", "delay"), [(signal.SIGINT, 0), (signal.SIGTERM, 5)])
def test_a_signal_saves_and_stops_within_seconds(served, busy, number, delay):
    time.sleep(delay)  # Before the flow has begun, and inside it with a cell that hangs.
    busy.send_signal(number)
    _, stderr = busy.communicate(timeout=10)
    assert (busy.returncode, served.living()) == (128 + number, [])
    assert "Traceback" not in stderr
    assert resumes(served)


def test_a_second_writer_is_refused_and_a_dead_ones_lock_is_free(served, busy):
    second = served.command("run", "toy.toml")
    assert second.returncode == 2
    assert "another process is writing" in second.stderr
    busy.kill()
    served.until(lambda: not served.living(), 30)
    assert resumes(served)


@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")
def test_a_disk_that_refuses_writes_gives_one_line_and_a_store_that_resumes(served, busy):
    resource.prlimit(busy.pid, resource.RLIMIT_FSIZE, (16, 16))
    _, stderr = busy.communicate(timeout=60)
    assert (busy.returncode, stderr.count("\n")) == (1, 1)
    assert "toy.zarr: cannot write: File too large" in stderr
    assert resumes(served)


@pytest.mark.full
def test_a_disk_that_really_fills(served):
    served.configure("alpha = 1\nM = [1, 2]\nseed = { count = 100000 }", "")
    (served.folder / "small").mkdir()
    script = (
        'mount -t tmpfs -o size=1500k none small; "$@"; code=$?; cp -r small/toy.zarr .; exit $code'
    )
    under = ["unshare", "-rm", "sh", "-c", script, "sh"]
    ran = served.command("run", "toy.toml", "--store", "small/toy.zarr", under=under)
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert "No space left on device" in ran.stderr
    assert 200000 - served.done() == served.run().computed
    assert (served.results().status == Status.DONE).all()


@pytest.mark.full
def test_nothing_listens_beyond_loopback_and_nothing_connects_out(project):
    project.command("init")
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=bind,connect,sendto,sendmsg",
        "-o",
        "trace",
    ]
    assert project.command("run", "sweep.toml", under=trace).returncode == 0
    calls = [
        line
        for line in (project.folder / "trace").read_text().splitlines()
        if "sa_family=AF_INET" in line
    ]
    assert len(calls) > 2
    assert [call for call in calls if '"127.0.0.1"' not in call and '"::1"' not in call] == []
    assert [call for call in calls if "htons(53)" in call] == []


@pytest.mark.parametrize(
    ("module", "more", "options", "extra"),
    [
        ("s3fs", "", {"store": "s3://bucket/toy.zarr"}, "s3"),
        ("dask_jobqueue", '[cluster]\nclass = "dask_jobqueue.SLURMCluster"', {}, "slurm"),
    ],
)
def test_a_missing_extra_is_named(project, monkeypatch, module, more, options, extra):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "storage.s3", raising=False)
    project.configure(more=more)
    with pytest.raises((InputError, StoreError), match=f"extra {extra}"):
        project.run(**options)
