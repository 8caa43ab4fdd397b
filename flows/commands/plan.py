"""`eignet plan`."""

import math
from typing import Annotated

import typer

from flows.commands.run_options import Only, SpecFile, StoreOption, Workers


def plan(
    spec: SpecFile,
    store: StoreOption = None,
    workers: Workers = None,
    pilot: Annotated[
        float, typer.Option(min=0, help="Seconds to spend on timing cells; 0 only counts them.")
    ] = 30,
    keep: Annotated[
        bool, typer.Option("--keep", help="Count as for `run --keep`, if its sample agrees.")
    ] = False,
    only: Only = None,
) -> None:
    """Count the cells done and to do, and estimate the time and memory of a run."""
    from sweeps import load_spec

    loaded = load_spec(spec)

    from dask.system import CPU_COUNT
    from dask.utils import format_bytes, format_time
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from sweeps import plan_sweep

    workers = loaded.cluster.cores(workers) or CPU_COUNT
    threads = min(workers, CPU_COUNT, 4)
    plans = plan_sweep(loaded, store, pilot=pilot, threads=threads, keep=keep, only=only)
    headers = ("done", "to do", "inadmissible", "time", "memory")
    table = Table("experiment", *(Column(h, justify="right") for h in headers), box=box.SIMPLE_HEAD)
    for row in plans:
        known = row.to_do and not math.isnan(row.cost.seconds)
        cost = (
            (format_time(row.cost.seconds / workers), format_bytes(int(row.cost.memory)))
            if known
            else ("", "")
        )
        table.add_row(
            row.experiment, *(f"{n:,}" for n in (row.done, row.to_do, row.inadmissible)), *cost
        )
    Console().print(table)
    print("A cell is done once it has every norm and order; finished entries are kept.")
    for row in plans:
        for line in row.harmless:
            print(line)
        if row.changes:
            option = "--keep" if keep and row.may_be_kept else "--recompute"
            print(f"{row.experiment} needs {option}: {' and '.join(row.changes)}")
        if row.cost.caveat:
            print(f"{row.experiment}: {row.cost.caveat}")
    seconds = sum(row.cost.seconds for row in plans) / workers
    total = f"{sum(row.to_do for row in plans):,} cells to do"
    if seconds > 0:
        memory = format_bytes(int(max(row.cost.memory for row in plans)))
        total += f": about {format_time(seconds)} after start-up"
        total += f", on {workers} {'core' if workers == 1 else 'cores'}, with up to {memory} each"
    print(f"{total}.")
    if not keep and (names := [row.experiment for row in plans if row.may_be_kept]):
        print(f"If the edits alter no result, --keep serves instead for {', '.join(names)}.")
