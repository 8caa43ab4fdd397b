"""Results of release 0.1.0, whose cells shared their folder and their random generators.

Whether that changed a result cannot be read from the code, so a few cells are rebuilt to see.
"""

from __future__ import annotations

import json
import math
import re

import numpy as np

from storage.store import Store
from sweeps.drift import BUDGET_SECONDS, find_drift
from sweeps.isolation.runner import Runners
from sweeps.results import Results
from sweeps.scope import Scope
from sweeps.studies.study import Study

CELLS = 6

_MAY_SHARE = re.compile(rb"random|rvs|sample|shuffle|torch|chdir")


def depended_on_other_cells(study: Study, store: Store, runners: Runners) -> bool:
    """Whether a study's stored errors come out otherwise now that each cell starts afresh."""
    if study.name not in store or Scope.of(store).knows(study.name):
        return False
    inputs = json.loads(store.attributes(study.name)["inputs"])
    files = [study.bundle.root / name for name in inputs]
    modules = (file.read_bytes() for file in files if file.suffix == ".py" and file.is_file())
    if not any(map(_MAY_SHARE.search, modules)):
        return False
    results = Results.stored(store, study.name)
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
