"""The flow that runs a spec."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flows.base import sweep_flow
from flows.stages import CellsFailedError, Stages, attempt
from sweeps.sweep import Summary


@sweep_flow
def run_sweep(
    spec: Any,
    store: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    recompute: bool = False,
    keep: bool = False,
    only: Sequence[str] | None = None,
) -> Summary:
    """Compute what the store lacks, fit the exponents and write the report.

    `spec` is a TOML file, a `sweeps.Spec` or a dict of the same shape. The other parameters are
    the options of `eignet run`. Failed cells fail their task and the flow run, but the call
    still returns the summary, which counts them.
    """
    summary: Summary = attempt(_sweep, spec, store, workers, scheduler, recompute, keep, only)
    return summary


def _sweep(stages: Stages) -> Summary:
    stages.compute()
    stages.fit()
    stages.report()
    if (summary := stages.sweep.summary()).counts["failed"]:
        raise CellsFailedError(summary)
    return summary
