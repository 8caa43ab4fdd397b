"""How far the built-in targets' series run on each space, and their two ways of being made."""

from typing import NamedTuple

import numpy as np

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.series.base import BasisSeries
from eignet.series.cosines import CosineSeries
from eignet.series.zonal import ZonalSeries
from eignet.spaces.base import Space
from eignet.spaces.sphere import Sphere
from eignet.spaces.torus import Torus
from eignet.spectral.basis import Basis
from eignet.spectral.gegenbauer import from_cosines


class Extent(NamedTuple):
    """A series stops at `cutoff`; bandwidths past `max_bandwidth` would notice."""

    cutoff: float
    max_bandwidth: float


ZONAL = Extent(65536, 8192)
RIDGES = Extent(2048, 512)
_TORI = {1: ZONAL, 2: Extent(1024, 256), 3: Extent(128, 32)}


def extent(space: Space) -> Extent:
    """The extent of a built-in target's series in the space's explicit basis."""
    if isinstance(space, Torus):
        if space.dim not in _TORI:
            raise InadmissibleError("past T^3, the built-in targets are rough and random-field")
        return _TORI[space.dim]
    if space == Sphere(1):
        return ZONAL
    if not (isinstance(space, Sphere) or space.finite):
        raise InadmissibleError(f"there is no built-in target on {space}: give your own")
    return Extent(space.basis.band, space.basis.band / (2 if space.finite else 4))


def from_profile(space: Sphere, cosines: Array) -> tuple[ZonalSeries, CosineSeries]:
    """The series and the values of Σ_m cosines[m] cos(mθ) on a sphere."""
    return ZonalSeries(space, from_cosines(space.dim, cosines)), CosineSeries(space.dim, cosines)


def from_basis(space: Space, basis: Basis, coefficients: Array) -> tuple[BasisSeries, BasisSeries]:
    """The series with these coefficients, which also serves for the values."""
    series = BasisSeries(space, basis, coefficients)
    return series, series


def point_mass(space: Space, cutoff: float) -> tuple[Array, Array]:
    """Frequencies, and the coefficients of a point mass: at the origin, or at a data point."""
    basis = space.basis
    count = basis.count(cutoff)
    point = basis.rule().points[:1] if space.finite else np.zeros((1, space.dim))
    return basis.frequencies(count), basis.matrix(point, count)[0]
