"""From an experiment's table to the experiment."""

from __future__ import annotations

from sweeps.errors import SettingError
from sweeps.experiments.base import Experiment
from sweeps.experiments.custom import Custom
from sweeps.experiments.custom_options import CustomOptions
from sweeps.experiments.networks.experiment import NetworkExperiment
from sweeps.experiments.networks.families import FAMILIES
from sweeps.experiments.vocabulary import AXIS_TABLES
from sweeps.spec.model import ExperimentTable
from sweeps.spec.names import known_or_code
from sweeps.spec.validation import unknown_key, validated


def experiment_of(table: ExperimentTable) -> Experiment:
    """Raises `SettingError` for whatever is wrong and can be seen without running user code."""
    try:
        known_or_code(table.family, [*FAMILIES, "custom"])
    except ValueError as error:
        raise SettingError("family", str(error)) from None
    if table.family != "custom":
        return NetworkExperiment({"family": table.family, **table.options})
    known = [*CustomOptions.model_fields, *ExperimentTable.model_fields]
    for key in table.options:
        if key not in known:
            raise SettingError(key, unknown_key(key, known, AXIS_TABLES))
    options = validated(CustomOptions, table.options, AXIS_TABLES)
    return Custom(options.cell, options.size, options.theory)
