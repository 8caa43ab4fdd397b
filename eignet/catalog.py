"""The kernels, activations and targets that a spec can name, and the versions of the numerics.

Importing this module loads no numerical library, so that specs are checked at once.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

METHOD_NUMERICS = {
    "monte-carlo": 1,
    "modewise": 1,
    "stratified": 1,
    "quadrature": 1,
    "least-squares": 1,
    "greedy": 1,
    "training points": 2,
    "L² errors of product rules": 2,
}

KERNEL_NUMERICS = {
    "relu": 1,
    "zonal": 1,
    "translation": 1,
    "svd": 1,
    "own activations": 2,
    "kernel matrices": 2,
}

NUMERICS = {
    "sums and bases": 1,
    **METHOD_NUMERICS,
    **KERNEL_NUMERICS,
    "relu under (I − Δ)^(a/2)": 2,
    "point clouds": 1,
    # Built-in targets, on spheres and tori unless they say otherwise.
    "rough": 2,
    "rough on tori": 2,
    "random-field": 2,
    "singularity": 1,
    "singularity on tori": 2,
    "singularity under (I − Δ)^(a/2)": 2,
    "smooth": 1,
    "targets on data": 1,
    # Measurements.
    "norms up to p = 2": 1,
    "split L² errors": 2,
    "norms past p = 2": 3,
    "norms of own targets": 3,
    "norms on data": 1,
}
"""The version of each part. Raise it when a change alters a result that the part decides: the
stored experiments that use it then go stale. Each family, domain and method names its parts.
One that is not listed is at version 1."""


class Item(NamedTuple):
    """Where something is defined, and the grid axes that it takes as keywords."""

    path: str
    axes: tuple[str, ...] = ()

    def load(self) -> Any:
        """Import it."""
        return resolve_name(self.path)


ZONAL_KERNELS = {
    "matern": Item("eignet.kernels.matern:Matern", ("beta",)),
}

ACTIVATIONS = {
    name: Item(f"eignet.kernels.activations:{name}")
    for name in ("tanh", "sigmoid", "gelu", "softplus", "gaussian")
}

PERIODIC_ACTIVATIONS = {
    name: Item(f"eignet.kernels.activations:{name.replace('-', '_')}")
    for name in ("relu-cos", "cos", "exp-cos", "triangle", "abs-cos")
}

TARGETS = {
    "rough": Item("eignet.targets.rough:rough", ("gamma",)),
    "random-field": Item("eignet.targets.rough:random_field", ("gamma",)),
    "singularity": Item("eignet.targets.singularity:singularity", ("gamma",)),
    "smooth": Item("eignet.targets.smooth:smooth"),
}
