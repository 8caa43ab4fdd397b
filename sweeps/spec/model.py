"""The tables and keys of a spec."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from sweeps.spec.fit import FitChoice
from sweeps.spec.units import Duration, Memory

RESERVED_NAMES = ("exponents", "history", "archive")


def _plain(value: Any) -> Any:
    """Let a spec built in Python hold tuples, ranges, arrays and paths."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Path):
        return str(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value


_LABEL = {"type": ["number", "string", "boolean"]}
_RANGE = {
    "type": "object",
    "properties": {key: {"type": "number"} for key in ("from", "to", "factor", "step", "count")},
    "additionalProperties": False,
}
Labels = Annotated[
    Any,
    BeforeValidator(_plain),
    WithJsonSchema({"anyOf": [_LABEL, {"type": "array", "items": _LABEL, "minItems": 1}, _RANGE]}),
]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1, strict=True)]
PathText = Annotated[str, BeforeValidator(_plain), Field(min_length=1)]


class Table(BaseModel):
    """A table of a spec. It cannot be changed, and refuses keys that it does not know."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, ser_json_inf_nan="strings"
    )


class FitTable(Table):
    """How exponents are fitted."""

    kappa: Number = 0
    """The power of log M to divide out."""
    window: tuple[Annotated[float, Field(ge=0)], float] | None = None
    """The least and the greatest size to fit. By default the data decide."""

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.window and not self.window[0] < self.window[1]:
            raise ValueError("window must be [least size, greatest size]")
        return self

    def choice(self) -> FitChoice:
        """As the store keeps it."""
        return FitChoice(self.kappa, self.window)


class NightlyTable(Table):
    """What nights may compute, and when they are done."""

    width: Annotated[Number, Field(gt=0)] = 0.02
    """Besides settling verdicts, narrow each 95% interval to this width."""
    budget: Duration = 3600
    """The longest that a night may compute: seconds, or a text such as "6h"."""
    max_size: Annotated[Number, Field(gt=0)] | None = None
    """The largest size to add. By default 256 times the spec's largest, and none for `custom`."""


class AdaptTable(Table):
    """The bounds within which Dask may choose the number of workers."""

    minimum: Annotated[int, Field(ge=0, strict=True)] = 0
    maximum: Count

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.minimum > self.maximum:
            raise ValueError("minimum must be at most maximum")
        return self


class ClusterTable(Table):
    """A Dask cluster to start. Other keys are passed to its class."""

    model_config = ConfigDict(extra="allow", validate_by_name=True, serialize_by_alias=True)

    class_: str | None = Field(default=None, alias="class")
    """For example "dask_jobqueue.SLURMCluster". By default, workers run on this machine."""
    workers: Count | None = None
    """How many workers to ask for. By default, one for each core of this machine."""
    adapt: AdaptTable | None = None
    """Instead of `workers`: let a class's cluster grow and shrink with the work that waits."""
    dashboard_port: Annotated[int, Field(ge=0, le=65535, strict=True)] | None = None
    """Serve Dask's dashboard, which has no login, on this port of 127.0.0.1. 0 is any free one."""

    @model_validator(mode="after")
    def _has_class(self) -> Self:
        for key, value in (self.model_extra or {}).items():
            # The default cluster's workers are threads already.
            if not self.class_ and (key, value) != ("processes", False):
                raise ValueError(f"{key} needs a class to be passed to")
        if self.adapt and (self.workers or not self.class_):
            raise ValueError("adapt needs a class, and takes the place of workers")
        return self

    def cores(self, workers: int | None) -> int | None:
        """How many cells the cluster computes at once, as far as this table tells."""
        extra = (self.model_extra or {}) if self.class_ else {}
        most = self.adapt.maximum if self.adapt else self.workers
        workers = workers or most or extra.get("n_workers") or (1 if self.class_ else 0)
        each = extra.get("threads_per_worker") or extra.get("cores", 1) // extra.get("processes", 1)
        return int(workers * each) if workers else None


class ExperimentTable(Table):
    """The keys that every experiment has. All others are its family's to check."""

    model_config = ConfigDict(extra="allow")

    family: str
    """What kind of experiment it is."""
    grid: dict[str, Labels] = {}
    """Overrides [grid] for this experiment."""
    files: tuple[str, ...] = ()
    """Further files that your code uses: paths, folders or glob patterns."""
    untracked: tuple[str, ...] = ()
    """Files that your code reads but that decide no result: paths, folders or glob patterns."""
    time_limit: Duration | None = None
    """A cell that takes longer fails: seconds, or a text such as "20m"."""
    memory_limit: Memory | None = None
    """A cell that needs more fails, for example "4 GiB"."""

    @model_validator(mode="before")
    @classmethod
    def _has_plain_values(cls, table: Any) -> Any:
        return _plain(table)

    @property
    def options(self) -> dict[str, Any]:
        """The keys that are its family's."""
        return dict(self.model_extra or {})


class Spec(Table):
    """A sweep: experiments, the grid that they run on, and where the results go."""

    store: PathText | None = None
    """A folder, relative to this file, or an s3:// URL. By default the spec's name with .zarr."""
    report: PathText | None = None
    """The report's folder. By default the store's name with -report."""
    grid: dict[str, Labels] = {}
    """The axes: each a value, a list or a range."""
    measure: dict[str, Labels] = {}
    """The ways in which to measure each cell."""
    experiments: Annotated[dict[str, ExperimentTable], Field(min_length=1)]
    fit: FitTable = FitTable()
    nightly: NightlyTable = NightlyTable()
    cluster: ClusterTable = ClusterTable()

    _file: Path | None = PrivateAttr(None)

    @field_validator("experiments")
    @classmethod
    def _names_are_folders(cls, experiments: dict[str, Any]) -> dict[str, Any]:
        seen: dict[str, str] = {}
        for name in experiments:
            if name.lower() in (*RESERVED_NAMES, "zarr.json"):
                raise ValueError(f"the name {name!r} is reserved; choose another")
            if not re.fullmatch(r"[^\W_][\w.+-]{0,59}", name):
                raise ValueError(
                    f"{name!r} must be 1 to 60 letters, digits and _ . + - (not first)"
                )
            if (twin := seen.setdefault(name.casefold(), name)) != name:
                raise ValueError(f"{twin!r} and {name!r} differ only in case; rename one")
        return experiments

    def read_from(self, file: Path) -> Self:
        """Note the file that paths are relative to."""
        self._file = file
        return self

    @property
    def source(self) -> str:
        """What messages call this spec."""
        return str(self._file or "spec")

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return self._file.parent if self._file else Path()

    def location(self, override: str | Path | None = None) -> str:
        """The store's path or URL."""
        name = str(override or self.store or f"{self._file.stem if self._file else 'sweep'}.zarr")
        if "://" in name:
            return name.rstrip("/")
        return str((Path() if override else self.folder) / Path(name).expanduser())

    def report_folder(self, location: str) -> Path:
        """Where a run writes its report."""
        if self.report:
            return self.folder / Path(self.report).expanduser()
        beside = self.folder if "://" in location else Path(location).parent
        return beside / f"{Path(location).name.removesuffix('.zarr')}-report"
