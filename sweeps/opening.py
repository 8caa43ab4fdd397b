"""From a spec to a sweep that is ready to start, refusing bad input before anything is written."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from storage.errors import StoreError
from sweeps.isolation.runner import Runners
from sweeps.loading import SpecLike, load_spec
from sweeps.spec.redaction import refuse_credentials
from sweeps.studies.resolving import studies_of
from sweeps.studies.survey import survey_of

if TYPE_CHECKING:
    from sweeps.sweep import Sweep


@contextlib.contextmanager
def open_sweep(
    spec: SpecLike,
    store: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    recompute: bool = False,
    keep: bool = False,
    only: Sequence[str] | None = None,
) -> Iterator[Sweep]:
    """Lock the spec's store and mark what it lacks as pending. Leaving saves and stops.

    The parameters are those of `sweeps.run`.
    """
    loaded = load_spec(spec)
    refuse_credentials(loaded, store)
    with contextlib.ExitStack() as stack:
        runners = stack.enter_context(contextlib.closing(Runners()))
        studies = studies_of(loaded, runners, only)
        # A runner imports the mathematics while this process imports Zarr and Dask.
        thread = ThreadPoolExecutor(1)
        surveying = thread.submit(lambda: [survey_of(study, runners) for study in studies])
        thread.shutdown(wait=False)
        from storage.writer import writing
        from sweeps.execution.pool import Pool
        from sweeps.keeping import without_stale
        from sweeps.studies.matching import matches_of
        from sweeps.studies.provenance import refuse_stale, stale_among
        from sweeps.studies.requests import commit_requests
        from sweeps.sweep import Sweep
        from sweeps.upgrading import upgraded

        if not surveying.done():
            import_module("distributed")
        surveys = surveying.result()

        try:
            writer = stack.enter_context(writing(loaded.location(store), create=True))
        except StoreError as error:
            raise type(error)(f"{loaded.source}: store: {error}") from None
        matches = matches_of(studies, writer, runners, in_spec=loaded.experiments, keep=keep)
        matches = upgraded(matches, writer, runners)
        stale = stale_among(matches)
        if not recompute and not (keep and all(one.may_be_kept for one in stale.values())):
            refuse_stale(loaded.source, stale, writer)

        pool = Pool(
            lambda: import_module("sweeps.clusters.connecting").connect(loaded, workers, scheduler),
            writer.check,
            is_local=not (scheduler or loaded.cluster.class_),
        )
        stack.callback(pool.close)
        stack.callback(runners.close)  # Before the cluster, whose threads wait for their cells.
        matches = [
            without_stale(match, writer, runners, pool, keep=keep, recompute=recompute)
            for match in matches
        ]
        surveyed = [
            (
                match,
                survey
                if match.study.labels == match.given.labels
                else survey_of(match.study, runners),
            )
            for match, survey in zip(matches, surveys, strict=True)
        ]
        requests = commit_requests(loaded, surveyed, writer, runners)
        sweep = Sweep(loaded, requests, writer, runners, pool)
        stack.callback(sweep.save_fits)
        stack.callback(sweep.stop)
        yield sweep
