"""Zonal kernels G(x·y) on spheres."""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Function, Indices
from eignet.errors import InadmissibleError
from eignet.kernels.differentiable import Regularity
from eignet.kernels.spherical import SphericalKernel
from eignet.kernels.visibility import check_visible
from eignet.series.base import Series
from eignet.spaces.sphere import Sphere, tangent
from eignet.spectral import gegenbauer
from eignet.spectral.filter import low_pass
from eignet.spectral.measures import SignedMeasure
from eignet.summation import ZonalSum, ZonalTable
from eignet.summation.threads import map_all, slices
from eignet.targets.base import Target

Summer = Callable[[Array, Array], Function]
"""From centres and weights, (M,) or (M, k), to x ↦ Σ_j weights[j] g(x·centers[j])."""

_PART_FLOATS = 2**18
_SPIKES = 256
# Sorting takes 16 bytes a weight. More weights than this are sorted in parts of an eighth as many.
_SORTED_AT_ONCE = 2**23


def _parts(rows: Array) -> list[slice]:
    return slices(len(rows), -(-rows.size // _PART_FLOATS))


def on_sphere(points: Array) -> Array:
    """The same points, or a `ValueError` if they are not unit vectors."""

    def strays(part: slice) -> bool:
        squares = np.einsum("ij,ij->i", points[part], points[part])
        return bool(
            squares.min(initial=1) < (1 - 1e-6) ** 2 or squares.max(initial=1) > (1 + 1e-6) ** 2
        )

    if any(map_all(strays, _parts(points))):
        raise ValueError("this kernel needs its points and centres to be unit vectors")
    return points


def _largest(weights: Array) -> Indices:
    """The places of the weights that are largest in size, in rising order."""
    if len(weights) <= _SORTED_AT_ONCE:
        return np.argsort(np.abs(weights))[-_SPIKES:].copy()
    parts = slices(len(weights), -(-8 * len(weights) // _SORTED_AT_ONCE))
    places = np.concatenate([part.start + _largest(weights[part]) for part in parts])
    return places[_largest(weights[places])]


def tabulated(table: ZonalTable) -> Summer:
    """Sums of the tabulated function, for points and centres that must be unit vectors."""

    def prepare(centers: Array, weights: Array) -> Function:
        total = ZonalSum(table, on_sphere(centers), weights)
        return lambda x: total(on_sphere(x))

    return prepare


def series_table(q: int, amplitudes: Array, resolution: int = 64) -> ZonalTable:
    """A table of Σ_j amplitudes[j] P_j(t) on S^q, as a function of 1 − t."""
    return ZonalTable(lambda u: gegenbauer.gegenbauer_sum(q, amplitudes, u), resolution)


class ZonalKernel(SphericalKernel):
    """G(t) = Σ_j Ĝ(j) d_j P_j(t). A subclass gives `coefficients` and `type`, and is hashable.

    What is evaluated is σ_J G with J = `cutoff`, so (2.31) is exact for bandwidths up to J/2.
    """

    cutoff = 20_000

    @abstractmethod
    def coefficients(self, q: int, degrees: ArrayLike) -> Array:
        """Ĝ(j): the mean of G(x·y) P_j(x·y) over y in S^q."""

    @property
    def theorem(self) -> str:
        return "3.4"

    def regularity(self, q: int) -> Regularity:
        return Regularity(self.type(q) - q, q)

    def max_bandwidth(self, q: int) -> float:
        return self.cutoff / 2

    def check(self, target: Target) -> None:
        if not isinstance(target.space, Sphere):
            raise InadmissibleError(f"a zonal kernel needs a sphere, not {target.space}")
        q = target.space.dim
        if self.regularity(q).order <= 0:
            raise InadmissibleError("the kernel is not continuous: it needs β > q")
        check_visible(self.seen(q), target)

    def seen(self, q: int) -> Array:
        """Whether Ĝ(j) ≠ 0, for as many degrees as can be told."""
        return np.asarray(self.coefficients(q, np.arange(64)) != 0)

    def amplitudes(self, q: int) -> Array:
        """Ĝ(j) d_j H(λ_j/J): the factors of the P_j in σ_J G."""
        degrees = np.arange(self.cutoff)
        roots = gegenbauer.root_multiplicities(q, self.cutoff)
        kept = low_pass(gegenbauer.degree_frequencies(q, degrees) / self.cutoff)
        return np.trim_zeros(self.coefficients(q, degrees) * roots * roots * kept, "b")

    def summer(self, q: int, order: int) -> Summer:
        """Sums of Δ^k G if the order is 2k, and of its derivative in t if it is 2k + 1."""
        return tabulated(_table(self, q, order, 0))

    def bessel_summer(self, q: int, order: float) -> Summer:
        """Sums of (I − Δ)^(order/2) G."""
        return tabulated(_table(self, q, 0, order))

    def profile(self, q: int, t: Array) -> Array:
        """G(t)."""
        return _table(self, q, 0, 0)(1 - t)

    def synthesis(self, centers: Array, weights: Array) -> Function:
        return self.summer(centers.shape[1] - 1, 0)(centers, weights)

    def derivative(self, centers: Array, weights: Array, order: int) -> Function:
        summer = self.summer(centers.shape[1] - 1, order)
        if order % 2 == 0:
            return summer(centers, weights)
        scaled = np.empty(centers.shape)
        map_all(
            lambda part: np.einsum("i,ij->ij", weights[part], centers[part], out=scaled[part]),
            _parts(centers),
        )
        pull = summer(centers, scaled)
        return lambda x: tangent(pull(x), x)

    def bessel(self, centers: Array, weights: Array, order: float) -> Function:
        return self.bessel_summer(centers.shape[1] - 1, order)(centers, weights)

    def features(self, x: Array) -> Function:
        return lambda centers: self.profile(x.shape[1] - 1, centers @ x.T)

    def spikes(self, centers: Array, weights: Array) -> Array | None:
        return centers[_largest(weights)]

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        chords = np.union1d(np.geomspace(1e-7, 0.1, 4096), np.linspace(0, 2, 1 << 16))
        q = centers.shape[1] - 1
        return {
            "centers": centers,
            "kernel_chords": chords,
            "kernel_values": self.profile(q, 1 - chords**2 / 2),
            "kernel_amplitudes": self.amplitudes(q),
        }

    def density(self, polynomial: Series) -> Series:
        q = polynomial.space.dim
        spectrum = self.coefficients(q, gegenbauer.frequency_degrees(q, polynomial.frequencies))
        return polynomial.times(np.divide(1, spectrum, where=spectrum != 0, out=0 * spectrum))

    def mean_square(self, q: int, measure: SignedMeasure) -> float:
        return _square_norm(self, q)


@lru_cache(maxsize=64)
def _square_norm(kernel: ZonalKernel, q: int) -> float:
    amplitudes = kernel.amplitudes(q)
    return float(((amplitudes / gegenbauer.root_multiplicities(q, len(amplitudes))) ** 2).sum())


@lru_cache(maxsize=64)
def _table(kernel: ZonalKernel, q: int, order: int, bessel: float) -> ZonalTable:
    amplitudes = kernel.amplitudes(q)
    squares = gegenbauer.degree_frequencies(q, np.arange(len(amplitudes))) ** 2
    amplitudes = amplitudes * (-squares) ** (order // 2) * (1 + squares) ** (bessel / 2)
    if order % 2:
        return series_table(q + 2, gegenbauer.differentiate(q, amplitudes))
    return series_table(q, amplitudes)
