"""`eignet drop`."""

from typing import Annotated

import typer

from flows.hiding import hidden


@hidden("dask")
def drop(
    store: Annotated[str, typer.Argument(help="A store.")],
    experiment: Annotated[str, typer.Argument(help="An experiment's name.")],
    labels: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AXIS=VALUE]...",
            help="For example M=4096 seed=0,1. Without any, the whole experiment.",
        ),
    ] = None,
) -> None:
    """Move entries to an archive, so that the next run computes them again."""
    import sweeps
    from sweeps.operations.selection import parse_pairs
    from sweeps.report.wording import count

    dropped = sweeps.drop_entries(store, experiment, parse_pairs(labels or []))
    if not dropped.archive:
        print("None of those entries has been computed, so nothing was dropped.")
        return
    entries = count(dropped.entries, "entry", "entries")
    print(f"Moved {entries} of {experiment} to {dropped.archive}.")
    print("The next run computes those that are on its grid.")
