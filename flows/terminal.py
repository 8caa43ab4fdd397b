"""What a run shows in the terminal: its progress, and at the end its results."""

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
from rich.text import Text

if TYPE_CHECKING:
    from sweeps.sweep import Sweep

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


def print_results(sweep: Sweep, *, of_night: bool) -> None:
    """Print the exponents on standard output, and after a night the morning's summary."""
    from sweeps.report import exponent_table
    from sweeps.report.morning import morning_summary
    from sweeps.report.morning_formats import as_text

    tree, console = sweep.tree(), Console()
    console.print(exponent_table(tree))
    if of_night and (morning := morning_summary(tree)):
        console.print(Text(as_text(morning)), soft_wrap=True)
