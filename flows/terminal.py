"""What a run says on standard error while it goes, and when it ends."""

from __future__ import annotations

import contextlib
import itertools
import logging
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from storage.status import Status

if TYPE_CHECKING:
    from sweeps.sweep import Sweep

MOST_REASONS = 5
TICK_SECONDS, LOG_TICKS = 0.25, 120

log = logging.getLogger("sweeps")


@contextlib.contextmanager
def progress(sweep: Sweep) -> Iterator[None]:
    """A bar with the time left; in a log file, a line every so often."""
    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    bar = Progress(
        "cells",
        *columns,
        "left",
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,
        disable=not console.is_terminal,
    )
    ended = threading.Event()

    def follow() -> None:
        line = bar.add_task("")
        for tick in itertools.count(1):
            if ended.wait(TICK_SECONDS):
                return
            done, total = sweep.progress()
            bar.update(line, completed=done, total=total, visible=bool(total))
            if not console.is_terminal and done < total and tick % LOG_TICKS == 0:
                left = columns[-1].render(bar.tasks[0]).plain
                log.info("%s of %s cells, %s left", f"{done:,}", f"{total:,}", left)

    with bar:
        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            ended.set()


def explain(sweep: Sweep) -> None:
    """Say what was computed, and give each reason for an entry without a result once."""
    log.info("Computed %s cells into %s.", f"{sweep.summary().computed:,}", sweep.writer.place)
    for name in sweep.recorders:
        for status in (Status.INADMISSIBLE, Status.UNRESOLVED, Status.FAILED):
            reasons = sweep.reasons(name, status).most_common()
            for reason, count in reasons[:MOST_REASONS]:
                log.warning("%s: %s %s: %s", name, f"{count:,}", status.name.lower(), reason)
            if more := reasons[MOST_REASONS:]:
                count = sum(count for _, count in more)
                log.warning("%s: %s %s for other reasons", name, f"{count:,}", status.name.lower())
        if (job := sweep.jobs.get(name)) and job.failures and not job.proven:
            early = ", so the rest were not tried" if job.computed < len(job.work) else ""
            log.error("%s%s: all %d cells failed%s.", job.traceback, name, job.computed, early)


def conclude(sweep: Sweep) -> None:
    """End with the report's path and, on standard output, the exponents."""
    from sweeps import fitted_tree
    from sweeps.report import exponent_table

    explain(sweep)
    location = str(sweep.writer.place)
    log.info("Report: %s", sweep.spec.report_folder(location) / "index.html")
    Console().print(exponent_table(fitted_tree(location)))
