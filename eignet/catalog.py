"""The names that a spec can use. One line here registers a kernel, a target or a method.

Importing this module loads no numerical library, so that specs are checked at once.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

NUMERICS = 1
"""Raised whenever a change alters any computed result, so that stored results go stale."""


class Item(NamedTuple):
    """Where something is defined, and the grid axes that it takes as keywords."""

    path: str
    axes: tuple[str, ...] = ()

    def load(self) -> Any:
        return resolve_name(self.path)


ZONAL_KERNELS = {
    "matern": Item("eignet.kernels.matern:Matern", ("beta",)),
    "relu": Item("eignet.kernels.relu:ReLU", ("r",)),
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

METHODS = {
    "monte-carlo": Item("eignet.methods.iid:MonteCarlo"),
    "modewise": Item("eignet.methods.iid:Modewise"),
    "stratified": Item("eignet.methods.stratified:Stratified"),
    "quadrature": Item("eignet.methods.quadrature:Quadrature"),
    "least-squares": Item("eignet.methods.least_squares:LeastSquares"),
    "greedy": Item("eignet.methods.greedy:Greedy"),
}
