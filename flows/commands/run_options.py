"""The arguments that the commands which take a spec share."""

from pathlib import Path
from typing import Annotated

import typer

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="A TOML spec.")]
StoreOption = Annotated[
    str | None, typer.Option("--store", help="A folder or an s3:// URL, instead of the spec's.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="How many workers. By default, one for each core.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A running Dask scheduler, or its scheduler file."),
]
CodeFolder = Annotated[
    Path | None, typer.Option("--code", help="Where the spec's own files are, if they have moved.")
]
Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="NAME", help="Only this experiment. It can be repeated."),
]
