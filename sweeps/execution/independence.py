"""Catching cells that keep what they drew from a shared generator, as in a cached function.

Those generators are seeded for each cell, so what is kept would depend on which cell came first.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sweeps.errors import InputError
from sweeps.execution.batch import Batch
from sweeps.execution.supervision import Conditions, Reply, supervise
from sweeps.isolation.runner import Runners


def check_independence(
    conditions: Conditions, batch: Batch, reply: Reply, is_cancelled: Callable[[], bool]
) -> None:
    """If a runner has kept something, see once whether a cell comes out the same without it."""
    suspects = [
        part.entries[-1] for part in reply.parts if part.used_kept_draws and len(part.entries)
    ]
    if not suspects or not conditions.runners.is_first_to_check(conditions.bundle):
        return
    entry, error, _ = suspects[0]
    cell = batch[np.flatnonzero(batch.cells == int(entry) // len(batch.measures))]
    alone = _error_alone(conditions, cell, is_cancelled)
    # A cell that never gives the same error twice proves nothing.
    if not _agree(alone, error) and _agree(alone, _error_alone(conditions, cell, is_cancelled)):
        raise InputError(
            f"experiments.{conditions.experiment}: a cell gives {error:.6g} after other cells but "
            f"{alone:.6g} alone, so the run stopped. If your code keeps what it drew from a "
            "shared random generator, draw that at import, or from a generator made on the spot"
        )


def _error_alone(conditions: Conditions, cell: Batch, is_cancelled: Callable[[], bool]) -> float:
    with contextlib.closing(Runners()) as runners:
        parts = supervise(
            replace(conditions, runners=runners), cell, is_cancelled=is_cancelled
        ).parts
    return next((float(part.entries[0, 1]) for part in parts if len(part.entries)), math.nan)


def _agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-13)
