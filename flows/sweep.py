"""The flow that runs a spec."""

from pathlib import Path
from typing import Any

from flows import stages
from flows.launch import launched
from sweeps.sweep import Summary


@stages.sweep_flow
def run_sweep(
    spec: Any,
    store: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    recompute: bool = False,
) -> Summary:
    """Compute what the store lacks, fit the exponents and write the report.

    `spec` is a TOML file, a `sweeps.Spec` or a dict of the same shape. The other parameters are
    the options of `eignet run`. Failed cells raise nothing: the summary counts them.
    """
    with launched(spec, store, workers, scheduler, recompute) as sweep:
        with stages.followed(sweep):
            for name in sweep.recorders:
                stages.stage(f"compute {name}", sweep.wait, name)
        for name in sweep.recorders:
            stages.stage(f"reduce {name}", sweep.reduce, name)
        stages.stage("report", stages.report, sweep)
        return sweep.summary()
