"""Which parts of the numerics decide an experiment's results."""

from eignet import catalog
from sweeps.experiment import Grid
from sweeps.networks.settings import NetworkSettings

_DATA = {"cloud": "point clouds", "matrix": "kernel matrices"}


def parts_used(settings: NetworkSettings, axes: Grid) -> set[str]:
    """Keys of `catalog.NUMERICS`, for results on these `axes`, which include p and a."""
    parts = {"sums and bases", settings.method, settings.family}
    is_built_in = settings.target in catalog.TARGETS
    if settings.space_kind in _DATA:
        targets = {"targets on data"} if is_built_in else set()
        return parts | {_DATA[settings.space_kind], "norms on data"} | targets
    if not is_built_in:
        return parts | {"norms of own targets"}
    parts |= {"norms up to p = 2" if p <= 2 else "norms past p = 2" for p in axes["p"]}
    if settings.target != "singularity":
        return parts | {settings.target}
    if settings.space_kind == "torus":
        return parts | {"singularity on tori"}
    if any(a and settings.is_bessel(a) for a in axes["a"]):
        parts.add("singularity under (I − Δ)^(a/2)")
    return parts | {"singularity"}
