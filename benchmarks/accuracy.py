"""How far the fast sums move a stored error, where the weights cancel most.

Each cell is computed twice: as usual, and with every sum replaced by plain NumPy, accumulated in
extended precision. A zonal kernel then also takes a table with pieces a quarter as wide.
"""

from unittest.mock import patch

import numpy as np

from benchmarks.cells import Job
from benchmarks.timing import print_table
from eignet.kernels import zonal
from eignet.summation import PowerSum, ZonalSum, ZonalTable

# On the circle, quadrature with this many neurons has the bandwidth 4,096.
CIRCLE = 6828


def cell(family, method, size, p=2, a=0, **changes):
    return Job(family, method, size, p, a, tuple(changes.items()))


JOBS = [
    *(cell("relu", "quadrature", CIRCLE, q=1, r=r) for r in (1.0, 1.5, 2.0, 2.5, 3.0, 3.1)),
    cell("relu", "quadrature", CIRCLE, np.inf, q=1, r=2.0),
    cell("relu", "quadrature", CIRCLE, a=1, q=1, r=2.0, gamma=2.0),
    cell("relu", "stratified", 8192, q=1, r=2.0),
    *(cell("relu", "quadrature", 2**15, r=r) for r in (2.0, 2.5)),
    cell("relu", "monte-carlo", 2**16, q=4),
    *(cell("zonal", "quadrature", CIRCLE, q=1, beta=beta) for beta in (2.0, 3.0, 4.0, 4.5)),
    *(cell("zonal", "quadrature", 2**15, beta=beta) for beta in (3.0, 5.0)),
    cell("zonal", "monte-carlo", 2**15),
]


def _by_rows(values, weights, x):
    extended = weights.astype(np.longdouble)
    sums = np.array([values(point) @ extended for point in x], dtype=float)
    return sums[:, 0] if weights.shape[1] == 1 else sums


def plain_powers(self, x):
    centers, power = self._centers, self._power

    def values(point):
        t = centers @ point
        return np.abs(t) ** power.exponent * ((t > 0) + power.mirror * (t < 0))

    return _by_rows(values, self._weights, x)


def plain_zonal(self, x):
    def values(point):
        differences = self._centers - point
        return self._table(np.einsum("jc,jc->j", differences, differences) / 2)

    return _by_rows(values, self._weights, x)


def plain_error(job: Job) -> float:
    zonal._table.cache_clear()
    with (
        patch.object(PowerSum, "__call__", plain_powers),
        patch.object(ZonalSum, "__call__", plain_zonal),
        patch.object(zonal, "ZonalTable", lambda profile, pieces: ZonalTable(profile, 4 * pieces)),
    ):
        error = job.compute().entries[0].error
    zonal._table.cache_clear()
    return error


def row(job: Job) -> list[object]:
    fast, plain = job.compute(), plain_error(job)
    entry, values = fast.entries[0], fast.outputs
    where = ", ".join(
        f"{key} = {value:g}" for key, value in [*job.changes, ("p", job.p), ("a", job.a)]
    )
    figures = values["total_variation"], entry.error, abs(entry.error / plain - 1)
    status = "unresolved" if entry.unresolved else "done"
    return [
        *job[:2],
        where,
        job.size,
        round(values["bandwidth"]),
        *(f"{x:.1e}" for x in figures),
        status,
    ]


def main() -> None:
    columns = [
        "Family",
        "Method",
        "Cell",
        "M",
        "N",
        "Variation",
        "Error",
        "Relative change",
        "Status",
    ]
    print_table(columns, map(row, JOBS))
