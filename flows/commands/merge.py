"""`eignet merge`."""

from typing import Annotated

import typer

from flows.hiding import hidden


@hidden("dask")
def merge(
    store: Annotated[str, typer.Argument(help="The store to add to. It is made if need be.")],
    others: Annotated[
        list[str],
        typer.Argument(metavar="OTHER...", help="Stores or archives. They are only read."),
    ],
) -> None:
    """Add the finished entries of other stores to a store, and fit again."""
    import sweeps
    from sweeps.report.wording import count

    merged = sweeps.merge_stores(store, *others)
    for name, entries in merged.added.items():
        print(f"Added {count(entries, 'entry', 'entries')} to {name}.")
    if not merged.added:
        print(f"There is nothing to add, so {store} is unchanged.")
    for note in merged.notes:
        print(note)
