"""Targets that are equally rough everywhere, with smoothness γ in every L^p."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eignet.arrays import Array
from eignet.spaces.base import Space
from eignet.spaces.sphere import Sphere
from eignet.spaces.torus import Torus
from eignet.spectral.fourier import ThinnedFourierBasis
from eignet.spectral.series import Series
from eignet.targets.base import BuiltIn, Parity, Profile, Target, has_parity
from eignet.targets.spectra import ZONAL, Extent, extent, from_basis, from_profile
from eignet.targets.tail import Tail, lattice_tail

Pattern = Callable[[int], Array]
"""So many numbers of mean square 1, always the same, to multiply the coefficients' sizes by."""


def _rudin_shapiro(count: int) -> Array:
    k = np.arange(count)
    return np.asarray(1.0 - 2 * (np.bitwise_count(k & (k >> 1)) & 1))


def _phases(count: int) -> Array:
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (count + 1) // 2)
    return np.asarray(np.sqrt(2) * np.exp(1j * angles).view(np.float64)[:count])


def _gaussians(count: int) -> Array:
    return np.random.default_rng(0).standard_normal(count)


def rough(space: Space, gamma: float, parity: Parity = "both") -> Target:
    """The default target, of L² norm 1.

    On a sphere it is c Σ_k ε_k m_k^(−γ−1/2) cos(m_k θ), over the positive m_k < 65536 of the
    given parity, with the Rudin–Shapiro signs ε_k, which keep the sup norm as small as the L²
    norm. On T^Q, |f̂(k)| ∝ |k|^(−γ−Q/2) with fixed random phases.
    """
    if isinstance(space, Sphere):
        return _zonal(space, gamma, parity, _rudin_shapiro)
    return _isotropic(space, gamma, "both", _rudin_shapiro if space.finite else _phases)


def random_field(space: Space, gamma: float, parity: Parity = "both") -> Target:
    """One fixed draw of a Gaussian field with the spectrum of `rough`.

    It is isotropic on S², tori and data-defined spaces, and zonal on other spheres. In the sup
    norm its smoothness is γ up to a factor √log N.
    """
    if not isinstance(space, Sphere):
        return _isotropic(space, gamma, "both", _gaussians)
    if space.dim == 2:
        return _isotropic(space, gamma, parity, _gaussians)
    return _zonal(space, gamma, parity, _gaussians)


def _zonal(space: Sphere, gamma: float, parity: Parity, pattern: Pattern) -> Target:
    def make() -> tuple[Series, Profile]:
        cosines = np.zeros(int(ZONAL.cutoff))
        m = 1 + np.flatnonzero(has_parity(np.arange(1.0, ZONAL.cutoff), parity))
        cosines[m] = pattern(len(m)) * (m / m[0]) ** (-gamma - 0.5)
        return from_profile(space, cosines)

    lowest = 2 if parity == "even" else 1
    tail = _of_parity(Tail(lowest ** (2 * gamma + 1) / 2, gamma, ZONAL.cutoff, step=1), parity)
    return BuiltIn(space, make, gamma, ZONAL.limit, parity, homogeneous=True, tail_law=tail)


def _isotropic(space: Space, gamma: float, parity: Parity, pattern: Pattern) -> Target:
    thinned = isinstance(space, Torus) and space.dim > 3
    cutoff, limit = Extent(1024, 256) if thinned else extent(space)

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
            sizes *= has_parity(np.floor(frequencies), parity)  # On S², ⌊λ_j⌋ = j.
        return from_basis(space, basis, np.append(0, sizes * pattern(len(sizes))))

    if space.finite:
        return BuiltIn(space, make, gamma, limit)
    if thinned:  # An octave holds the mean of λ^(−2γ) over it, for log λ uniform.
        tail = Tail(1 / np.log(2), gamma, cutoff, dim=space.dim)
    elif isinstance(space, Sphere):  # Degree j has 2j + 1 harmonics, of frequency near j + 1/2.
        tail = Tail(2 * 2 ** (gamma + 1), gamma, cutoff + 0.5, step=1, dim=2)
    else:
        tail = lattice_tail(space.dim, gamma, cutoff)
    tail = _of_parity(tail, parity)
    return BuiltIn(space, make, gamma, limit, parity, homogeneous=not thinned, tail_law=tail)


def _of_parity(tail: Tail, parity: Parity) -> Tail:
    """The even or the odd degrees of a tail that starts at an even degree."""
    if parity == "both":
        return tail
    start = tail.start + 1 if parity == "odd" else tail.start
    return replace(tail, density=tail.density / 2, start=start, step=2)
