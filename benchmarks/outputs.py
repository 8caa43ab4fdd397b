"""Time and peak memory of the commands that read a store, on a small store and a large one."""

import subprocess
from collections.abc import Iterator

from benchmarks.pipeline import COMMAND, project, timed
from benchmarks.timing import print_table

NOISY = """
import random
def run(alpha, M, seed):
    return M**-alpha * random.Random(f"{alpha} {M} {seed}").lognormvariate(0, 0.1)
"""


def command(folder, *words: str) -> list[object]:
    seconds, peak = min(timed([COMMAND, *words], folder) for _ in range(2))
    return [seconds, round(peak)]


def rows() -> Iterator[list[object]]:
    for curves, seeds in [(4, 5), (1000, 20)]:
        alphas = [0.25 + i / curves for i in range(curves)]
        grid = f"alpha = {alphas}\nM = {[2**i for i in range(8, 18)]}\nseed = {{ count = {seeds} }}"
        with project(grid, NOISY) as folder:
            subprocess.run([COMMAND, "run", "s.toml"], cwd=folder, capture_output=True, check=True)
            size = f"{curves:,} curves, {10 * curves * seeds:,} cells"
            yield ["reduce", size, *command(folder, "reduce", "s.zarr")]
            yield ["report", size, *command(folder, "report", "s.zarr", "-o", "report")]
    sizes = [2**10, 2**22]
    with project(
        f"q = 2\nr = 1\ngamma = 1\nM = {sizes}\nseed = 0", table='family = "relu"'
    ) as folder:
        subprocess.run([COMMAND, "run", "s.toml"], cwd=folder, capture_output=True, check=True)
        for size in sizes:
            words = "export", "s.zarr", "x", f"M={size}", "-o", "net.npz"
            yield ["export", f"M = {size:,}", *command(folder, *words)]


def main() -> None:
    print_table(["Command", "Size", "Wall (s)", "MiB"], rows())
