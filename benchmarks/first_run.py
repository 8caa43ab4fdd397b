"""A first run in a new installation, and the second: what the caches are worth."""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.pipeline import project
from benchmarks.pipeline_startup import TABLES
from benchmarks.timing import print_table

PACKAGES = ("eignet", "storage", "sweeps", "flows")
REPEATS = 3

_MAIN = "from flows.cli import main; main()"
_ABOUT_CACHES = ("XDG_", "MPL", "NUMBA_CACHE", "PREFECT_", "PYTHONPYCACHE", "PYTHONDONTWRITE")
"""Variables that could lead to a warm cache or a running server, or keep a cache from filling."""


def first_runs(source: Path, count: int = 2) -> list[tuple[float, float]]:
    """The wall and processor seconds of the first small `relu` runs of the checkout at `source`.

    They run from a copy without byte code or machine code, and with an empty home folder.
    The libraries keep their byte code, which pip compiles as it installs them.
    """
    with tempfile.TemporaryDirectory() as name:
        copy, home = Path(name, "source"), Path(name, "home")
        home.mkdir()
        for package in PACKAGES:
            caches = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source / package, copy / package, ignore=caches)
        environment = {key: x for key, x in os.environ.items() if not key.startswith(_ABOUT_CACHES)}
        path = os.pathsep.join(filter(None, [str(copy), os.environ.get("PYTHONPATH")]))
        environment |= {"HOME": str(home), "PYTHONPATH": path}
        return [_small_run(environment) for _ in range(count)]


def _small_run(environment: dict[str, str]) -> tuple[float, float]:
    grid, table = TABLES["relu"]
    command = [sys.executable, "-P", "-c", _MAIN, "run", "s.toml"]
    with project(grid, table=table) as folder:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if ended.returncode:
        raise RuntimeError(ended.stderr)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    rounds = [first_runs(Path(__file__).parents[1]) for _ in range(REPEATS)]
    rows = (
        [name, *map(statistics.median, zip(*times, strict=True))]
        for name, times in zip(("first run", "second run"), zip(*rounds, strict=True), strict=True)
    )
    print_table(["median", "Wall (s)", "Processor (s)"], rows)
