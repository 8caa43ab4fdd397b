"""Loading a spec: its syntax, and then the keys of each experiment. No user code runs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sweeps.errors import SettingError, blamed
from sweeps.experiments.registry import experiment_of
from sweeps.experiments.vocabulary import AXIS_TABLES, MEASURE_AXES
from sweeps.spec.model import Spec
from sweeps.spec.reading import read_toml
from sweeps.spec.validation import unknown_key, validated

SpecLike = str | os.PathLike[str] | Spec | Mapping[str, Any]


def load_spec(spec: SpecLike) -> Spec:
    """Validate a TOML file, a dict of the same shape, or a `Spec`. Raises `InputError`."""
    if isinstance(spec, Mapping):
        with blamed("spec"):
            spec = validated(Spec, spec, AXIS_TABLES)
    elif not isinstance(spec, Spec):
        file = Path(spec)
        with blamed(str(file)):
            spec = validated(Spec, read_toml(file), AXIS_TABLES).read_from(file)
    with blamed(spec.source, "measure"):
        measures = [axis.name for axis in MEASURE_AXES]
        for key in spec.measure:
            if key not in measures:
                raise SettingError(key, unknown_key(key, measures, AXIS_TABLES))
    for name, table in spec.experiments.items():
        with blamed(spec.source, f"experiments.{name}"):
            experiment_of(table)
    return spec
