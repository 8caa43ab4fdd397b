"""`run --keep`: rebuilding a sample of stale results, to see whether an edit has altered them."""

from __future__ import annotations

import json
import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from storage.store import Store
from sweeps.archives import was_just_dropped
from sweeps.drift import Rebuilt, cell_named, rebuild
from sweeps.errors import ClusterError, StaleError
from sweeps.execution.batch import Batch
from sweeps.execution.job import batch_of, conditions_for_workers
from sweeps.execution.pool import Pool
from sweeps.execution.supervision import Conditions
from sweeps.experiments.base import ABSOLUTE_ROUNDING, RELATIVE_ROUNDING
from sweeps.isolation.runner import Runners
from sweeps.results import Results
from sweeps.studies.carrying import KEPT_CHANGES, carried_results
from sweeps.studies.comparison import Changes
from sweeps.studies.matching import Match
from sweeps.studies.sampling import spread_sample
from sweeps.usercode.reads import Read
from sweeps.versions import check_versions, versions

MOST_TASKS = 64

log = logging.getLogger("sweeps")


class _DisagreementError(Exception):
    """The sample does not show that an edit leaves the results alone."""


def without_stale(
    match: Match, store: Store, runners: Runners, pool: Pool, *, keep: bool, recompute: bool
) -> Match:
    """A match that is fit to run: its stale results are kept if they may be, or else replaced.

    Raises `StaleError` if the sample disagrees, unless we are to `recompute`.
    """
    if not match.found or not match.found.changes.stale:
        return match
    if keep and match.found.changes.may_be_kept:
        try:
            return _kept(match, store, runners, pool)
        except _DisagreementError as error:
            if not recompute:
                raise StaleError(
                    f"{match.given.source}: the results in {store.place} cannot be kept: {error}. "
                    "Nothing was changed; undo the edit, or add `--recompute`"
                ) from None
            log.info("Computing afresh: %s.", error)
    return match.afresh()


def _kept(match: Match, store: Store, runners: Runners, pool: Pool) -> Match:
    """The match with its edits accepted and recorded.

    The sample is computed by the run's own workers, and is not stored.
    """
    found, study, results = match.found, match.study, carried_results(match, store)
    assert found is not None
    assert results is not None
    kinds = [results.done(), results.finished() & ~results.done()]
    if not study.experiment.offers("obstacle"):  # Otherwise every run asks for these again.
        kinds.append(results.inadmissible())
    work = batch_of(study, results, spread_sample(results, kinds, study.declaration.size))
    edits = " and ".join(found.changes.edits)
    log.info("%s: %s; rebuilding %s cells to compare.", study.name, edits, f"{len(work):,}")

    conditions = conditions_for_workers(study, runners, found.inputs, are_local=pool.is_local)
    edited = found.inputs.accept_changes()
    reads: set[Read] = set()
    for batch, fresh in _on_workers(pool, conditions, _pieces(work, results)):
        reads |= fresh.reads

        def again(batch: Batch = batch) -> Rebuilt:
            return next(_on_workers(pool, conditions, [batch]))[1]

        if difference := next(_differences(results, batch, fresh, again), None):
            raise _DisagreementError(f"for {study.name}, {edits}, and {difference}")
    # A user who drops the cells of a faulty file and then corrects it leaves none that reads it.
    awaits_dropped = results.pending().any() and was_just_dropped(store, found.path)
    if not awaits_dropped and (unread := sorted(set(edited) - {read.name for read in reads})):
        raise _DisagreementError(
            f"for {study.name}, {unread[0]} was edited, and no cell of the sample reads it "
            "(`eignet drop` the cells that do; if none does, list it under `untracked`)"
        )
    found.inputs.note(reads)

    record = {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "changes": found.changes.edits,
        "cells": len(work),
    }
    records = [*json.loads(results.group.attrs.get(KEPT_CHANGES, "[]")), record]
    changes = Changes([*found.changes.harmless, "the sample agrees, so its results are kept"])
    attrs = {KEPT_CHANGES: json.dumps(records)}
    return replace(match, found=replace(found, changes=changes), attrs=attrs)


def _pieces(work: Batch, results: Results) -> list[Batch]:
    """Whole chains, the quickest first, so that a difference shows early."""
    bounds = work.bounds()
    cuts = np.unique(bounds[np.linspace(0, len(bounds) - 1, MOST_TASKS + 1).astype(int)])
    pieces = [work[start:stop] for start, stop in zip(cuts[:-1], cuts[1:], strict=True)]  # noqa: RUF007
    return sorted(pieces, key=lambda piece: np.nansum(results.seconds[piece.cells]))


def _on_workers(
    pool: Pool, conditions: Conditions, batches: list[Batch]
) -> Iterator[tuple[Batch, Rebuilt]]:
    """Each batch with what it gives now. Leaving early cancels those that have not begun."""
    from sweeps.execution.tasks import shared

    client = pool.connect()
    sent = shared(client, conditions)
    futures = [
        client.submit(_rebuild_on_worker, sent, batch, pure=False, priority=-rank)
        for rank, batch in enumerate(batches)
    ]
    try:
        for batch, future in zip(batches, futures, strict=True):
            while not future.done():
                time.sleep(0.01)
            yield batch, future.result()
    except CancelledError:
        raise ClusterError("the cluster was lost; nothing was changed, so run again") from None
    finally:
        for future in futures:
            future.release()


def _rebuild_on_worker(conditions: Conditions, batch: Batch) -> Rebuilt:
    from distributed import get_worker

    if conditions.versions:
        check_versions(get_worker().address, versions(), conditions.versions)
    return rebuild(conditions, batch)


def _differences(
    results: Results, batch: Batch, fresh: Rebuilt, again: Callable[[], Rebuilt]
) -> Iterator[str]:
    """Each way in which the rebuilt entries are not the stored ones."""
    done, skipped = results.done().reshape(-1), results.inadmissible().reshape(-1)
    rows, columns = np.nonzero(batch.entries)
    second: Rebuilt | None = None
    for cell, column in zip(batch.cells[rows].tolist(), columns.tolist(), strict=True):
        number = cell * len(batch.measures) + column
        stored, new = results.entry(number), fresh.errors.get(number, "it gave no result")
        was = "inadmissible" if skipped[number] else "unresolved"
        was = f"{stored.error:.9g}" if done[number] else was
        start = f"the error at {cell_named(stored)} was {was}"
        if number in fresh.inadmissible:
            yield from [] if skipped[number] else [f"{start} and is now inadmissible: {new}"]
        elif isinstance(new, str):
            yield f"{start} and now fails: {new}"
        elif number in fresh.unresolved:
            yield from [] if was == "unresolved" else [f"{start} and is now unresolved"]
        elif not (done[number] and _agree(stored.error, new, stored.absolute_rounding)):
            yield f"{start} and is now {new:.9g}"
        for name, then in stored.outputs.items():
            if math.isnan(then) or _agree(then, now := fresh.outputs[cell].get(name, math.nan)):
                continue
            # One that never comes out the same twice, such as a time, says nothing of the edit.
            second = second or again()
            if math.isnan(now) or now == second.outputs[cell].get(name):
                yield f"{name} at {cell_named(stored)} was {then:.9g} and is now {now:.9g}"


def _agree(old: float, new: float, absolute: float = ABSOLUTE_ROUNDING) -> bool:
    return math.isclose(old, new, rel_tol=RELATIVE_ROUNDING, abs_tol=absolute)
