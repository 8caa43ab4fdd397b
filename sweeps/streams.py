"""Random streams that depend on a cell's coordinates and on nothing else."""

from __future__ import annotations

import hashlib

import numpy as np

from sweeps.experiment import Cell, Experiment


def key_of(experiment: Experiment, cell: Cell) -> str:
    """What a cell's streams start from. Stored results depend on it, so it never changes."""
    return ";".join(
        f"{name}={int(value) if type(value) is float and value.is_integer() else value!r}"
        for name, value in sorted(cell.items())
        if not (experiment.nested and name == experiment.size)
    )


def stream_of(experiment: Experiment, cell: Cell) -> np.random.Generator:
    """Start the stream of a cell. This recipe never changes either."""
    digest = hashlib.blake2b(key_of(experiment, cell).encode(), digest_size=16).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest, "little")))
