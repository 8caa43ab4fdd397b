"""Random streams that depend on a cell's coordinates and on nothing else."""

from __future__ import annotations

import hashlib

import numpy as np

from sweeps.experiments.axes import Declaration
from sweeps.experiments.base import Cell


def key_of(declaration: Declaration, cell: Cell) -> str:
    """What a cell's streams start from. Stored results depend on it, so it never changes."""
    left_out = declaration.size if declaration.nested else None
    return ";".join(
        f"{name}={int(value) if type(value) is float and value.is_integer() else value!r}"
        for name, value in sorted(cell.items())
        if name != left_out and (name, value) not in declaration.former_defaults
    )


def stream_of(declaration: Declaration, cell: Cell) -> np.random.Generator:
    """Start the stream of a cell. This recipe never changes either."""
    digest = hashlib.blake2b(key_of(declaration, cell).encode(), digest_size=16).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest, "little")))
