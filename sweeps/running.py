"""A whole run, without Prefect."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sweeps.loading import SpecLike
from sweeps.opening import open_sweep

if TYPE_CHECKING:
    from sweeps.sweep import Summary


def run(
    spec: SpecLike,
    store: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    recompute: bool = False,
    keep: bool = False,
    only: Sequence[str] | None = None,
) -> Summary:
    """Compute what the store lacks, fit the exponents and write the report.

    `spec` is a TOML file, a `sweeps.Spec` or a dict of the same shape. The other parameters are
    the options of `eignet run`. Failed cells raise nothing: the summary counts them.
    """
    with open_sweep(spec, store, workers, scheduler, recompute, keep, only) as sweep:
        sweep.compute_each(sweep.compute)
        for name in sweep.studies:
            sweep.fit(name)
        sweep.report()
        return sweep.summary()
