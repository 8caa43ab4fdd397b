import contextlib
import contextvars
import json
import os
import socket
import sqlite3
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import httpx
import psutil
import pytest
import xarray as xr

from flows.server.access import prefect_server
from sweeps.opening import open_sweep
from sweeps.operations.nightly.night import Night
from tests.sweeping import compute_and_fit

MODEL = """
def run(M, alpha, rng):
    return M**-alpha * (1 + 0.1 * rng.random())
"""
GRID = "alpha = [0.5, 1]\nM = [4, 16, 64, 256]\nseed = { count = 3 }"


class Project:
    """A folder with a spec whose one experiment, `toy`, is the function `run` of model.py."""

    def __init__(self, folder):
        self.folder, self.spec, self.store = folder, folder / "toy.toml", folder / "toy.zarr"
        self.env = {}
        self.processes = []
        self.write("model.py", MODEL)
        self.configure()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))

    def configure(self, grid=GRID, more=""):
        table = '[experiments.toy]\nfamily = "custom"\ncell = "model.py:run"'
        self.write("toy.toml", f"[grid]\n{grid}\n{table}\n{more}\n")

    def run(self, workers=1, **options):
        """All of a run but Prefect and the report."""
        return compute_and_fit(self.spec, workers=workers, **options)

    def night(self, workers=1):
        """All of a night but Prefect, the check for drift and the report."""
        with open_sweep(self.spec, workers=workers) as sweep:
            night = Night(sweep)
            sweep.compute_each(lambda name: sweep.compute(name, deadline=night.deadline))
            night.note_jobs()
            while not night.ending:
                night.add_cells()
            night.record()
        return night

    def results(self, group="toy", store=None):
        return xr.open_zarr(store or self.store, group=group, chunks=None).load()

    def start(self, *arguments, under=()):
        process = subprocess.Popen(
            [*under, Path(sys.executable).with_name("eignet"), *arguments],
            cwd=self.folder,
            env=os.environ | {"EIGNET_TEST": str(self.folder)} | self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.processes.append(process)
        return process

    def command(self, *arguments, under=()):
        process = self.start(*arguments, under=under)
        output = process.communicate(timeout=300)
        return subprocess.CompletedProcess(arguments, process.returncode, *output)

    def done(self):
        """How many entries a reader finds finished."""
        try:
            return int((self.results().status == 2).sum())
        except (FileNotFoundError, KeyError, ValueError):
            return 0

    def living(self):
        """The processes that this project's commands started, by the mark that they inherit."""
        return [
            process
            for process in psutil.process_iter(["environ", "status"])
            if (process.info["environ"] or {}).get("EIGNET_TEST") == str(self.folder)
            and process.info["status"] != psutil.STATUS_ZOMBIE
        ]

    def ports(self):
        """The addresses and ports on which this project's processes listen."""
        found = set()
        for process in self.living():
            with contextlib.suppress(psutil.Error):
                connections = process.net_connections()
                found |= {tuple(c.laddr) for c in connections if c.status == psutil.CONN_LISTEN}
        return found

    def answers_to_a_stranger(self):
        """For each of those ports, the set of answers that `stranger.py` gets."""
        addresses, ports = zip(*self.ports(), strict=True)
        assert set(addresses) == {"127.0.0.1"}
        command = [sys.executable, "-I", Path(__file__).with_name("stranger.py"), *map(str, ports)]
        return [set(answers) for answers in json.loads(subprocess.check_output(command))]

    @staticmethod
    def until(condition, seconds=90, pause=0.05):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            time.sleep(pause)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my études"
    folder.mkdir()
    project = Project(folder)
    project.env["PREFECT_HOME"] = str(tmp_path / "prefect")
    (tmp_path / "tmp").mkdir()
    project.env["TMPDIR"] = str(tmp_path / "tmp")
    yield project
    for process in project.processes:
        process.kill()
        process.communicate()


@pytest.fixture
def users_prefect(project):
    """A Prefect home with another version's database, which every kind of setting names.

    Calling this gives all that the home holds.
    """
    home = Path(project.env["PREFECT_HOME"])
    home.mkdir()
    with contextlib.closing(sqlite3.connect(home / "prefect.db")) as database:
        database.executescript("CREATE TABLE alembic_version (version_num VARCHAR(32))")
    url = f"sqlite+aiosqlite:///{home}/prefect.db"
    (home / "profiles.toml").write_text(
        f'active = "mine"\n[profiles.mine]\nPREFECT_API_DATABASE_CONNECTION_URL = "{url}"\n'
        'PREFECT_API_AUTH_STRING = "me:mine"\nPREFECT_SERVER_EPHEMERAL_ENABLED = "true"\n'
        'PREFECT_DEFAULT_RESULT_STORAGE_BLOCK = "local-file-system/mine"\n'
    )
    project.write(".env", f"PREFECT_SERVER_DATABASE_CONNECTION_URL={url}")
    project.write("prefect.toml", f'[server.database]\nconnection_url = "{url}"')
    project.env["PREFECT_API_DATABASE_CONNECTION_URL"] = url
    project.env["PREFECT_SERVER_UI_STATIC_DIRECTORY"] = str(home / "ui")
    return lambda: {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}


@pytest.fixture(scope="session")
def prefect_url(tmp_path_factory):
    """One real Prefect server for the tests that need none of their own, with its password."""
    from prefect.settings import get_current_settings

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        patch.delenv("PREFECT_API_URL", raising=False)
        server = prefect_server()
        # In a context of its own, so that other tests do not find the server configured.
        context = contextvars.copy_context()
        context.run(server.__enter__)
    api = context.run(get_current_settings).api
    yield api.url.replace("://", f"://{api.auth_string.get_secret_value()}@")
    context.run(server.__exit__, None, None, None)


@pytest.fixture
def served(project, prefect_url):
    """A project whose commands use the shared server."""
    project.env["PREFECT_API_URL"] = prefect_url
    return project


@pytest.fixture
def on_the_server(prefect_url):
    """Calling this gives what the shared server has recorded, as text."""

    def records():
        kinds = ("flow_runs", "task_runs", "logs", "artifacts", "deployments", "events")
        replies = [httpx.post(f"{prefect_url}/{kind}/filter", json={}) for kind in kinds]
        return "".join(reply.raise_for_status().text for reply in replies)

    return records


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def bucket(monkeypatch, port, tmp_path):
    """A new bucket on moto's S3 server, or on the one at EIGNET_TEST_S3, which must be local."""
    import s3fs

    endpoint = os.environ.get("EIGNET_TEST_S3", f"http://127.0.0.1:{port}")
    settings = {
        "ENDPOINT_URL": endpoint,
        "EC2_METADATA_DISABLED": "true",
        "DEFAULT_REGION": "us-east-1",
    }
    for key, value in (settings | {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test"}).items():
        monkeypatch.setenv(f"AWS_{key}", value)
    s3fs.S3FileSystem.clear_instance_cache()
    with contextlib.ExitStack() as stack:
        if "EIGNET_TEST_S3" not in os.environ:
            command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
            server = stack.enter_context(
                subprocess.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
            )
            stack.callback(server.kill)
            Project.until(lambda: psutil.Process(server.pid).net_connections())
        name = f"bucket-{uuid.uuid4().hex}"
        s3fs.S3FileSystem().mkdir(name)
        yield f"s3://{name}"
