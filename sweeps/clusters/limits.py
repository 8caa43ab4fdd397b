"""How many local workers the limits on a process leave room for."""

from __future__ import annotations

import contextlib
import logging
import resource

import psutil

FILES_PER_WORKER = 4
"""Three join the driver to the worker's runner, and one is open now and then."""
SPARE_FILES = 64
"""For the store, Prefect and the report."""
THREADS_PER_WORKER = 4
"""The worker's own, its runner and the runner's timer, and one to spare."""

log = logging.getLogger("sweeps")


def workers_within_limits(wanted: int) -> int:
    """As many of the `wanted` workers as fit, once the soft limit on open files is raised."""
    room = {
        "open files (ulimit -n)": _room_in_files(wanted),
        "processes (ulimit -u)": _soft_limit(resource.RLIMIT_NPROC) // THREADS_PER_WORKER,
    }
    limit = min(room, key=room.__getitem__)
    workers = max(1, min(wanted, room[limit]))
    if workers < wanted:
        log.warning(
            "Using %d of %d workers: the limit on %s allows no more.", workers, wanted, limit
        )
    return workers


def _room_in_files(wanted: int) -> int:
    reserved: int = psutil.Process().num_fds() + SPARE_FILES
    needed = reserved + FILES_PER_WORKER * wanted
    if needed > _soft_limit(resource.RLIMIT_NOFILE):
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        with contextlib.suppress(ValueError, OSError):  # macOS has a ceiling below the hard limit.
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
    limit = _soft_limit(resource.RLIMIT_NOFILE)
    # Workers seldom open their fourth file at the same time, so they share it with the reserve.
    return min(limit // FILES_PER_WORKER, (limit - reserved) // (FILES_PER_WORKER - 1))


def _soft_limit(kind: int) -> int:
    soft, _ = resource.getrlimit(kind)
    return 2**31 if soft == resource.RLIM_INFINITY else soft
