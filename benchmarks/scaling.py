"""How a sampled cell's time grows with M, and its peak memory at M = 2²⁴, in two dimensions."""

from itertools import pairwise

from benchmarks.cells import CURVES, Job, cost_of
from benchmarks.timing import print_table, use_one_core

SIZES = [round(2**24 / 10**i) for i in (3, 2, 1, 0)]
JOBS = [
    *(Job(family, method, 0) for family in CURVES for method in ("monte-carlo", "modewise")),
    Job("relu", "monte-carlo", 0, changes=(("r", 1.5),)),
    Job("relu", "stratified", 0),
    Job("relu", "quadrature", 0),
    Job("zonal", "quadrature", 0),
]


def row(job: Job) -> list[object]:
    costs = [cost_of(job._replace(size=size)) for size in SIZES]
    growth = max(large.further / small.further for small, large in pairwise(costs))
    name = ", ".join([job.family, *(f"{axis} = {value}" for axis, value in job.changes)])
    return [name, job.method, *(cost.further for cost in costs), growth, costs[-1].peak]


def main() -> None:
    use_one_core()
    columns = ["Family", "Method", *(f"{size:,} (s)" for size in SIZES), "Worst step", "MiB at 2²⁴"]
    print_table(columns, map(row, JOBS))
