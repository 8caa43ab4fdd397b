"""Which parts of the numerics decide an experiment's results."""

from eignet import catalog
from sweeps.experiment import Grid
from sweeps.networks.settings import FITTED, NetworkSettings, is_code

_DATA = {"cloud": "point clouds", "matrix": "kernel matrices"}


def parts_used(settings: NetworkSettings, axes: Grid) -> set[str]:
    """Keys of `catalog.NUMERICS`, for results on these `axes`, which include p and a."""
    parts = {"sums and bases", settings.method, settings.family}
    is_built_in = settings.target in catalog.TARGETS
    if settings.space_kind in _DATA:
        targets = {"targets on data"} if is_built_in else set()
        return parts | {_DATA[settings.space_kind], "norms on data"} | targets
    fits_coefficients = (settings.method, settings.family) == ("greedy", "svd")
    if settings.method in FITTED and not fits_coefficients:
        parts.add("training points")
    if is_code(settings.activation):
        parts.add("own activations")
    if not is_built_in:
        return parts | {"norms of own targets"}
    norms = {"norms up to p = 2" if p <= 2 else "norms past p = 2" for p in axes["p"]}
    return parts | norms | _of_built_in_target(settings, axes)


def _of_built_in_target(settings: NetworkSettings, axes: Grid) -> set[str]:
    if settings.target != "singularity":
        return {settings.target}
    if settings.space_kind == "torus":
        return {"singularity on tori"}
    if any(a and settings.is_bessel(a) for a in axes["a"]):
        return {"singularity", "singularity under (I − Δ)^(a/2)"}
    return {"singularity"}
