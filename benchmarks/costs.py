"""Time and peak memory of one cell, for every family × method, norm and derivative.

The yardstick is plain NumPy doing only the step that no version can avoid: a ReLU network at the
first 6,144 test points, or for the fitted methods a QR factorisation of 20M × M.
"""

from functools import cache

import numpy as np
from scipy import linalg

from benchmarks.cells import CURVES, Job, cost_of
from benchmarks.plain import blocked_network
from benchmarks.timing import best_seconds, print_table, unit_vectors, use_one_core

SAMPLED, FITTED = (2**10, 2**20), {"least-squares": (64, 1024), "greedy": (64, 256)}
METHODS = {
    "monte-carlo": CURVES,
    "modewise": CURVES,
    "stratified": ["relu"],
    "quadrature": ["relu", "zonal"],
    "least-squares": CURVES,
    "greedy": CURVES,
}
DIMENSIONS = (1, 2, 4, 8, 32)
MEASURES = [(1, 0), (np.inf, 0), (2, 0.5), (2, 1), (2, 2)]
# Smooth enough for second derivatives, where the family allows them.
SMOOTH = {"relu": (("r", 2.0),), "zonal": (("beta", 5.0),), "svd": (("beta", 5.0),)}


@cache
def yardstick(size: int, *, fitted: bool) -> float:
    rng = np.random.default_rng(0)
    if fitted:
        samples = np.asfortranarray(rng.normal(size=(20 * max(size, 256), size)))
        return best_seconds(lambda: linalg.qr(samples, mode="raw"), 3)
    centers, x = unit_vectors(rng, size, 2), unit_vectors(rng, 6144, 2)
    return best_seconds(lambda: blocked_network(1, centers, np.ones(size), x, (256, 256)), 2)


def at_both_sizes(job: Job) -> list[object]:
    fitted, row = job.method in FITTED, []
    for size in FITTED.get(job.method, SAMPLED):
        cost = cost_of(job._replace(size=size))
        row += [size, cost.first, cost.further, cost.peak]
    return [*row, cost.further / yardstick(size, fitted=fitted)]


def measure_rows():
    for family in CURVES:
        changes = (("gamma", 3.0), *SMOOTH.get(family, ()))
        for p, a in MEASURES:
            if family != "translation" or a in (0, 1):
                yield [family, p, a, *at_both_sizes(Job(family, "monte-carlo", 0, p, a, changes))]


def dimension_rows():
    """The seconds of a further Monte Carlo cell at M = 2¹⁸."""
    for r in (1.0, 1.3, 1.5):
        jobs = (Job("relu", "monte-carlo", 2**18, changes=(("q", q), ("r", r))) for q in DIMENSIONS)
        yield [r, *(cost_of(job).further for job in jobs)]


def main() -> None:
    use_one_core()
    columns = [*["M", "First (s)", "Further (s)", "MiB"] * 2, "÷ yardstick"]
    jobs = [Job(family, method, 0) for method, families in METHODS.items() for family in families]
    print_table(["Family", "Method", *columns], ([*job[:2], *at_both_sizes(job)] for job in jobs))
    print_table(["Family", "p", "a", *columns], measure_rows())
    print_table(["r", *(f"q = {q}" for q in DIMENSIONS)], dimension_rows())
