"""`eignet show`."""

from typing import Annotated

import typer

from flows.commands.exponent_options import Format, print_records
from flows.hiding import hidden


@hidden("dask")
def show(
    store: Annotated[
        str, typer.Argument(help="A store, also during a run, or STORE/archive/NAME/n.")
    ],
    format: Format = "table",
) -> None:
    """Show progress, failures and exponents."""
    from rich.console import Console

    import sweeps
    from storage.store import Store
    from sweeps.archives import described_archives
    from sweeps.report.records import exponent_records
    from sweeps.report.terminal import exponent_table, progress_table

    tree = sweeps.fitted_tree(store)
    notes = Console(stderr=format != "table")
    if title := tree.attrs.get("archive"):
        notes.out(f"{title}: these are not its present results.\n", style="bold", highlight=False)
    notes.print(progress_table(tree))
    if format == "table":
        Console().print(exponent_table(tree))
    else:
        print_records(exponent_records(tree), format)
    if archives := described_archives(Store(store)):
        how = f"To see one: eignet show {store.rstrip('/')}/archive/NAME/n"
        notes.out(f"Archives: {', '.join(archives)}. {how}", highlight=False)
