"""A whole `relu` study on two cores: `eignet run` against a NumPy script under xyzpy.

Both are timed from the shell to a Zarr store of errors. eignet also fits and writes its report.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import xarray as xr

from benchmarks.pipeline import COMMAND, WORKERS, project
from benchmarks.timing import print_table

GRID = {"q": [1, 2, 4], "r": [1, 1.5], "gamma": [0.5, 1, 2], "M": [2**i for i in range(8, 19)]}
SEEDS = 12

XYZPY = f"""
import xyzpy
from benchmarks.script import cell
runner = xyzpy.Runner(cell, var_names=["error", "uncertainty"])
xyzpy.Harvester(runner, "s.zarr", engine="zarr").harvest_combos(
    {GRID} | dict(seed=range({SEEDS})), num_workers={WORKERS}, verbosity=0
)
"""


def run(command: list[str], group: str | None, **environment: str) -> tuple[list, xr.DataArray]:
    """Return the wall and processor seconds and the mean uncertainty, and the errors."""
    grid = "".join(f"{axis} = {labels}\n" for axis, labels in GRID.items())
    with project(f"{grid}seed = {{ count = {SEEDS} }}", table='family = "relu"') as folder:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(command, cwd=folder, env=os.environ | environment, check=True, **quiet)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        results = xr.open_zarr(folder / "s.zarr", group=group).squeeze(drop=True).load()
    processor = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return [wall, processor, f"{float(results.uncertainty.mean()):.2%}"], results.error


def main() -> None:
    ours = [COMMAND, "run", "s.toml", "--workers", str(WORKERS)]
    # The first run fills the cache of compiled code, if that is empty.
    run(ours, "x")
    own, errors = run(ours, "x")
    root = str(Path(__file__).parents[1])
    peer, others = run(
        [sys.executable, "-c", XYZPY], None, PYTHONPATH=root, OPENBLAS_NUM_THREADS="1"
    )
    rows = [["NumPy under xyzpy", *peer, 1.0], ["eignet", *own, peer[0] / own[0]]]
    print_table(["", "Wall (s)", "Processor (s)", "Mean uncertainty", "Ratio"], rows)

    logs = np.log(errors), np.log(others)
    gaps = logs[0].mean("seed") - logs[1].mean("seed")
    squares = gaps**2 * SEEDS / sum(side.var("seed", ddof=1) for side in logs)
    print(
        f"Over {errors.size:,} cells, the errors differ by {float(gaps.mean()):+.2%} on average. "
        f"Their means over seeds differ by {float(squares.mean()) ** 0.5:.2f} standard errors, "
        "where chance gives about 1.05."
    )
