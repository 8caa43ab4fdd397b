"""From a spec to a sweep that is ready to start, refusing bad input before anything is written."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from storage.errors import StoreError
from sweeps.execution.runner import Runners
from sweeps.spec.model import Spec
from sweeps.studies.provenance import refuse_stale, stale_studies
from sweeps.studies.study import resolve, surveyed

if TYPE_CHECKING:
    from distributed import Client

    from sweeps.sweep import Sweep

Connect = Callable[[], contextlib.AbstractContextManager["Client"]]


@contextlib.contextmanager
def open_sweep(
    spec: Spec,
    connect: Connect,
    *,
    local: bool,
    store: str | Path | None = None,
    recompute: bool = False,
) -> Iterator[Sweep]:
    """Lock the spec's store and mark what it lacks as pending. Leaving saves and stops.

    `connect` opens a Dask client, if one turns out to be needed; `local` says that its workers
    are threads of this process. With `recompute`, stale results are archived, not refused.
    """
    location = spec.location(store)
    with contextlib.ExitStack() as stack:
        runners = stack.enter_context(contextlib.closing(Runners()))
        studies = resolve(spec, runners)
        # A runner imports the mathematics while this process imports Zarr and Dask.
        pool = ThreadPoolExecutor(1)
        asking = pool.submit(lambda: [surveyed(study, runners) for study in studies])
        pool.shutdown(wait=False)
        from storage.writer import writing
        from sweeps.sweep import Sweep
        from sweeps.upgrading import depended_on_other_cells

        if not asking.done():
            import_module("distributed")
        surveys = asking.result()

        try:
            writer = stack.enter_context(writing(location, create=True))
        except StoreError as error:
            raise type(error)(f"{spec.source}: store: {error}") from None
        stale = stale_studies(studies, writer)
        for study in studies:
            if study.name not in stale and depended_on_other_cells(study, writer, runners):
                stale[study.name] = ["its cells shared a random generator or a changed folder"]
        if not recompute:
            refuse_stale(spec.source, stale, writer)
        sweep = stack.enter_context(
            contextlib.closing(Sweep(spec, writer, runners, connect, local=local))
        )
        for study, survey in zip(studies, surveys, strict=True):
            sweep.request(study, survey, afresh=study.name in stale)
        sweep.note_spec()
        yield sweep
