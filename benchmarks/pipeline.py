"""What a trivial cell costs, with checkpoints, here and in xyzpy's batched Crop."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.timing import print_table

COMMAND = str(Path(sys.executable).with_name("eignet"))
WORKERS = 2
ALPHAS, SIZES = [1 + i / 100 for i in range(100)], [2**i for i in range(4, 14)]
FEW, MANY = 10, 1000

TRIVIAL = "def run(alpha, M, seed):\n    return M**-alpha * (1 + seed % 7 / 100)\n"
WITHOUT_PREFECT = f"""
from sweeps.opening import open_sweep
with open_sweep("s.toml", workers={WORKERS}) as sweep:
    sweep.compute_each(sweep.compute)
"""
CROP = f"""
import sys, xyzpy, model
seeds, batches, workers = map(int, sys.argv[1:])
crop = xyzpy.Harvester(xyzpy.Runner(model.run, var_names="error"), "s.zarr", engine="zarr").Crop(
    "trivial", num_batches=batches
)
crop.sow_combos(dict(alpha={ALPHAS}, M={SIZES}, seed=range(seeds)), verbosity=0)
crop.grow_missing(num_workers=workers or None, subprocess=False, verbosity=0)
crop.reap(verbosity=0)
"""


@contextlib.contextmanager
def project(grid: str, model: str = TRIVIAL, table: str = "") -> Iterator[Path]:
    """A folder that holds s.toml, whose experiment `x` is by default the model's `run`."""
    table = table or 'family = "custom"\ncell = "model.py:run"'
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.py").write_text(model)
        (folder / "s.toml").write_text(f"[grid]\n{grid}\n[experiments.x]\n{table}\n")
        yield folder


def timed(command: list[str], folder: Path) -> tuple[float, float]:
    """The seconds that a command takes, and the peak MiB of its own process."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode not in (0, 2):
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 2**20


def measure(name: str, command: list[str], group: str | None) -> list[object]:
    import xarray as xr

    seconds = []
    for seeds in (FEW, MANY):
        with project(f"alpha = {ALPHAS}\nM = {SIZES}\nseed = {{ count = {seeds} }}") as folder:
            took, memory = timed([word.replace("SEEDS", str(seeds)) for word in command], folder)
            seconds.append(took)
            files = sum(path.is_file() for path in (folder / "s.zarr").rglob("*"))
            found = xr.open_zarr(folder / "s.zarr", group=group)
            exact = found.M**-found.alpha * (1 + found.seed % 7 / 100)
            np.testing.assert_allclose(found.error / exact, 1, rtol=1e-12)
    marginal = 1e6 * (seconds[1] - seconds[0]) / (len(ALPHAS) * len(SIZES) * (MANY - FEW))
    return [name, *seconds, marginal, round(memory), files]


def main() -> None:
    python = [sys.executable, "-c"]
    cases = [
        ("eignet, cells and checkpoints", [*python, WITHOUT_PREFECT], "x"),
        (
            "eignet run, with fit and report",
            [COMMAND, "run", "s.toml", f"--workers={WORKERS}"],
            "x",
        ),
    ]
    for batches, workers in ((10, 0), (10, WORKERS), (100, WORKERS)):
        name = f"xyzpy, {batches} batches, {workers or 'no'} workers"
        cases.append((name, [*python, CROP, "SEEDS", str(batches), str(workers)], None))
    columns = ["", "10⁴ cells, s", "10⁶ cells, s", "µs a cell", "driver, MiB", "files"]
    print_table(columns, (measure(*case) for case in cases))
