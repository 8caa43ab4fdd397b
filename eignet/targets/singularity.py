"""A target that is smooth but for one point."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import poch

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.series.base import Series
from eignet.series.zonal import ZonalSeries
from eignet.spaces.base import Space
from eignet.spaces.sphere import Sphere, polar_angle, tangent
from eignet.spectral.gegenbauer import root_multiplicities
from eignet.targets.base import BuiltIn, ClosedForm, Parity, Profile, Target, has_parity
from eignet.targets.periodic_matern import PeriodicMatern
from eignet.targets.spectra import ZONAL, extent, from_basis, point_mass
from eignet.targets.tail import lattice_tail


def singularity(space: Space, gamma: float, parity: Parity = "both") -> Target:
    """c·|x − p|^γ, of smoothness γ + q/p in L^p: γ only in the sup norm.

    On a sphere p is the pole, and for one parity the function is reflected to the other pole.
    Elsewhere it is Σ (1 + (λ/λ_1)²)^(−(γ+q)/2) φ_ℓ(x) φ_ℓ(p), which has the same singularity.
    """
    if isinstance(space, Sphere):
        if gamma % 2 == 0:
            raise InadmissibleError("|x − p|^γ is a polynomial for even γ: use another γ")
        return ClosedForm(
            space,
            partial(_on_sphere, space, gamma / 2, parity),
            gamma,
            ZONAL.max_bandwidth,
            parity,
            gain=space.dim,
            unscaled_bessel=partial(_bessel_on_sphere, space, gamma / 2, parity),
        )
    cutoff, max_bandwidth = extent(space)

    def make() -> tuple[Series, Profile]:
        frequencies, peak = point_mass(space, cutoff)
        sizes = (1 + (frequencies / frequencies[1]) ** 2) ** (-(gamma + space.dim) / 2)
        return from_basis(space, space.basis, peak * sizes)

    if space.finite:
        return BuiltIn(space, make, gamma, max_bandwidth, gain=space.dim, probed_evenly=False)
    whole = PeriodicMatern(space.dim, (gamma + space.dim) / 2)
    return ClosedForm(
        space,
        lambda: (make()[0], whole),
        gamma,
        max_bandwidth,
        gain=space.dim,
        probed_evenly=False,
        tail_law=lattice_tail(space.dim, gamma + space.dim / 2, cutoff),
        unscaled_bessel=whole.bessel,
    )


def _on_sphere(space: Sphere, s: float, parity: Parity) -> tuple[Series, Profile]:
    """For u = 1 − t, the mean of u^s is 2^s (q/2)_s / (q)_s, and degree j + 1 has
    (j − s)/(j + q + s) times the Ĝ of degree j. Both are divided by that mean here."""
    q, j = space.dim, np.arange(ZONAL.cutoff, dtype=np.float64)
    spectrum = np.append(1, np.cumprod((j - s) / (j + q + s))[:-1])
    series = ZonalSeries(space, spectrum * root_multiplicities(q, len(j)) * has_parity(j, parity))
    scale = poch(q, s) / (2**s * poch(q / 2, s))
    north, south = {"both": (1, 0), "even": (0.5, 0.5), "odd": (0.5, -0.5)}[parity]
    return series, _ChordPowers(q, ((scale, s),), north, south)


def _bessel_on_sphere(space: Sphere, s: float, parity: Parity, order: float) -> Function:
    """(I − Δ)^(order/2) of `_on_sphere`: a multiple of u^(s − order/2), and a smoother remainder.

    The series alone converges too slowly at the pole. The remainder's gains two orders.
    """
    series = _on_sphere(space, s, parity)[0]
    rest = series.coefficients * (1 + series.frequencies**2) ** (order / 2)
    q, lowered = space.dim, s - order / 2
    if lowered >= 1.5:  # The series lacks under (N/65536)³ of an error at the bandwidth N.
        powers = []
    elif abs(lowered - round(lowered)) < 5e-4 and lowered > -0.5:
        # A whole power is a polynomial. The singularity is u^n log u, a difference of two powers.
        powers = [lowered - 1e-3, lowered + 1e-3]
    else:
        powers = [lowered]
    singular = []
    for power in powers:
        # At high degrees, the Ĝ of the power s nears Γ(q + s)/Γ(−s) λ^(−q−2s).
        factor = poch(q + power, s - power) * poch(-s, s - power) / len(powers)
        its_series, profile = _on_sphere(space, power, parity)
        rest -= factor * its_series.coefficients
        singular.append((factor, profile.derivative(0)))
    remainder = series.having(rest)
    return lambda x: remainder(x) + sum(factor * function(x) for factor, function in singular)


@dataclass(frozen=True)
class _ChordPowers:
    """north·g(1 − t) + south·g(1 + t), where g(u) = Σ c u^s over the `terms` (c, s)."""

    q: int
    terms: tuple[tuple[float, float], ...]
    north: float
    south: float

    def derivative(self, order: int) -> Function:
        q = self.q
        if order >= 2:
            lowered = tuple((c * s * (2 * s + q - 2), s - 1) for c, s in self.terms)
            kept = tuple((-c * s * (s + q - 1), s) for c, s in self.terms)
            return _ChordPowers(q, lowered + kept, self.north, self.south).derivative(order - 2)
        terms = self.terms if order == 0 else tuple((c * s, s - 1) for c, s in self.terms)

        def profile(half_chord: Array) -> Array:
            u = np.maximum(2 * half_chord**2, 1e-100)
            return np.asarray(sum(c * u**s for c, s in terms))

        def at(x: Array) -> Array:
            half = polar_angle(x) / 2
            north, south = self.north * profile(np.sin(half)), self.south * profile(np.cos(half))
            if order == 0:
                return north + south
            return (south - north)[:, None] * tangent(np.broadcast_to(np.eye(q + 1)[0], x.shape), x)

        return at
