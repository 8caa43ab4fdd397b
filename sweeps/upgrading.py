"""Results of release 0.1.0, whose cells shared their folder and their random generators.

Whether that changed a result cannot be read from the code, so a few cells are rebuilt to see.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from storage.store import Store
from sweeps.drift import BUDGET_SECONDS, find_drift
from sweeps.isolation.runner import Runners
from sweeps.scope import Scope
from sweeps.studies.carrying import carried_results
from sweeps.studies.comparison import Changes
from sweeps.studies.matching import Match

CELLS = 6

_MAY_SHARE = re.compile(rb"random|rvs|sample|shuffle|torch|chdir")


def upgraded(matches: Iterable[Match], store: Store, runners: Runners) -> list[Match]:
    """The matches, each stale if its errors come out otherwise now that cells start afresh."""
    scope = Scope.of(store)
    return [_upgraded(match, store, scope, runners) for match in matches]


def _upgraded(match: Match, store: Store, scope: Scope, runners: Runners) -> Match:
    if not match.found or match.found.changes.stale:
        return match
    if match.archive:
        is_old = "numerics" not in store.attributes(match.found.path)
    else:
        is_old = not scope.knows(match.found.path)
    if not (is_old and _depended_on_other_cells(match, store, runners)):
        return match
    changes = Changes(redefinitions=["its cells shared a random generator or a changed folder"])
    return replace(match, found=replace(match.found, changes=changes))


def _depended_on_other_cells(match: Match, store: Store, runners: Runners) -> bool:
    study, results = match.study, carried_results(match, store)
    assert match.found is not None
    assert results is not None
    files = [study.bundle.root / name for name in match.found.inputs.digests]
    modules = (file.read_bytes() for file in files if file.suffix == ".py" and file.is_file())
    if not any(map(_MAY_SHARE.search, modules)):
        return False
    done = results.done()
    costs = np.where(done.any(axis=1), results.seconds, np.inf)
    quickest = np.argsort(costs)
    count = np.clip(np.searchsorted(np.cumsum(costs[quickest]), BUDGET_SECONDS), 1, CELLS)
    done[quickest[count:]] = False

    def changes() -> list[str]:
        # A cell that fails here may only lack what the workers have.
        return find_drift(study, results, done, runners, CELLS, math.inf, failing_is_drift=False)[1]

    # Cells that never give the same error twice say nothing about the cause.
    return bool(found := changes()) and found == changes()
