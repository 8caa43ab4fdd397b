"""Targets that are equally rough everywhere, with smoothness γ in every L^p."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eignet.arrays import Array, Indices
from eignet.series.base import Series
from eignet.series.ridges import RidgeCosines, RidgeSeries
from eignet.spaces.base import Space
from eignet.spaces.sphere import Sphere
from eignet.spaces.torus import Torus
from eignet.spectral.cosines import cos_and_sin
from eignet.spectral.fourier import ThinnedFourierBasis
from eignet.spectral.gegenbauer import from_cosines
from eignet.targets.base import BuiltIn, Parity, Profile, Target, has_parity
from eignet.targets.spectra import RIDGES, ZONAL, Extent, extent, from_basis, from_profile
from eignet.targets.tail import Tail, lattice_tail

Pattern = Callable[[int], Array]
"""So many numbers of mean square 1, always the same, to multiply the coefficients' sizes by."""


def _rudin_shapiro(count: int) -> Array:
    k = np.arange(count)
    return np.asarray(1.0 - 2 * (np.bitwise_count(k & (k >> 1)) & 1))


def _phases(count: int) -> Array:
    rng, pairs = np.random.default_rng(0), np.empty(((count + 1) // 2, 2))
    for block in np.array_split(pairs, 1 + count // 2**16):  # Spares temporaries of millions.
        block[:, 0], block[:, 1] = cos_and_sin(rng.uniform(0, 2 * np.pi, len(block)))
        block *= np.sqrt(2)
    return pairs.ravel()[:count]


def _gaussians(count: int) -> Array:
    return np.random.default_rng(0).standard_normal(count)


def rough(space: Space, gamma: float, parity: Parity = "both") -> Target:
    """The default target, of L² norm 1.

    On a sphere it is c Σ_k ε_k m_k^(−γ−1/2) cos(m_k θ), over the positive m_k of the
    given parity, with the Rudin–Shapiro signs ε_k, which keep the sup norm as small as the L²
    norm. On T^Q, |f̂(k)| ∝ |k|^(−γ−Q/2) with fixed random phases. Its values are those of a
    long partial sum, and measured errors add the rest.
    """
    if isinstance(space, Sphere):
        return _zonal(space, gamma, parity, _rudin_shapiro)
    return _isotropic(space, gamma, "both", _rudin_shapiro if space.finite else _phases)


def random_field(space: Space, gamma: float, parity: Parity = "both") -> Target:
    """One fixed draw of a Gaussian field with the spectrum of `rough`.

    It is isotropic on S¹, S², tori and data-defined spaces. On higher spheres it is Σ_i g_i(x[i]),
    with an independent zonal field g_i for each coordinate. In the sup norm its smoothness is γ up
    to a factor √log N.
    """
    if not isinstance(space, Sphere):
        return _isotropic(space, gamma, "both", _gaussians)
    if space.dim <= 2:
        return _isotropic(space, gamma, parity, _gaussians)
    return _ridges(space, gamma, parity, _gaussians)


def _cosine_sizes(gamma: float, parity: Parity, cutoff: float) -> tuple[Indices, Array]:
    """The positive m of this parity under `cutoff`, and m^(−γ−1/2) relative to the first."""
    m = 1 + np.flatnonzero(has_parity(np.arange(1.0, cutoff), parity))
    return m, (m / m[0]) ** (-gamma - 0.5)


def _cosine_tail(gamma: float, parity: Parity, cutoff: float, ridges: int, dim: int) -> Tail:
    """The tail of `ridges` series with the `_cosine_sizes`."""
    # A cosine of high frequency has the mean square 1/2.
    first = 2 if parity == "even" else 1
    return _of_parity(Tail(ridges / 2, gamma, cutoff, step=1, dim=dim, unit=first), parity)


def _zonal(space: Sphere, gamma: float, parity: Parity, pattern: Pattern) -> Target:
    cutoff, max_bandwidth = ZONAL

    def make() -> tuple[Series, Profile]:
        cosines = np.zeros(int(cutoff))
        m, sizes = _cosine_sizes(gamma, parity, cutoff)
        cosines[m] = pattern(len(m)) * sizes
        return from_profile(space, cosines)

    tail = _cosine_tail(gamma, parity, cutoff, ridges=1, dim=1)
    return BuiltIn(space, make, gamma, max_bandwidth, parity, homogeneous=True, tail_law=tail)


def _ridges(space: Sphere, gamma: float, parity: Parity, pattern: Pattern) -> Target:
    (cutoff, max_bandwidth), q = RIDGES, space.dim

    def make() -> tuple[Series, Profile]:
        cosines = np.zeros((q + 1, int(cutoff)))
        m, sizes = _cosine_sizes(gamma, parity, cutoff)
        cosines[:, m] = pattern((q + 1) * len(m)).reshape(q + 1, -1) * sizes
        ridges = np.array([from_cosines(q, row) for row in cosines])
        # Each ridge loses its mean, which in high dimensions would be nearly all of the norm.
        cosines[:, 0] -= ridges[:, 0]
        ridges[:, 0] = 0
        return RidgeSeries.from_ridges(space, ridges), RidgeCosines(q, cosines)

    tail = _cosine_tail(gamma, parity, cutoff, ridges=q + 1, dim=q)
    poles = np.vstack([np.eye(q + 1), -np.eye(q + 1)])
    return BuiltIn(
        space, make, gamma, max_bandwidth, parity, homogeneous=True, tail_law=tail, poles=poles
    )


def _isotropic(space: Space, gamma: float, parity: Parity, pattern: Pattern) -> Target:
    thinned = isinstance(space, Torus) and space.dim > 3
    cutoff, max_bandwidth = Extent(1024, 256) if thinned else extent(space)

    def make() -> tuple[Series, Profile]:
        basis = ThinnedFourierBasis(space.dim) if thinned else space.basis
        frequencies = basis.frequencies(basis.count(cutoff))[1:]
        relative = frequencies / frequencies[0]
        if thinned:  # The modes that are kept share their whole octave's energy.
            octaves = np.log2(relative).astype(int)
            sizes = relative**-gamma / np.sqrt(np.bincount(octaves)[octaves])
        else:
            sizes = relative ** (-gamma - space.dim / 2)
        if parity != "both":
            sizes *= has_parity(np.floor(frequencies), parity)  # On S¹ and S², ⌊λ_j⌋ = j.
        sizes *= pattern(len(sizes))
        return from_basis(space, basis, np.append(0, sizes))

    if space.finite:
        return BuiltIn(space, make, gamma, max_bandwidth)
    if thinned:  # An octave holds the mean of λ^(−2γ) over it, for log λ uniform.
        tail = Tail(1 / np.log(2), gamma, cutoff, dim=space.dim)
    elif space == Sphere(2):  # Degree j has 2j + 1 harmonics, of frequency near j + 1/2.
        first = np.sqrt(2)
        tail = Tail(2 * first, gamma, cutoff + 0.5, step=1, dim=2, unit=first)
    else:
        tail = lattice_tail(space.dim, gamma, cutoff)
    tail = _of_parity(tail, parity)
    return BuiltIn(
        space, make, gamma, max_bandwidth, parity, homogeneous=not thinned, tail_law=tail
    )


def _of_parity(tail: Tail, parity: Parity) -> Tail:
    """The even or the odd degrees of a tail that starts at an even degree."""
    if parity == "both":
        return tail
    start = tail.start + 1 if parity == "odd" else tail.start
    return replace(tail, density=tail.density / 2, start=start, step=2)
