"""`eignet show`."""

from typing import Annotated

import typer

from flows.commands.exponent_options import Format, print_records, without_dask


@without_dask()
def show(
    store: Annotated[str, typer.Argument(help="A store that `eignet run` wrote, or is writing.")],
    format: Format = "table",
) -> None:
    """Show progress, failures and exponents."""
    from rich.console import Console

    import sweeps
    from sweeps.report.records import exponent_records
    from sweeps.report.terminal import exponent_table, progress_table

    tree = sweeps.fitted_tree(store)
    Console(stderr=format != "table").print(progress_table(tree))
    if format == "table":
        Console().print(exponent_table(tree))
    else:
        print_records(exponent_records(tree), format)
