"""What every kernel is: a formula for its neurons."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from eignet.arrays import Array, Function
from eignet.spaces.base import Space
from eignet.targets.base import Parity, Target

_BLOCK = 512  # So many points meet so many centres at a time, in a matrix of 2 MiB.


class Vectors(NamedTuple):
    """A target and any neurons as vectors, whose dot products are inner products in L²."""

    values: Array
    atoms: Function
    """Maps centres to one row each."""


class Kernel(ABC):
    """A kernel G(x, y), not necessarily symmetric. A subclass needs only `features`.

    That gives networks, their errors in any L^p, their export, and the fitted methods.

    A *centre* is a row that holds all that a neuron needs: y, and ℓ where G depends on it. By
    default it is a point of the space of x. For centres of another kind, also define
    `random_centers`, `nearby_centers` and `input_width`.
    """

    depends_on_mode = False
    """Whether G(ℓ; x, y) depends on ℓ, so that in (3.8) A is the operator's order, not 0."""

    @abstractmethod
    def features(self, x: Array) -> Function:
        """The function from centres (m, ·) to the matrix (m, n) of their neurons at x (n, ·).

        On a data-defined space a point is a row number, and `space.coordinates` gives its data.
        """

    @property
    def parity(self) -> Parity:
        """The degrees on a sphere that its neurons have, beyond the first few."""
        return "both"

    def check(self, target: Target) -> None:
        """Raise `InadmissibleError` if its networks are known not to converge to the target.

        By default nothing is known, and `features` is only tried at a few points.
        """
        rng = np.random.default_rng(0)
        centers = self.random_centers(target.space, 2, rng, spread=False)
        _check_features(self.features(target.space.sample(3, rng))(centers), (2, 3))

    def synthesis(self, centers: Array, weights: Array) -> Function:
        """x ↦ Σ_j weights[j] G(x, centers[j]). By default it is summed from `features`."""

        def network(x: Array) -> Array:
            values = np.zeros(len(x))
            for rows in _blocks(len(x)):
                neurons_at = self.features(x[rows])
                for part in _blocks(len(centers)):
                    neurons = neurons_at(centers[part])
                    _check_features(neurons, (len(centers[part]), len(x[rows])))
                    values[rows] += weights[part] @ neurons
            return values

        return network

    def input_width(self, centers: Array) -> int:
        """How many coordinates a point x has, in a network with these centres."""
        return int(centers.shape[1])

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        """What the export of this network holds beside its weights, by name."""
        return {"centers": centers}

    def random_centers(
        self, space: Space, count: int, rng: np.random.Generator, *, spread: bool
    ) -> Array:
        """Centres for x in `space` that ignore the target: quasi-uniform ones if `spread`."""
        return space.sample(count, rng, spread=spread)

    def nearby_centers(
        self, space: Space, centers: Array, radius: Array, rng: np.random.Generator
    ) -> Array:
        """Each centre moved at random by about its entry in the column `radius`."""
        return space.nearby(centers, radius, rng)


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


def _check_features(neurons: Array, shape: tuple[int, int]) -> None:
    if np.shape(neurons) != shape:
        raise ValueError(
            f"the kernel's features have the shape {np.shape(neurons)}; they must have one row "
            f"for each centre and one column for each point, here {shape}"
        )
    if np.iscomplexobj(neurons):
        raise ValueError("the kernel's features are complex; they must be real")
