"""The cells that nights added and that failed.

A failure at a size that a night chose is no fault of the study, and only ends that curve's growth.
"""

from __future__ import annotations

import numpy as np

from sweeps.execution.job import Job
from sweeps.operations.nightly.history import longest_budget
from sweeps.results import Mask
from sweeps.studies.study import axes_of
from sweeps.sweep import Sweep


def added_failures(sweep: Sweep, name: str) -> int:
    """How many added cells have failed at the spec's own sizes."""
    return int((_failed_off_grid(sweep, name) & _of_listed_sizes(sweep, name)).any(axis=1).sum())


def retry_added(sweep: Sweep, name: str) -> None:
    """Let added cells that failed be tried again; at added sizes, only with a longer budget."""
    failed = _failed_off_grid(sweep, name)
    if failed.any() and sweep.spec.nightly.budget <= longest_budget(sweep.writer, name):
        failed &= _of_listed_sizes(sweep, name)
    sweep.results[name].set_pending(failed, pending=True)


def sizes_given_up(sweep: Sweep, job: Job) -> list[str]:
    """A line for each reason why a job's cells failed at sizes that the spec does not list."""
    name, results = job.conditions.experiment, job.results
    entries = np.zeros_like(results.failed())
    entries[job.work.cells] = job.work.entries
    reasons = results.reasons(entries & ~_of_listed_sizes(sweep, name))["failed"]
    return [f"{name} cannot have a size that was tried: {reason}" for reason in reasons]


def _failed_off_grid(sweep: Sweep, name: str) -> Mask:
    results = sweep.results[name]
    return results.failed() & results.without(sweep.withdrawn(name)) & ~sweep.on_grid(name)


def _of_listed_sizes(sweep: Sweep, name: str) -> Mask:
    study, results = sweep.studies[name], sweep.results[name]
    size = study.declaration.size
    return results.on(results.axes | {size: axes_of(study)[size]})
