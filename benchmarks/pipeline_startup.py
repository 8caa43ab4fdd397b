"""How long the commands take to answer."""

import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.pipeline import COMMAND, project, timed
from benchmarks.timing import print_table
from storage import Status, StoreError
from storage.store import Store

GRID = "q = 2\nr = 1\ngamma = [1, 2]\nM = [256, 1024, 4096, 16384]\nseed = { count = 4 }"
TABLES = {"relu": (GRID, 'family = "relu"'), "custom": ("alpha = 1\nM = [1, 2, 4, 8]", "")}
REPEATS = 5


def has_result(store: Path) -> bool:
    try:
        return bool((Store(store).read("x").variables["status"].values == Status.DONE).any())
    except (StoreError, KeyError):
        return False


def one_round(grid: str, table: str) -> list[float]:
    with project(grid, table=table) as folder:
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([COMMAND, "run", "s.toml"], cwd=folder, **quiet) as process:
            while not has_result(folder / "s.zarr") and process.poll() is None:
                time.sleep(0.05)
            first = time.perf_counter() - start
        whole = time.perf_counter() - start
        assert process.returncode == 0
        (folder / "bad.toml").write_text((folder / "s.toml").read_text().replace("M =", "N ="))
        others = (["--help"], ["run", "bad.toml"], ["show", "s.zarr"])
        return [*(timed([COMMAND, *words], folder)[0] for words in others), first, whole]


def main() -> None:
    columns = ["median, s", "--help", "spec error", "show", "first result", "whole small run"]
    rounds = {name: [one_round(*case) for _ in range(REPEATS)] for name, case in TABLES.items()}
    print_table(
        columns, ([n, *map(statistics.median, zip(*r, strict=True))] for n, r in rounds.items())
    )
