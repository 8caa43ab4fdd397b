"""How fast a sequence falls."""

import numpy as np

from eignet.arrays import Array

NOISE = 1e-12
"""Computed coefficients under this share of the largest are taken for zero."""


def without_noise(coefficients: Array) -> Array:
    sizes = np.abs(coefficients)
    return np.where(sizes > NOISE * sizes.max(), coefficients, 0)


def power_law(scales: Array, sizes: Array) -> float:
    """The s of the least-squares line sizes ∝ scales^−s."""
    return float(-np.polyfit(np.log(scales), np.log(sizes), 1)[0])


def decay_rate(scales: Array, sizes: Array) -> float:
    """The s with sizes ~ scales^−s, or infinity if they fall faster than every power.

    Zeros are skipped. The last two octaves that have entries are fitted one by one: under a
    power law they agree, while under exponential decay the later one is twice as steep.
    """
    kept = (sizes > 0) & (scales > 0)
    scales, sizes = scales[kept], sizes[kept]
    if len(scales) < 12:
        return np.inf
    octaves = [(scales > scales[-1] / (2 * k)) & (scales <= scales[-1] / k) for k in (1, 2)]
    if min(octave.sum() for octave in octaves) < 2:
        return np.inf
    later, earlier = (power_law(scales[octave], sizes[octave]) for octave in octaves)
    if later > max(1.3 * earlier, earlier + 1):
        return np.inf
    both = octaves[0] | octaves[1]
    return round(power_law(scales[both], sizes[both]), 2)


def parity_decay_rates(sizes: Array, shift: float = 0) -> list[float]:
    """The `decay_rate` of the even and of the odd entries, against their index plus `shift`."""
    scales = np.arange(len(sizes)) + shift
    return [decay_rate(scales[parity::2], sizes[parity::2]) for parity in (0, 1)]


def kink_order(harmonics: Array) -> float:
    """The s of a function's worst kink |t − t₀|^s, whose harmonics fall like n^(−s−1)."""
    order = min(parity_decay_rates(np.abs(harmonics))) - 1
    # A kink off centre makes the harmonics beat, which leaves the fit uncertain by some 0.05.
    return float(np.rint(order)) if order < np.inf and abs(order - np.rint(order)) < 0.08 else order
