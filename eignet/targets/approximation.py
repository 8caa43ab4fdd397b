"""The localized kernels and operators of Sections 2.2 and 2.3, on any space."""

import numpy as np

from eignet.arrays import Array, Function
from eignet.probing.norms import norm
from eignet.series.base import Series
from eignet.spaces.base import Space
from eignet.spaces.sphere import Sphere
from eignet.spectral import gegenbauer
from eignet.spectral.decay import decay_rate, noise_floor, power_law, settled_rate
from eignet.spectral.filter import low_pass
from eignet.targets.base import Target
from eignet.targets.closeup import smooth_up_close


def localized_kernel(space: Space, bandwidth: float, x: Array, y: Array) -> Array:
    """Φ_N(x_i, y_k) of (2.13), as a matrix."""
    if isinstance(space, Sphere):
        q, count = space.dim, int(bandwidth) + 1
        kept = low_pass(gegenbauer.degree_frequencies(q, np.arange(count)) / bandwidth)
        amplitudes = kept * gegenbauer.root_multiplicities(q, count) ** 2
        return gegenbauer.gegenbauer_sum(q, amplitudes, np.clip(1 - x @ y.T, 0, 2))
    basis = space.basis
    count = basis.count(bandwidth)
    kept = low_pass(basis.frequencies(count) / bandwidth)
    return (basis.matrix(x, count) * kept) @ basis.matrix(y, count).T


def sigma(target: Target, bandwidth: float) -> Series:
    """σ_N f of (2.14)."""
    return target.series.filtered(bandwidth)


def tau(target: Target, level: float) -> Series:
    """τ_j f = σ_(2^j) f − σ_(2^(j−1)) f of (2.21), and σ_1 f for j = 0."""
    whole = sigma(target, 2.0**level)
    if level == 0:
        return whole
    coarser = sigma(target, 2.0 ** (level - 1)).coefficients
    missing = len(whole.coefficients) - len(coarser)
    return whole.having(whole.coefficients - np.pad(coarser, (0, missing)))


def degree_of_approximation(target: Target, bandwidth: float, p: float = 2) -> float:
    """E_(p;N)(f) of (2.12): exact for p = 2, and else the upper bound ‖f − σ_N f‖_p of (2.18)."""
    if p == 2:
        return float(np.sqrt(target.energy_from(bandwidth)))
    near: Function = sigma(target, bandwidth)
    return norm(target.space, lambda x: target(x) - near(x), p, bandwidth=bandwidth).value


def estimate_smoothness(target: Target, p: float = 2) -> float:
    """The γ > 0 with ‖τ_j f‖_p ~ 2^(−jγ) (Theorem 2.2b), if the last octaves resolved follow it.

    Infinite if the norms fall ever faster, to rounding error or past the order 12. NaN if they
    have not settled on a power law, if the spectrum is too short to tell, or if the law comes from
    a smooth feature that is too narrow for the transform.
    """
    unit = np.log2(target.series.frequencies[1])
    top = min(np.log2(target.max_bandwidth), unit + 15)
    levels = np.arange(top, unit + 2.4, -0.5)[::-1]
    if len(levels) == 0:
        return np.nan
    scales, details = 2**levels, [tau(target, level) for level in levels]
    sizes = np.sqrt([detail.energy for detail in details])
    whole = np.sqrt(target.energy_from(0))
    floor = max(target.noise, noise_floor(scales, sizes, flat=0.05, under=1e-4 * whole))
    rate = decay_rate(scales, sizes, floor)
    if rate == np.inf and sizes[-1] > max(floor, 1e-6 * whole):
        return np.nan  # What is left could hide a rough part.
    # Only a series that comes from samples has noise. It also has aliases, and may hide features.
    sampled = target.noise > 0 and not target.space.finite
    if sampled and np.isnan(rate):
        rate = _rate_under_aliases(scales, sizes)
    if not np.isfinite(rate):
        return rate
    if sampled and sizes[-1] > floor and smooth_up_close(target, details[-1], rate):
        return np.nan
    if p == 2:
        return rate
    kept = np.flatnonzero(sizes > floor)
    norms = [norm(target.space, details[i], p, bandwidth=scales[i]).value for i in kept]
    return settled_rate(scales[kept], np.array(norms))


def _rate_under_aliases(scales: Array, sizes: Array) -> float:
    """The rate of the levels before the last few, if those flatten as aliases would make them.

    That happens to a very rough function with a cusp on the sampling grid. NaN otherwise.
    """
    if len(scales) < 8 or not sizes.all():
        return np.nan
    rates = [settled_rate(scales[:-dropped], sizes[:-dropped]) for dropped in range(1, 7)]
    rate, last = float(np.fmax.reduce(rates)), power_law(scales[-3:], sizes[-3:])
    return rate if rate / 2 < last < rate < 1.25 else np.nan
