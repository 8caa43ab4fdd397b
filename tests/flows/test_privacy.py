"""What a command leaves to its user: their Prefect home, their ports and their secrets."""

import os
import re
import signal
import stat
import sys
from pathlib import Path

import httpx
import pytest

from sweeps import InputError
from sweeps.isolation.folders import kept_folder, scratch_folder
from sweeps.spec.redaction import public_address

WAITS = """
import os, time

def run(M, alpha, seed):
    while seed == 2 and os.path.exists("wait"):
        time.sleep(0.1)
    return M**-alpha
"""
# Only in a terminal does Prefect leave marks for its analytics.
IN_A_TERMINAL = [
    sys.executable,
    "-c",
    "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
]
PASSWORD_NEEDED = {"401", "403", "closed"}
JOBS = """
class = "dask_jobqueue.local.LocalCluster"
cores = 1
memory = "1GB"
interface = "lo"
shared_temp_directory = "."
worker_extra_args = ["--resources", "kept=1"]
"""


def start_waiting(project, command, cluster=""):
    """A command that has recorded a result, and goes on once `finish` is called."""
    project.write("model.py", WAITS)
    project.write("wait", "")
    project.configure(more=f"[nightly]\nwidth = 1\n[cluster]\nworkers = 1\n{cluster}")
    process = project.start(command, "toy.toml")
    project.until(lambda: project.done() or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    return process


def finish(project, process):
    (project.folder / "wait").unlink()
    _, stderr = process.communicate(timeout=120)
    assert process.returncode == 0, stderr
    return stderr


def start_schedule(project, port, *options, under=()):
    yearly = "--cron", "0 0 1 1 *", "--port", str(port)
    process = project.start("schedule", "toy.toml", *yearly, *options, under=under)
    assert any(line.startswith("Prefect's UI: ") for line in process.stdout)
    return process


def run_a_night(project, api):
    """Start the schedule's deployment, as the UI's button does, and give the run's last state."""

    def deployments():
        found = api.post("/deployments/filter").json()
        return [d for d in found if d["parameters"]["spec"] == str(project.spec)]

    project.until(deployments, pause=0.5)
    start = f"/deployments/{deployments()[0]['id']}/create_flow_run"
    # While its database is busy the server answers 503, and Prefect's own clients ask again.
    replies = (api.post(start, json={}) for _ in range(10))
    run = next(reply for reply in replies if reply.status_code != 503).raise_for_status().json()

    def state():
        return api.get(f"/flow_runs/{run['id']}").json()["state"]

    project.until(lambda: state()["type"] in ("COMPLETED", "FAILED", "CRASHED"), 180, 0.5)
    return state()


def test_folders_are_private_and_only_abandoned_ones_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    abandoned, link, theirs = (tmp_path / f"eignet-scratch-{name}" for name in "abc")
    (abandoned / "ui").mkdir(parents=True)
    (tmp_path / "precious/data").mkdir(parents=True)
    link.symlink_to("precious")
    if os.geteuid() == 0:
        theirs.mkdir()
        os.chown(theirs, 65534, 65534)
    with scratch_folder() as first, scratch_folder() as second:
        assert stat.S_IMODE(first.stat().st_mode) == 0o700
        assert (first != second, abandoned.exists(), (link / "data").exists()) == (
            True,
            False,
            True,
        )
        assert theirs.exists() == (os.geteuid() == 0)
    assert not first.exists()

    with kept_folder("toy") as first, kept_folder("toy") as second:
        assert first != second
    with scratch_folder(), kept_folder("toy") as again:
        assert again in (first, second)


@pytest.mark.parametrize(
    ("address", "public"),
    [
        ("tcp://127.0.0.1:8786", "tcp://127.0.0.1:8786"),
        ("/home/me@work/scheduler.json", "/home/me@work/scheduler.json"),
        ("wss://me:s3/cr@t@127.0.0.1:8786/dask?token=s3cret", "wss://127.0.0.1:8786/dask"),
        ("me:s3cret@127.0.0.1:8786", "127.0.0.1:8786"),
    ],
)
def test_an_address_loses_only_its_credentials(address, public):
    assert public_address(address) == public


@pytest.mark.parametrize(
    ("top", "more", "options", "message"),
    [
        ("", "", {"store": "s3://key:s3cret/+@bucket/toy.zarr"}, "--store: take the credentials"),
        ("", "", {"store": "s3://bucket/toy.zarr?token=s3cret"}, "--store: take the credentials"),
        ('store = "s3://key:s3cret@bucket/a"', "", {"store": "unused.zarr"}, "toml: store: take"),
        ("", "", {"scheduler": "none://me:s3cret@127.0.0.1:1"}, "none://127.0.0.1:1: no Dask"),
        ("", f"[cluster]{JOBS}".replace('"lo"', '"s3cret"'), {}, "<cluster.interface>"),
    ],
)
def test_a_refusal_quotes_no_secret(project, monkeypatch, top, more, options, message):
    monkeypatch.chdir(project.folder)
    project.write("toy.toml", f"{top}\n{project.spec.read_text()}\n{more}")
    with pytest.raises(InputError, match=message) as refusal:
        project.run(**options)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.full
@pytest.mark.parametrize("command", ["run", "nightly"])
def test_a_command_in_a_terminal_leaves_the_prefect_home_alone(project, users_prefect, command):
    before = users_prefect()
    project.configure(more="[nightly]\nwidth = 1")
    ran = project.command(command, "toy.toml", under=IN_A_TERMINAL)
    assert (ran.returncode, users_prefect()) == (0, before), ran.stdout


@pytest.mark.full
def test_a_profiles_server_is_used(project, users_prefect, prefect_url, on_the_server):
    Path(project.env["PREFECT_HOME"], "profiles.toml").write_text(
        f'active = "mine"\n[profiles.mine]\nPREFECT_API_URL = "{prefect_url}"'
    )
    before = users_prefect()
    ran = project.command("run", "toy.toml", "--store", "by-profile.zarr", under=IN_A_TERMINAL)
    assert (ran.returncode, users_prefect()) == (0, before), ran.stdout
    assert "by-profile.zarr" in on_the_server()


@pytest.mark.full
def test_runs_at_the_same_time_clear_what_a_killed_one_left_and_nothing_else(project):
    killed = start_waiting(project, "nightly")
    project.until(project.ports)
    assert project.answers_to_a_stranger() == [PASSWORD_NEEDED]
    killed.kill()
    project.until(lambda: not project.living(), 30)
    temporary = Path(project.env["TMPDIR"])
    assert list(temporary.glob("*/prefect-*.db"))

    (project.folder / "wait").unlink()
    runs = [project.start("run", "toy.toml", "--store", f"{name}.zarr") for name in "ab"]
    assert ([run.wait(200) for run in runs], list(temporary.iterdir())) == ([0, 0], [])


@pytest.mark.full
def test_a_home_and_a_tmpdir_that_are_no_local_disk_get_no_database(project):
    # A ramfs stands for a network's file system: it too is not among those known to be local.
    (project.folder / "remote").mkdir()
    del project.env["PREFECT_HOME"]
    project.env |= dict.fromkeys(("HOME", "TMPDIR"), str(project.folder / "remote"))
    script = 'mount -t ramfs none remote && exec "$@"'
    calls = "strace", "-f", "--seccomp-bpf", "-e", "trace=openat,link,linkat", "-o", "trace"
    under = ["unshare", "-rm", "sh", "-c", script, "sh", *calls]
    assert project.command("run", "toy.toml", under=under).returncode == 0
    trace = (project.folder / "trace").read_text()
    databases = re.findall(r'"(.*prefect.*\.db)"', trace)
    assert databases
    assert [name for name in databases if "remote" in name] == []
    assert not re.search(r" link(at)?\(", trace)


@pytest.mark.full
@pytest.mark.parametrize("cluster", ['class = "distributed.LocalCluster"\nn_workers = 1', JOBS])
def test_a_cluster_class_lets_only_its_owner_in(served, cluster):
    process = start_waiting(served, "run", cluster)
    # The scheduler, the nanny and the worker each hang up, and none has a port for HTTP.
    assert served.answers_to_a_stranger() == [{"closed"}] * 3
    if cluster == JOBS:
        assert any("kept=1" in living.cmdline() for living in served.living())
    finish(served, process)
    assert served.done() == 24


@pytest.mark.full
@pytest.mark.parametrize("cluster", ["", 'class = "distributed.LocalCluster"\nn_workers = 1', JOBS])
def test_the_dashboard_is_served_on_request(served, port, cluster):
    process = start_waiting(served, "run", f"dashboard_port = {port}\n{cluster}")
    assert ("127.0.0.1", port) in served.ports()
    assert httpx.get(f"http://127.0.0.1:{port}/status").status_code == 200
    assert f"http://127.0.0.1:{port}/status" in finish(served, process)


@pytest.mark.full
def test_a_schedule_lets_only_its_owner_in_and_remembers_its_nights(project, users_prefect, port):
    before = users_prefect()
    project.configure(more="[nightly]\nwidth = 1")

    def sign_in(output):
        line = next(line for line in output if line.startswith("Sign in as eignet"))
        file = Path(line.partition("the password in ")[2].strip())
        assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700
        password = file.read_text().strip()
        assert not [p for p in project.living() if password in " ".join(p.cmdline())]
        return httpx.Client(base_url=f"http://127.0.0.1:{port}/api", auth=("eignet", password))

    process = start_schedule(project, port, under=IN_A_TERMINAL)
    first = sign_in(process.stdout)
    assert "<html" in first.get(f"http://127.0.0.1:{port}", follow_redirects=True).text
    assert run_a_night(project, first)["type"] == "COMPLETED"
    # A recent Prefect's runner has a second port, on which it hears from its nights.
    answers = sorted(project.answers_to_a_stranger(), key=len)
    assert answers in ([PASSWORD_NEEDED], [{"closed"}, PASSWORD_NEEDED])
    process.kill()
    project.until(lambda: not project.living(), 30)

    process = start_schedule(project, port)
    second = sign_in(process.stderr)
    assert first.get("/health").status_code == 401
    assert "report" in second.post("/task_runs/filter").text
    process.send_signal(signal.SIGTERM)
    assert (process.wait(20), users_prefect()) == (143, before)
    (kept,) = Path(project.env["TMPDIR"]).iterdir()
    assert kept.name.startswith("eignet-kept-toy-")


@pytest.mark.full
def test_failed_nights_tell_the_users_server_no_secret(served, prefect_url, on_the_server, port):
    api = httpx.Client(base_url=prefect_url)
    process = start_schedule(served, port, "--scheduler", "none://me:s3cret@127.0.0.1:1")
    message = run_a_night(served, api)["message"]
    # No cause follows, which shows that the night had the full address.
    assert message.endswith("none://127.0.0.1:1: no Dask scheduler answers")
    quoting = [p.pid for p in served.living() if "s3cret" in " ".join(p.cmdline())]
    assert quoting == [process.pid]
    served.configure(more='[cluster]\ntoken = "s3cret')
    assert "not valid" in run_a_night(served, api)["message"]
    process.send_signal(signal.SIGTERM)
    process.wait(20)
    assert "s3cret" not in on_the_server()
