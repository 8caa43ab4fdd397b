"""Results of release 0.1.0, whose cells shared their folder and their random generators.

Whether that changed a result cannot be read from the code, so a few cells are rebuilt to see.
"""

from __future__ import annotations

import json
import re

import numpy as np

from storage.status import Status
from storage.store import Store
from sweeps.drift import find_drift
from sweeps.execution.runner import Runners
from sweeps.scope import Scope
from sweeps.studies.study import Study

CELLS = 6

_MAY_SHARE = re.compile(
    rb"chdir|torch|\.rvs\(|random import|random as|random\.(?!Generator|default_rng)"
    rb"|default_rng\(\d|^\w.*=.*default_rng\(",
    re.MULTILINE,
)


def depended_on_other_cells(study: Study, store: Store, runners: Runners) -> bool:
    """Whether a study's stored errors come out otherwise now that each cell starts afresh."""
    if study.name not in store or Scope.of(store).knows(study.name):
        return False
    inputs = json.loads(store.attributes(study.name)["inputs"])
    files = [study.bundle.root / name for name in inputs]
    modules = (file.read_bytes() for file in files if file.suffix == ".py" and file.is_file())
    if not any(map(_MAY_SHARE.search, modules)):
        return False
    group = store.read(study.name)
    seconds = group.variables["seconds"].values.reshape(-1)
    done = (group.variables["status"].values == Status.DONE).reshape(len(seconds), -1)
    # All but the quickest are left out.
    done[np.argsort(np.where(done.any(axis=1), seconds, np.inf))[CELLS:]] = False
    # A cell that fails here may only lack what the workers have.
    return bool(find_drift(study, group, done, runners, CELLS, failing_is_drift=False)[1])
