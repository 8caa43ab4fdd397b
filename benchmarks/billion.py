"""A network of 2³⁰ independent neurons and one of a tenth of that, through `eignet run`."""

import contextlib
import subprocess
import time
from pathlib import Path

import psutil

from benchmarks.pipeline import COMMAND, project
from benchmarks.timing import print_table
from storage import open_results

SIZES = [2**30 // 10, 2**30]


def peaks_of_a_run(folder: Path) -> tuple[int, int]:
    """The most MiB that one process holds, and that all of them hold together."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    driver = psutil.Popen([COMMAND, "run", "s.toml", "--workers", "1"], cwd=folder, **quiet)
    one = together = 0
    while driver.poll() is None:
        with contextlib.suppress(psutil.Error):
            sizes = [p.memory_info().rss for p in (driver, *driver.children(recursive=True))]
            one, together = max(one, *sizes), max(together, sum(sizes))
        time.sleep(0.05)
    assert driver.returncode == 0
    return one >> 20, together >> 20


def row(method: str) -> list[object]:
    grid = f"q = 2\nr = 1\ngamma = 1\nM = {SIZES}\nseed = 0"
    with project(grid, table=f'family = "relu"\nmethod = "{method}"') as folder:
        peaks = peaks_of_a_run(folder)
        results = open_results(folder / "s.zarr")["x"].to_dataset().squeeze()
    tenth, whole = results.seconds.values.tolist()
    uncertainty = f"{float(results.uncertainty[-1]):.2%}"
    return [method, tenth, whole, whole / tenth, uncertainty, *peaks]


def main() -> None:
    columns = ["Method", "2³⁰/10 (s)", "2³⁰ (s)", "Ratio", "Uncertainty"]
    rows = map(row, ("monte-carlo", "modewise"))
    print_table([*columns, "Largest process (MiB)", "All processes (MiB)"], rows)
