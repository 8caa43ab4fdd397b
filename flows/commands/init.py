"""`eignet init`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from sweeps.errors import InputError

TEMPLATES = Path(__file__).parents[1] / "templates"


def init(
    template: Annotated[
        str, typer.Argument(help="sweep (kernel networks), custom (your own function) or slurm.")
    ] = "sweep",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, TEMPLATE.toml.")
    ] = None,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the spec's JSON Schema instead.")
    ] = False,
) -> None:
    """Write a commented spec to start from."""
    if schema:
        from sweeps.experiments.schema import spec_schema

        print(json.dumps(spec_schema(), indent=2, ensure_ascii=False))
        return
    names = sorted(path.stem for path in TEMPLATES.glob("*.toml"))
    if template not in names:
        raise InputError(
            f"there is no template {template}; choose from {', '.join(names)}, "
            "and name the file with -o"
        )
    spec = output or Path(f"{template}.toml")
    files = {spec: TEMPLATES / f"{template}.toml"}
    if template == "custom":
        files[spec.parent / "model.py"] = TEMPLATES / "model.py"
    for path in files:
        if path.exists():
            raise InputError(f"{path} exists already; move it, or choose another place with -o")
    try:
        spec.parent.mkdir(parents=True, exist_ok=True)
        for path, source in files.items():
            path.write_bytes(source.read_bytes())
    except OSError as error:
        raise InputError(f"{spec}: {error.strerror}") from None
    print(f"Wrote {' and '.join(map(str, files))}. Next: eignet run {shlex.quote(str(spec))}")
