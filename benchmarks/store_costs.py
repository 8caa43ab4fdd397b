"""What the commands cost in a store of many experiments, and in one that is nearly empty.

Memory is the most that all of a command's processes held together, Prefect's server included.
Linux only, since it asks the system how many bytes were written.
"""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from benchmarks.timing import print_table
from storage.folder import Folder

MIB = 2**20
COLUMNS = ["To the store (MiB)", "All writes (MiB)", "Memory (MiB)", "Processor (s)", "Time (s)"]

MODEL = """
from pathlib import Path

def run(M, rng, a=1, b=1):
    error = float(Path("scale.txt").read_text()) / M * (1 + 0.1 * rng.random())
    return {"error": error, "loss": error**2, "steps": a + b, "norm": M}
"""
EXPERIMENT = '[experiments.{name}]\nfamily = "custom"\ncell = "model.py:run"\ntheory = 1\n'
SPARSE_GRIDS = {
    "300 of a": {"a": list(range(1, 301)), "b": [1], "M": [1]},
    "300 of b": {"a": [1], "b": list(range(1, 301)), "M": [1]},
    "20 of M": {"a": [1], "b": [1], "M": list(range(1, 21))},
}


def counted_command() -> None:
    """Be `eignet`, and leave the number of bytes written to the store in the file `written`."""
    from flows.cli import main as eignet

    sizes: list[int] = []
    write = Folder.write

    def counting(folder: Folder, contents: Mapping[str, bytes]) -> None:
        sizes.extend(map(len, contents.values()))
        write(folder, contents)

    Folder.write = counting  # type: ignore[method-assign, assignment]
    try:
        eignet()
    finally:
        Path("written").write_text(str(sum(sizes)))


def cost_of(folder: Path, command: str) -> list[float]:
    """The `COLUMNS` of one command."""

    def spent() -> tuple[int, float, float]:  # A child's counts become ours when it ends.
        processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return psutil.Process().io_counters().write_chars, processor, time.perf_counter()

    code = "from benchmarks.store_costs import counted_command; counted_command()"
    settings = {"PYTHONPATH": str(Path(__file__).parents[1]), "PREFECT_HOME": str(folder.parent)}
    before, peak = spent(), 0
    with (folder / "output").open("w") as output:
        arguments = [sys.executable, "-c", code, *command.split()]
        process = subprocess.Popen(
            arguments, cwd=folder, env=os.environ | settings, stdout=output, stderr=output
        )
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            top = psutil.Process(process.pid)
            # Proportional sizes count a shared page once.
            tree = [top, *top.children(recursive=True)]
            peak = max(peak, sum(one.memory_full_info().pss for one in tree))
        time.sleep(0.1)
    if process.returncode:
        raise RuntimeError((folder / "output").read_text())
    written, *seconds = (after - then for after, then in zip(spent(), before, strict=True))
    return [int((folder / "written").read_text()) / MIB, written / MIB, peak / MIB, *seconds]


def write_spec(folder: Path, grid: Mapping[str, list[int]], experiments: int) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "model.py").write_text(MODEL)
    (folder / "scale.txt").write_text("2")
    axes = "".join(f"{axis} = {labels}\n" for axis, labels in grid.items())
    tables = "".join(EXPERIMENT.format(name=f"e{i}") for i in range(experiments))
    (folder / "s.toml").write_text(f"[grid]\n{axes}seed = {{ count = 3 }}\n{tables}")


def many_experiments(folder: Path, count: int) -> Iterator[list[object]]:
    write_spec(folder, {"M": [4, 16, 64, 256]}, count)
    yield [count, "run", *cost_of(folder, "run s.toml --workers 2")]
    yield [count, "run again", *cost_of(folder, "run s.toml --workers 2")]
    yield [count, "show", *cost_of(folder, "show s.zarr")]


def sparse_store(folder: Path) -> Iterator[list[object]]:
    for name, grid in SPARSE_GRIDS.items():
        write_spec(folder, grid, 1)
        yield [f"run, {name}", *cost_of(folder, "run s.toml --workers 2")]
    readers = ["show s.zarr", "report s.zarr -o report"]
    for command in ["verify s.zarr", "plan s.toml", *readers, "reduce s.zarr --all", *readers]:
        yield [command, *cost_of(folder, command)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = (row for n in (20, 200) for row in many_experiments(Path(scratch, str(n)), n))
        print_table(["Experiments", "Command", *COLUMNS], rows)
        print("1,854 cells with three further outputs, in a grid of 300 × 300 × 20 × 3:\n")
        print_table(["Command", *COLUMNS], sparse_store(Path(scratch, "sparse")))
