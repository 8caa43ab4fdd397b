"""The keys of an experiment on kernel networks."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from eignet import catalog

if TYPE_CHECKING:
    from sweeps.networks.experiment import NetworkExperiment

DATA_SUFFIXES = (".npy", ".csv", ".tsv", ".txt", ".xlsx")
FITTED = ("least-squares", "greedy")

Count = Annotated[int, Field(ge=1, strict=True)]
Rotations = Annotated[Count, Field(le=1024)] | tuple[tuple[tuple[float, ...], ...], ...]


def is_code(value: str | None) -> bool:
    """Whether a key names a user's function, as "file.py:name"."""
    return value is not None and ".py:" in value


def is_data(value: str) -> bool:
    return value.lower().endswith(DATA_SUFFIXES)


def _named(value: str, known: Iterable[str], *, own: bool = True) -> str:
    names = list(known)
    if value in names or (own and is_code(value)):
        return value
    near = difflib.get_close_matches(value.lower(), names, n=1)
    fix = f"choose from {', '.join(names)}" + (', or give "file.py:name"' if own else "")
    raise ValueError(f"{value!r} is unknown; " + (f"did you mean {near[0]}?" if near else fix))


class _Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, ser_json_inf_nan="strings"
    )


class Domain(_Table):
    """A domain other than a sphere or a torus: give one of box, cloud and matrix."""

    box: tuple[float, float] | None = None
    """[low, high], for the box [low, high]^q."""
    cloud: str | None = None
    """A file with one point a row."""
    matrix: str | None = None
    """A file with the kernel's values G(x_i, y_k)."""
    points: str | None = None
    """For a matrix: a file with the coordinates of each x_i, for an own target."""
    dimension: Count | None = None
    """Of a cloud (by default estimated), or of a matrix's rows (by default 1)."""
    eigenpairs: Annotated[int, Field(ge=8, le=2048, strict=True)] = 256
    """For a cloud: how many to compute."""

    @field_validator("box", mode="before")
    @classmethod
    def _is_one_interval(cls, value: object) -> object:
        if isinstance(value, list) and any(isinstance(end, list) for end in value):
            raise ValueError("a box is [low, high], the same on every axis; rescale in your target")
        return value

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        keys = {"box": (), "cloud": ("dimension", "eigenpairs"), "matrix": ("dimension", "points")}
        kinds = [kind for kind in keys if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError("give exactly one of box, cloud and matrix")
        given = set(self.model_dump(exclude_defaults=True))
        if extra := sorted(given - {kinds[0], *keys[kinds[0]]}):
            raise ValueError(f"{extra[0]} does not go with {kinds[0]}; remove it")
        if self.box and not float("-inf") < self.box[0] < self.box[1] < float("inf"):
            raise ValueError("box must be [low, high], with low < high")
        return self


class NetworkSettings(_Table):
    """What to approximate, by which networks, built how."""

    family: Literal["relu", "zonal", "translation", "svd"]
    method: str = Field("monte-carlo", examples=list(catalog.METHODS))
    """How networks are built."""
    target: str = Field("rough", examples=[*catalog.TARGETS, "file.py:name"])
    """A built-in target, "file.py:name", or for a data-defined domain a file of values."""
    smoothness: Annotated[float, Field(gt=0)] | Literal["gamma"] | None = None
    """An own target's γ, or "gamma" if its keyword of that name is it. By default estimated."""
    parity: Literal["even", "odd", "both"] | None = None
    """The degrees of a built-in target on a sphere. By default those that the kernel sees."""
    domain: Domain | Literal["sphere", "torus"] | None = None
    """By default a torus for translation, and otherwise a sphere."""
    kernel: str | None = None
    """For zonal: "matern" (the default), or a ZonalKernel class as "file.py:name"."""
    activation: str | None = None
    """For zonal and translation: a name, or a function of t as "file.py:name"."""
    rotations: Rotations | None = None
    """For twisted networks: so many random rotations, or a list of matrices."""
    group: Rotations | None = None
    """For the rotation-averaged kernel: the order of a cyclic group, or a group's matrices."""
    center_space: Literal["S1", "S2", "T1", "T2", "T3"] | None = None
    """For svd: the space Y. By default a torus if X is a sphere, and the other way round."""
    terms: Annotated[int, Field(ge=16, le=1 << 21, strict=True)] | None = None
    """For svd: where the kernel's series stops."""
    operator: Literal["derivative", "bessel"] = "derivative"
    """What a whole order a means: ∇, Δ, ∇Δ, …, or (I − Δ)^(a/2), as any other a does."""
    multiply_by: str | None = None
    """A function of x, as "file.py:name", that multiplies every residual."""
    dyadic: Annotated[bool, Field(strict=True)] = False
    """For monte-carlo and modewise: only the paper's bandwidths 2^n."""
    centers: Literal["random", "quasi-uniform"] = "random"
    """For least-squares."""
    dictionary: str | None = None
    """For greedy: a file with one centre a row, for the textbook algorithm."""

    @field_validator("method")
    @classmethod
    def _known_method(cls, value: str) -> str:
        return _named(value, catalog.METHODS, own=False)

    @field_validator("target")
    @classmethod
    def _known_target(cls, value: str) -> str:
        return value if is_data(value) else _named(value, catalog.TARGETS)

    @field_validator("domain", mode="before")
    @classmethod
    def _known_domain(cls, value: object) -> object:
        if isinstance(value, str) and value not in ("sphere", "torus"):
            raise ValueError(
                f'must be "sphere", "torus" or a table such as {{ box = [0, 1] }}, not {value!r}'
            )
        return value

    @field_validator("kernel")
    @classmethod
    def _known_kernel(cls, value: str | None) -> str | None:
        return value and _named(value, set(catalog.ZONAL_KERNELS) - {"relu"})

    @field_validator("multiply_by")
    @classmethod
    def _is_function(cls, value: str | None) -> str | None:
        if value is not None and not is_code(value):
            raise ValueError('must be a function, as "file.py:name"')
        return value

    @field_validator("activation")
    @classmethod
    def _known_activation(cls, value: str | None, info: ValidationInfo) -> str | None:
        if info.data.get("family") == "translation":
            return value and _named(value, catalog.PERIODIC_ACTIVATIONS)
        return value and _named(value, catalog.ACTIVATIONS)

    @property
    def space_kind(self) -> str:
        """sphere, torus, box, cloud or matrix."""
        if isinstance(self.domain, Domain):
            return "box" if self.domain.box else "cloud" if self.domain.cloud else "matrix"
        return self.domain or ("torus" if self.family == "translation" else "sphere")

    def is_bessel(self, a: float) -> bool:
        """Whether the order a means (I − Δ)^(a/2), and not one of ∇, Δ, ∇Δ, …"""
        return self.operator == "bessel" or a < 0 or a % 1 != 0

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        family, method, kind = self.family, self.method, self.space_kind
        own, zonal = self.target not in catalog.TARGETS, family in ("relu", "zonal")
        needs = {
            "smoothness": (own, "an own target"),
            "parity": (not own and kind == "sphere", "a built-in target on a sphere"),
            "kernel": (family == "zonal" and not self.activation, "zonal, without an activation"),
            "activation": (family in ("zonal", "translation"), "zonal and translation"),
            "rotations": (zonal and kind == "sphere", "relu and zonal on a sphere"),
            "group": (
                zonal and kind == "sphere" and not self.rotations,
                "relu and zonal on a sphere, without rotations",
            ),
            "center_space": (
                family == "svd" and kind in ("sphere", "torus"),
                "svd on a sphere or a torus",
            ),
            "terms": (family == "svd" and kind != "matrix", "svd, without a matrix"),
            "dyadic": (method in ("monte-carlo", "modewise"), "monte-carlo and modewise"),
            "centers": (method == "least-squares", "least-squares"),
            "dictionary": (
                method == "greedy" and zonal and not self.rotations,
                "greedy, with relu or zonal",
            ),
        }
        for key, (applies, where) in needs.items():
            if not applies and getattr(self, key) != NetworkSettings.model_fields[key].default:
                raise ValueError(f"{key} applies only to {where}; remove it")
        families = {"sphere": "relu zonal svd", "torus": "translation svd", "box": "relu"}
        if family not in (suited := families.get(kind, "svd").split()):
            raise ValueError(f"domain: a {kind} needs the family {' or '.join(suited)}")
        if kind == "box" and not own:
            raise ValueError('target: a box has no built-in target; give "file.py:name"')
        if is_data(self.target) and kind not in ("cloud", "matrix"):
            raise ValueError("target: a file of values needs a cloud or a matrix as the domain")
        if (method == "stratified" and family != "relu") or (method == "quadrature" and not zonal):
            raise ValueError(f"method: {method} does not suit {family}; use monte-carlo")
        return self

    def experiment(self) -> NetworkExperiment:
        """The experiment that these keys describe."""
        from sweeps.networks.experiment import NetworkExperiment

        keys = {key: getattr(self, key) for key in NetworkSettings.model_fields}
        return NetworkExperiment(NetworkSettings(**keys))
