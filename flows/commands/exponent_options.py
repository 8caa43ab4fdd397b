"""What the commands that fit or print exponents share."""

import io
import math
import sys
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import typer

from sweeps.errors import InputError

Format = Annotated[
    Literal["table", "csv", "json"], typer.Option(help="JSON is a list of flat records.")
]
Kappa = Annotated[
    float | None, typer.Option(help="Fit error ≈ C · size^-s · (log size)^KAPPA.", metavar="KAPPA")
]
WindowText = Annotated[
    str | None,
    typer.Option(
        "--window",
        metavar="FROM:TO",
        help="The sizes to fit, as in 1024:65536 or 1024: . `auto` leaves out a head and a floor.",
    ),
]


def parse_window(text: str) -> tuple[float, float] | None:
    """`FROM:TO`, where either end may be left open; None for `auto`."""
    if text == "auto":
        return None
    try:
        low, high = text.split(":")
        return float(low or 0), float(high or math.inf)
    except ValueError:
        raise InputError(f"--window {text}: write FROM:TO, as in 1024:65536, or auto") from None


def print_records(records: Sequence[dict[str, Any]], format: str) -> None:
    """Write CSV or JSON to stdout, as UTF-8 whatever the terminal's encoding is."""
    from sweeps.report.tables import to_csv, to_json

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout.write(to_csv(records) if format == "csv" else to_json(records))
