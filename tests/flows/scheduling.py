"""Starting `eignet schedule` with a Prefect server of its own, and asking that server."""

import contextlib
import threading
from pathlib import Path

import httpx


class Schedule:
    """The command, once its server answers. `log` gathers the lines of its terminal."""

    def __init__(self, project, port, cron):
        options = "--port", str(port), "--timezone", "Asia/Tokyo", "--workers", "1"
        self.process = project.start("schedule", "toy.toml", *options, "--cron", cron)
        assert self.process.stdout.readline() == f"Prefect's UI: http://127.0.0.1:{port}\n"
        self.log = []
        threading.Thread(target=self._read_log, daemon=True).start()
        [password] = Path(project.env["TMPDIR"]).glob("eignet-kept-*/password")
        self.url, self.login = (
            f"http://127.0.0.1:{port}/api",
            ("eignet", password.read_text().strip()),
        )

    def post(self, route, **body):
        reply = httpx.post(f"{self.url}/{route}", json=body, auth=self.login, timeout=60)
        return reply.raise_for_status().json()

    def _read_log(self):
        with contextlib.suppress(ValueError, OSError):  # The fixture closes the pipe.
            for line in self.process.stderr:
                self.log.append(line)
