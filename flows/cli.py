"""The `eignet` command."""

from __future__ import annotations

import contextlib
import gc
import io
import logging
import signal
import sys
from importlib import import_module
from typing import Annotated, Any

import typer

from storage.errors import StoreError, StoreWriteError
from sweeps.errors import ClusterError, InputError, StoppedError

COMMANDS = (
    "init",
    "plan",
    "run",
    "show",
    "report",
    "reduce",
    "fit",
    "export",
    "verify",
    "drop",
    "merge",
    "nightly",
    "schedule",
)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _name in COMMANDS:
    app.command()(getattr(import_module(f"flows.commands.{_name}"), _name))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("eignet", version("eignet"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure how fast kernel networks converge, and set the exponents beside the theorems."""


class _Stopped(SystemExit):
    """Ctrl-C or SIGTERM. It unwinds the stack, which saves what was computed."""


def _stop(number: int, _: Any) -> None:
    raise _Stopped(128 + number)


class _Stderr(logging.Handler):
    """Looks `sys.stderr` up each time, since a progress bar stands in for it."""

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):  # A run goes on when nobody reads its log any more.
            print(self.format(record), file=sys.stderr)


def main() -> None:
    """Exit with 0 when done, 1 when cells failed or a run broke off, and 2 on bad input."""
    gc.set_threshold(100_000)  # Collecting garbage is otherwise a fifth of the imports' time.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every encoding has ∝ or Greek.
    log = logging.getLogger("sweeps")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [_Stderr()], False
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    try:
        app()
    except _Stopped:
        log.error("Stopped. Whatever was recorded is kept; run again to resume.")
        raise
    except StoppedError:
        log.error("Cancelled. Whatever was recorded is kept; run again to resume.")
        sys.exit(128 + signal.SIGTERM)
    except (InputError, StoreError, ClusterError) as error:
        log.error("eignet: %s", error)
        sys.exit(1 if isinstance(error, StoreWriteError | ClusterError) else 2)
    finally:
        gc.freeze()  # Spares the interpreter a last, slow collection.
