"""Opening a sweep before its flow starts.

A Prefect server takes several seconds to start. Bad input is refused, and cells are computed,
without waiting for it; the flow's tasks then take over the sweep that is under way.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from flows.server.redaction import refuse_credentials
from sweeps.opening import open_sweep
from sweeps.spec.loading import SpecLike, load_spec

if TYPE_CHECKING:
    from sweeps.sweep import Sweep

_UNDER_WAY: ContextVar[Sweep | None] = ContextVar("sweep", default=None)
_NEEDED_LATER = (
    "flows.sweep",
    "sweeps.reduction",
    "sweeps.fitting.reduction",
    "sweeps.report.writing",
    # Prefect, xarray and matplotlib import these when they are first used.
    "fastapi.encoders",
    "dask.array",
    "matplotlib.backends.backend_pdf",
    "fontTools.subset",
)


@contextlib.contextmanager
def launched(
    spec: SpecLike,
    store: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    recompute: bool = False,
) -> Iterator[Sweep]:
    """The sweep that is under way, or else a new one, computing what its store lacks."""
    if sweep := _UNDER_WAY.get():
        yield sweep
        return
    loaded = load_spec(spec)
    refuse_credentials(loaded, store)
    with open_sweep(
        loaded,
        lambda: import_module("flows.clusters").connect(loaded, workers, scheduler),
        local=not (scheduler or loaded.cluster.class_),
        store=store,
        recompute=recompute,
    ) as sweep:
        sweep.start()
        token = _UNDER_WAY.set(sweep)
        try:
            yield sweep
        finally:
            _UNDER_WAY.reset(token)


def import_stages() -> None:
    """Use the wait for the server on what the flow and its last stages need."""
    for module in _NEEDED_LATER:
        import_module(module)
