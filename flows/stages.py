"""The Prefect tasks, one for each experiment and stage, and the kind of flow that runs them."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from flows.launch import import_stages, launched, under_way
from flows.server.access import keep_private, prefect_server

keep_private()

from prefect import Flow, task  # noqa: E402
from prefect.artifacts import (  # noqa: E402
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.cache_policies import NO_CACHE  # noqa: E402

P = ParamSpec("P")
R = TypeVar("R")

MOST_ROWS = 1000


class SweepFlow(Flow[P, R]):
    """A flow with the parameters of `launched`, which brings its own server if need be."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        options = {k: v for k, v in kwargs.items() if k not in ("return_state", "wait_for")}
        with launched(*args, **options), prefect_server(import_stages):
            return super().__call__(*args, **kwargs)


@task(task_run_name="compute {name}", cache_policy=NO_CACHE, persist_result=False)
def compute(name: str) -> None:
    """Follow an experiment's batches on Dask until its last cell is in the store."""
    sweep = under_way()
    if job := sweep.jobs.get(name):
        artifact: Any = create_progress_artifact(0.0, description=f"Cells of {name}")
        shown = time.monotonic()
        while not sweep.wait(name):
            if time.monotonic() - shown > 5:
                update_progress_artifact(artifact, 100 * job.computed / len(job.work))
                shown = time.monotonic()
        update_progress_artifact(artifact, 100 * job.computed / len(job.work))


@task(task_run_name="reduce {name}", cache_policy=NO_CACHE, persist_result=False)
def reduce(name: str) -> None:
    """Fit an experiment's exponents."""
    under_way().reduce(name)


@task(cache_policy=NO_CACHE, persist_result=False)
def report() -> Path:
    """Write the report, and show the exponents in Prefect's UI."""
    from sweeps import fitted_tree
    from sweeps.report import exponent_records, write_report

    sweep = under_way()
    location = str(sweep.writer.place)
    records = exponent_records(fitted_tree(location))[:MOST_ROWS]
    rows = json.loads(json.dumps(records), parse_constant=str)  # The UI reads strict JSON.
    create_table_artifact(rows, key="exponents", description=f"Exponents in {location}")
    return write_report(location, sweep.spec.report_folder(location))
