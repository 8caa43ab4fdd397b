"""A local run under the limits of its machine, and across a suspension."""

import contextlib
import signal
import time

import psutil
import pytest

# No cell ends before every worker has one, so all the runners are alive together.
MEETING = """
import os, time

def run(M, seed):
    os.makedirs(f"arrived/{os.getpid()}", exist_ok=True)
    while not os.path.exists("go"):
        time.sleep(0.5)
    return 1 / M
"""
IMPATIENT_DASK = {
    "DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "1s",
    "DASK_DISTRIBUTED__SCHEDULER__IDLE_TIMEOUT": "3s",
    "DASK_DISTRIBUTED__SCHEDULER__NO_WORKERS_TIMEOUT": "3s",
    "DASK_DISTRIBUTED__COMM__TIMEOUTS__TCP": "11s",  # The least that Dask takes.
    "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "10s",
}


def start_meeting(project, workers, expected, under=(), more=""):
    """Start a run, and wait until the expected number of runners are each inside a cell."""
    project.write("model.py", MEETING)
    project.configure(f"M = [1, 2]\nseed = {{ count = {2 * workers} }}", more)
    process = project.start("run", "toy.toml", "--workers", str(workers), under=under)

    def arrived():
        assert process.poll() is None, process.communicate()
        return len(list(project.folder.glob("arrived/*"))) == expected

    project.until(arrived, 60 + 3 * expected, 0.2)
    return process


def ends_well(project, process, workers):
    project.write("go", "")
    _, stderr = process.communicate(timeout=300)
    assert (process.returncode, project.done()) == (0, 4 * workers), stderr
    return stderr.splitlines()[:-2]


def under_ulimit(options):
    return ["sh", "-c", f'ulimit {options} && exec "$@"', "sh"]


def test_twenty_workers_fit_in_256_open_files(served):
    process = start_meeting(served, 20, 20, under_ulimit("-n 256"))
    assert ends_well(served, process, 20) == []


@pytest.mark.full
@pytest.mark.parametrize(
    ("options", "workers", "expected"), [("-n 1024", 256, 256), ("-S -n 64", 20, 20)]
)
def test_all_workers_run_within_the_hard_limit(project, options, workers, expected):
    if psutil.virtual_memory().available < workers * 50 * 2**20:
        pytest.skip("needs more memory")
    process = start_meeting(project, workers, expected, under_ulimit(options))
    lines = ends_well(project, process, workers)
    assert [line for line in lines if not line.endswith(" left")] == []


@pytest.mark.full
def test_a_low_limit_means_fewer_workers_and_one_line(project):
    project.write("go", "")
    project.write("model.py", MEETING)
    project.configure("M = [1, 2]\nseed = { count = 200 }")
    process = project.start("run", "toy.toml", "--workers", "100", under=under_ulimit("-n 100"))
    (line,) = ends_well(project, process, 100)
    assert line.endswith("of 100 workers: the limit on open files (ulimit -n) allows no more.")


def suspend(processes, seconds):
    for number in (signal.SIGSTOP, signal.SIGCONT):
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        time.sleep(seconds if number == signal.SIGSTOP else 1)


@pytest.mark.full
def test_a_suspended_run_goes_on(served):
    served.env |= IMPATIENT_DASK
    process = start_meeting(served, 1, 1)
    suspend([process], 6)  # Dask waits at least five seconds for a heartbeat.
    assert ends_well(served, process, 1) == []
    assert len(list(served.folder.glob("arrived/*"))) == 1


@pytest.mark.full
@pytest.mark.parametrize(
    "more",
    ["", '[cluster]\nclass = "distributed.LocalCluster"\nn_workers = 1\nthreads_per_worker = 1'],
)
def test_a_run_and_its_own_server_outlast_prefects_timeouts(project, more):
    project.env |= IMPATIENT_DASK
    process = start_meeting(project, 1, 1, more=more)
    project.until(project.ports)
    project.until(
        lambda: any(
            b"compute toy" in file.read_bytes()
            for file in project.folder.parent.glob("tmp/*/prefect-*.db-wal")
        )
    )
    suspend([process], 70)
    suspend(project.living(), 10)  # As when the machine sleeps.
    lines = ends_well(project, process, 1)
    assert [line for line in lines if not line.endswith(" left")] == []
    assert len(list(project.folder.glob("arrived/*"))) == 1
