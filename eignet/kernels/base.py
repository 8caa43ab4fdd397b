"""The interface of kernels."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.series.base import Series
from eignet.spaces.base import Space
from eignet.spectral.measures import Measure
from eignet.targets.base import Parity, Target

_MOMENT_SAMPLES = 1 << 14


class Regularity(NamedTuple):
    """G(·, y) is like distance^order near a set of this codimension, and smooth elsewhere.

    So derivatives of order a are in L^p for a < order + codimension/p.
    """

    order: float
    codimension: float


class Vectors(NamedTuple):
    """A target and any neurons as vectors, whose dot products are inner products in L²."""

    values: Array
    atoms: Function
    """Maps centres to one row each."""


class Kernel(ABC):
    """An asymmetric eignet kernel G(x, y) (Definition 2.5).

    A *centre* is a row that holds all that a neuron needs: y, and ℓ where G depends on it.
    The argument `q` is always the dimension of the space of x.
    """

    depends_on_mode = False
    """Whether G(ℓ; x, y) depends on ℓ, so that in (3.8) A is the operator's order, not 0."""

    @property
    def theorem(self) -> str:
        """The form of Theorem 3.2 that covers its i.i.d. networks."""
        return "3.2"

    @property
    def parity(self) -> Parity:
        """The degrees that it sees, beyond the first few."""
        return "both"

    @property
    def power(self) -> float | None:
        """The r of a kernel that is G_r(x·y)."""
        return None

    @property
    def rank(self) -> float:
        """The dimension of the span of its neurons."""
        return np.inf

    @abstractmethod
    def type(self, q: int) -> float:
        """The exponent β of (2.32)."""

    @abstractmethod
    def regularity(self, q: int) -> Regularity: ...

    def max_bandwidth(self, q: int) -> float:
        """Past this the kernel's spectrum is cut off, or lost to rounding."""
        return np.inf

    @abstractmethod
    def check(self, target: Target) -> None:
        """Raise `InadmissibleError` unless its networks can converge to the target."""

    def check_order(self, order: float, *, bessel: bool) -> None:  # noqa: B027
        """Raise `InadmissibleError` for an operator that exists, but that cannot be computed."""

    def doubt(self, target: Target) -> str:
        """Why its `type` may not describe what it does to this target, if so."""
        return ""

    def spectral_target(self, target: Target) -> Target:
        """The function whose expansion the constructions work on."""
        return target

    @abstractmethod
    def synthesis(self, centers: Array, weights: Array) -> Function:
        """x ↦ Σ_j weights[j] G(x, centers[j])."""

    @abstractmethod
    def derivative(self, centers: Array, weights: Array, order: int) -> Function:
        """See `Network.derivative`."""

    @abstractmethod
    def bessel(self, centers: Array, weights: Array, order: float) -> Function:
        """See `Network.bessel`."""

    @abstractmethod
    def features(self, x: Array) -> Function:
        """Maps centres (m, ·) to the matrix (m, n) of their neurons at the points x."""

    def exact_vectors(self, target: Target) -> Vectors | None:
        """Coefficients in an orthonormal basis, if the neurons span only a few dimensions."""
        return None

    def input_width(self, centers: Array) -> int:
        """How many coordinates a point x has."""
        return int(centers.shape[1])

    def peaks(self, centers: Array, weights: Array) -> Array | None:
        """Points x at which the network has sharp spikes."""
        return None

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        """See `Network.arrays`."""
        return {"centers": centers}

    def density(self, polynomial: Series) -> Series:
        """D_G P of (2.34), with which P = ∫ G(·, y) D_G P(y) dy."""
        raise InadmissibleError("this kernel depends on the mode, so P has no single density")

    def summed_measure(self, polynomial: Series, *, fine: bool) -> Measure:
        """The measure with the density D_G P."""
        return self.density(polynomial).measure(fine=fine)

    def mode_measure(self, polynomial: Series) -> Measure:
        """The measure ν_G(P) of (2.37)."""
        return self.density(polynomial).explicit().mode_measure()

    def adopt(self, points: Array, weights: Array) -> tuple[Array, Array]:
        """The centres and weights of the network that discretises such a measure."""
        return points, weights

    @abstractmethod
    def mean_square(self, q: int, measure: Measure) -> float:
        """The mean of ‖G(·, y)‖₂² for y from |measure|."""

    def random_centers(
        self, space: Space, count: int, rng: np.random.Generator, *, spread: bool
    ) -> Array:
        """Centres that owe nothing to a target, for x in `space`."""
        return space.sample(count, rng, spread=spread)

    def nearby_centers(
        self, space: Space, centers: Array, radius: Array, rng: np.random.Generator
    ) -> Array:
        return space.nearby(centers, radius, rng)


def typical_centers(measure: Measure) -> Array:
    """A fixed sample from |measure|, which gives the mean of ‖G(·, y)‖₂² to under 1%."""
    return measure.draw(_MOMENT_SAMPLES, np.random.default_rng(0))[0]
