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
    if len(scales) < 16:
        return np.inf
    octaves = [(scales > scales[-1] / (2 * k)) & (scales <= scales[-1] / k) for k in (1, 2)]
    if min(octave.sum() for octave in octaves) < 2:
        return np.inf
    later, earlier = (power_law(scales[octave], sizes[octave]) for octave in octaves)
    if later > max(1.3 * earlier, earlier + 1):
        return np.inf
    both = octaves[0] | octaves[1]
    return round(power_law(scales[both], sizes[both]), 2)
