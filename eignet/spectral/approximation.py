"""The localized kernels and operators of Sections 2.2 and 2.3, on any space."""

import numpy as np

from eignet.arrays import Array, Function
from eignet.measuring.norms import norm
from eignet.spaces.base import Space
from eignet.spaces.sphere import Sphere
from eignet.spectral import gegenbauer
from eignet.spectral.decay import power_law
from eignet.spectral.filter import low_pass
from eignet.spectral.series import Series
from eignet.targets.base import Target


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
    """The γ with ‖τ_j f‖_p ~ 2^(−jγ) (Theorem 2.2b), from the last five octaves resolved.

    If the norms bend within those, the last two octaves decide.
    Infinite if they fall ever faster, to rounding error or past the order 12. NaN if the spectrum
    is too short to tell.
    """
    unit = np.log2(target.series.frequencies[1])
    top = min(np.log2(target.max_bandwidth), unit + 13)
    levels = np.arange(top, unit + 2.4, -0.5)[::-1]
    details = [tau(target, level) for level in levels]
    sizes = np.sqrt([detail.energy for detail in details])
    above = np.flatnonzero(sizes > target.noise)[-11:]
    vanishes = len(levels) > 0 and sizes[-1] <= target.noise
    if len(above) < 4:
        return np.inf if vanishes else np.nan
    scales, sizes = 2 ** levels[above], sizes[above]
    first, last = power_law(scales[:3], sizes[:3]), power_law(scales[-3:], sizes[-3:])
    if vanishes:  # The step that takes the norm under the noise is at least this steep.
        last = max(last, 2 * np.log2(sizes[-1] / (target.noise or 1e-300)))
    if last > 1.5 * first and (vanishes or (target.noise and last > 12)):
        return np.inf
    if p != 2:
        sizes = np.array(
            [norm(target.space, details[i], p, bandwidth=2 ** levels[i]).value for i in above]
        )
    whole, later = power_law(scales, sizes), power_law(scales[-5:], sizes[-5:])
    return whole if abs(later - whole) < 0.25 else later
