"""How a sweep scales with workers, and how many batches the driver can feed."""

import time

from benchmarks.pipeline import project
from benchmarks.timing import print_table
from sweeps.execution import cutting
from sweeps.opening import open_sweep

MIXED = "q = [2, 4]\nr = [1, 1.5]\ngamma = [1, 2]\nM = { from = 256, to = 65536, factor = 4 }"


def computing_seconds(grid: str, workers: int, table: str = "") -> float:
    """From the first batch sent to the last checkpoint."""
    with (
        project(grid, table=table) as folder,
        open_sweep(folder / "s.toml", workers=workers) as sweep,
    ):
        sweep.start_early("x")
        start = time.perf_counter()
        sweep.compute_each(sweep.compute)
        return time.perf_counter() - start


def main() -> None:
    grid, relu = f"{MIXED}\nseed = {{ count = 96 }}", 'family = "relu"'
    computing_seconds(MIXED.replace("65536", "1024"), 1, relu)  # Fills numba's cache.
    one, two = (computing_seconds(grid, workers, relu) for workers in (1, 2))
    print_table(["1 worker, s", "2 workers, s", "ratio"], [[one, two, one / two]])

    cutting.MOST_CELLS, batches = 1, 2000
    took = computing_seconds(f"alpha = 1\nM = 1\nseed = {{ count = {batches} }}", 2)
    print_table(["batches of one trivial cell", "a second"], [[batches, batches / took]])
