"""The JSON Schema of a spec, with the keys of every built-in family, domain and method."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from sweeps.experiments.custom_options import CustomOptions
from sweeps.experiments.networks.domains import NAMED_DOMAINS, TABLE_DOMAINS
from sweeps.experiments.networks.families import FAMILIES
from sweeps.experiments.networks.measures import Measuring
from sweeps.experiments.networks.methods import DEFAULT_METHOD, METHODS
from sweeps.experiments.networks.targets import Targeting
from sweeps.experiments.vocabulary import MEASURE_AXES
from sweeps.spec.model import ExperimentTable, Labels, Spec, Table

Code = Annotated[str, Field(pattern=r"\.py:")]


def spec_schema() -> dict[str, Any]:
    """For editors. A table that names a user's class may have any further key."""
    domain: Any = _one_of(NAMED_DOMAINS) | Code | _table("OwnDomain", [], "allow", {"class": Code})
    for table in TABLE_DOMAINS.values():
        domain |= table
    choices = {
        "family": _one_of(FAMILIES) | Code,
        "method": (_one_of(METHODS) | Code, DEFAULT_METHOD),
        "domain": (domain | None, None),
    }
    parts: list[Any] = [
        ExperimentTable,
        *FAMILIES.values(),
        *METHODS.values(),
        Targeting,
        Measuring,
    ]
    experiment = (
        _table("Networks", parts, "forbid", choices)
        | _table(
            "Custom", [ExperimentTable, CustomOptions], "forbid", {"family": _one_of(["custom"])}
        )
        | _table("OwnFamily", [ExperimentTable], "allow", {"family": Code})
        | _table("OwnMethod", [ExperimentTable], "allow", {"method": Code})
    )
    measure = _table("Measure", [], "forbid", {x.name: (Labels, x.default) for x in MEASURE_AXES})
    keys = {"measure": (measure, {}), "experiments": dict[str, experiment]}  # type: ignore[valid-type]
    schema: dict[str, Any] = _table("Spec", [Spec], "forbid", keys).model_json_schema()
    return schema


def _one_of(names: Iterable[str]) -> Any:
    return Literal[tuple(names)]


def _table(
    name: str,
    models: Iterable[type[BaseModel]],
    extra: Literal["allow", "forbid"],
    keys: dict[str, Any],
) -> Any:
    """A model with the keys of all the given ones, and further `keys`."""
    fields: dict[str, Any] = {
        key: (f.annotation, f) for model in models for key, f in model.model_fields.items()
    }
    config = Table.model_config | ConfigDict(extra=extra, use_attribute_docstrings=False)
    return create_model(name, __config__=config, **(fields | keys))
