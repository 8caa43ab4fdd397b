"""`eignet verify`."""

from typing import Annotated

import typer

from flows.commands.run_options import CodeFolder


def verify(
    store: Annotated[str, typer.Argument(help="A store.")],
    cells: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Cells to rebuild for each experiment, however slow. 0 runs no code.",
            show_default="3, or fewer if they are slow",
        ),
    ] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Mark lost results for recomputing.")
    ] = False,
    code: CodeFolder = None,
) -> None:
    """Name lost chunks and entries, and rebuild a sample of cells to compare."""
    from sweeps.operations.verification import verify_store

    findings = verify_store(store, cells=cells, repair=repair, code=code)
    for line in findings.repaired:
        print(f"{line}; what was lost is marked for `eignet run` to compute again")
    if findings.problems:
        print(*findings.problems, sep="\n")
        raise typer.Exit(1)
    print(f"{store} is sound: every chunk reads, and {findings.rebuilt} rebuilt cells agree.")
