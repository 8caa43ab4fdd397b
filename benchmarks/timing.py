"""Clocks and tables that the benchmarks share."""

import os
import time
from collections.abc import Callable, Iterable

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from eignet.arrays import Array


def use_one_core() -> None:
    """Keep this process to one thread's worth of work, and say which BLAS kernels it runs."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    threadpool_limits(1)
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(f"One core. NumPy {np.__version__}, BLAS kernels: {', '.join(kernels) or 'unknown'}.\n")


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """Return the least processor time of several runs, which other jobs disturb little."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def unit_vectors(rng: np.random.Generator, count: int, q: int) -> Array:
    """Draw uniform points of S^q."""
    vectors = rng.normal(size=(count, q + 1))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def print_table(columns: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|", flush=True)
    for row in rows:
        cells = (
            f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in row
        )
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
