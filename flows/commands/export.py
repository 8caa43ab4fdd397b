"""`eignet export`."""

from pathlib import Path
from typing import Annotated

import typer

from flows.commands.run_options import CodeFolder
from sweeps.errors import InputError


def export(
    store: Annotated[str, typer.Argument(help="A store.")],
    experiment: Annotated[str, typer.Argument(help="An experiment's name.")],
    cell: Annotated[
        list[str] | None, typer.Argument(metavar="AXIS=VALUE...", help="For example q=2 M=4096.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The npz file.")] = Path("net.npz"),
    code: CodeFolder = None,
) -> None:
    """Rebuild one cell's network, and save its centers and weights."""
    import numpy as np

    from sweeps.operations.export import export_network
    from sweeps.operations.selection import parse_pairs

    arrays = export_network(store, experiment, parse_pairs(cell or []), code=code)
    try:
        with output.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}") from None
    print(f"{output}: {', '.join(arrays)}")
