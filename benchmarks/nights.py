"""How soon nights settle the paper's verdicts, beside growing every curve alike.

The start is `examples/paper.toml`, cut to M ≤ 4,096 and 3 seeds. Computing is the sum of the
cells' times. It takes about ten minutes on two cores.
"""

import shutil
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.timing import print_table
from sweeps.opening import open_sweep
from sweeps.operations.nightly.night import Night
from sweeps.sweep import Sweep

PAPER = Path(__file__).parents[1] / "examples" / "paper.toml"
SIZE, SEEDS = 4096, 3
NIGHTS, BUDGET, WORKERS = 3, 60, 2
GOAL, MOST_COMPUTING = 190, 100
"""Growing alike ends at so many definite verdicts, or after a step that passes so many seconds."""
ALIKE = {"sizes": (2, 1), "seeds": (1, 2), "both": (2, 2)}
"""The factors by which each step multiplies the largest size and the seeds."""


def paper(size: int = SIZE, seeds: int = SEEDS) -> dict[str, Any]:
    spec = tomllib.loads(PAPER.read_text(encoding="utf-8"))
    for grid in (spec["grid"], *(table["grid"] for table in spec["experiments"].values())):
        if "M" in grid:
            grid["M"]["to"] = size
        if "seed" in grid:
            grid["seed"]["count"] = seeds
    return spec | {"nightly": {"budget": BUDGET}}


def definite(verdicts: list[Any]) -> int:
    return sum(int(one.isin(["consistent", "faster", "slower"]).sum()) for one in verdicts)


def computing(sweep: Sweep) -> float:
    return sum(job.seconds for job in sweep.jobs)


def run(spec: dict[str, Any], store: Path) -> tuple[float, int]:
    """The computing that a run takes, and the verdicts that are then definite."""
    with open_sweep(spec, store, WORKERS) as sweep:
        sweep.compute_each(sweep.compute)
        return computing(sweep), definite([sweep.fit(name).verdict for name in sweep.studies])


def by_nights(store: Path) -> Iterator[list[object]]:
    began, spent = time.perf_counter(), 0.0
    for number in range(1, NIGHTS + 1):
        with open_sweep(paper(), store, WORKERS) as sweep:
            night = Night(sweep)
            night.check_drift()
            while not night.ending:
                night.add_cells()
                count = definite([night.exponents(name).verdict for name in sweep.studies])
                yield [number, time.perf_counter() - began, spent + computing(sweep), count]
            night.record()
            spent += computing(sweep)


def by_growing_alike(store: Path, factors: tuple[int, int], most: float) -> Iterator[list[object]]:
    size, seeds, spent, count = SIZE, SEEDS, 0.0, 0
    while count < GOAL and spent < most:
        size, seeds = size * factors[0], seeds * factors[1]
        seconds, count = run(paper(size, seeds), store)
        spent += seconds
        yield [size, seeds, spent, count]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        start = Path(name) / "start.zarr"
        print_table(["the start: computing, s", "definite"], [run(paper(), start)])

        def copy(name: str) -> Path:
            return Path(shutil.copytree(start, start.with_name(f"{name}.zarr")))

        print_table(["night", "clock, s", "computing, s", "definite"], by_nights(copy("nights")))
        for way, factors in ALIKE.items():
            columns = [f"growing the {way}: M", "seeds", "computing, s", "definite"]
            print_table(columns, by_growing_alike(copy(way), factors, most=MOST_COMPUTING))
