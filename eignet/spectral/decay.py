"""How fast a spectrum falls, where that can be told.

A *level* is the spectrum's size around one scale. Levels are half an octave apart.
"""

import numpy as np

from eignet.arrays import Array

NOISE = 1e-12
"""Computed coefficients under this share of the largest are taken for zero."""

_FEWEST_LEVELS, _LONG, _MOST_LEVELS = 4, 16, 21


def without_noise(coefficients: Array, share: float = NOISE) -> Array:
    """The coefficients, with zeros for those under this share of the largest."""
    sizes = np.abs(coefficients)
    return np.where(sizes > share * sizes.max(), coefficients, 0)


def power_law(scales: Array, sizes: Array) -> float:
    """The s of the least-squares line sizes ∝ scales^−s."""
    return float(-np.polyfit(np.log(scales), np.log(sizes), 1)[0])


def _envelope(sizes: Array) -> Array:
    """The largest size from each entry on, which bridges the gaps of a lacunary spectrum."""
    return np.maximum.accumulate(sizes[::-1])[::-1]


def noise_floor(scales: Array, sizes: Array, *, flat: float, under: float) -> float:
    """The size under which a spectrum is only the rounding of its data; 0 if it shows none.

    Rounding, as to float32 or to a few decimals, makes a plateau at the spectrum's end. That is
    a stretch of an octave or more, lower than `under`, which falls slower than scales^−`flat`
    and under half as fast as what precedes it. The floor is twice the plateau's height.
    """
    heights, octaves = np.log2(_envelope(sizes) + 1e-300), np.log2(scales)
    starts = octaves[octaves <= octaves[-1] - 0.99]
    falls = heights[: len(starts)] - np.interp(starts + 1, octaves, heights)
    knee = int(np.flatnonzero(falls >= flat).max(initial=-1)) + 1
    if knee == len(falls) or heights[knee] > np.log2(under):
        return 0.0
    if knee and falls[:knee][starts[:knee] >= starts[knee] - 1.01].max() < 2 * falls[-1]:
        return 0.0
    return float(2 * 2 ** heights[knee])


def settled_rate(scales: Array, sizes: Array) -> float:
    """The s > 0 of the power law scales^−s that the last levels follow; NaN if they follow none.

    Of all the final stretches that have settled, the one with the least standard error decides:
    a short one if the levels near the law steadily, and a long one if they scatter about it.
    """
    x, y = np.log2(scales), np.log2(_envelope(sizes))
    fits = []
    for count in range(_FEWEST_LEVELS, min(len(x), _MOST_LEVELS) + 1):
        if _has_settled(x[-count:], y[-count:]):
            line, covariance = np.polyfit(x[-count:], y[-count:], 1, cov=True)
            fits.append((covariance[0, 0], -line[0]))
    rate = min(fits)[1] if fits else np.nan
    return float(rate) if rate > 0.05 else np.nan


def _has_settled(x: Array, y: Array) -> bool:
    """Whether both halves have one slope, and the line through the rest predicts the last two."""
    half = len(x) // 2 + 1
    earlier, later = (np.polyfit(x[part], y[part], 1)[0] for part in (np.s_[:half], np.s_[-half:]))
    # Short stretches agree by chance more often, so they must agree better.
    tolerance = max(0.1, 0.05 * abs(later)) * min(len(x) / 8, 1)
    if abs(later - earlier) >= tolerance:
        return False
    misses = np.abs(y - np.polyval(np.polyfit(x[:-2], y[:-2], 1), x))
    if len(x) < _LONG:
        return bool(misses.max() < tolerance)
    # Only a long stretch can show that its scatter is steady, as a lacunary sum's is.
    scatter = min(misses[:half].max(), misses[half:-2].max())
    return bool(misses.max() < tolerance + 1.5 * scatter)


def decay_rate(scales: Array, sizes: Array, floor: float) -> float:
    """The `settled_rate` of the levels above the `floor`, or infinity if no power bounds them.

    That is seen when they fall ever faster, down to the floor or past the power 12.
    """
    count = int((_envelope(sizes) > floor).sum())
    vanishes = count < len(sizes)
    if count < _FEWEST_LEVELS:
        return np.inf if vanishes else np.nan
    scales, sizes = scales[:count], _envelope(sizes)[:count]
    rate = settled_rate(scales, sizes)
    earlier, last = power_law(scales[-5:-2], sizes[-5:-2]), power_law(scales[-3:], sizes[-3:])
    if vanishes:  # The step that takes the levels under the floor is at least this steep.
        last = max(last, 2 * (np.log2(sizes[-1]) - np.log2(floor or 1e-300)))
    # Under exponential decay each octave is twice as steep as the one before.
    steepens = last > 1.3 * (earlier if np.isnan(rate) else rate)
    return np.inf if steepens and last > (6 if vanishes else 12) else rate


def sequence_decay_rate(scales: Array, sizes: Array, floor: float = 0) -> float:
    """The `decay_rate` of a sequence, to two decimals. Zeros are skipped."""
    end = int(np.flatnonzero((sizes > floor) & (scales > 0)).max(initial=-1)) + 1
    if end == 0:
        return np.inf
    vanishes = floor > 0 and end < len(sizes) - 2
    kept = np.flatnonzero((sizes[:end] > 0) & (scales[:end] > 0))
    scales, sizes = _levels(scales[kept], sizes[kept])
    if vanishes:
        scales, sizes = np.append(scales, np.sqrt(2) * scales[-1]), np.append(sizes, 0)
    return round(decay_rate(scales, sizes, floor), 2)


def _levels(scales: Array, sizes: Array) -> tuple[Array, Array]:
    """The middle scale and the root mean square of each half octave, which evens out beats."""
    level = np.unique(np.ceil(2 * np.log2(scales / scales[-1])), return_inverse=True)[1]
    counts = np.bincount(level)
    middles = np.exp(np.bincount(level, np.log(scales)) / counts)
    # The trend is divided out first, so that a power law stays exactly one.
    late = level > level[-1] - 4
    trend = power_law(scales[late], sizes[late]) if late.sum() > 1 else 0
    flattened = sizes * (scales / middles[level]) ** trend
    return middles, np.sqrt(np.bincount(level, flattened**2) / counts)


def parity_decay_rates(sizes: Array, floor: float = 0, shift: float = 0) -> list[float]:
    """The decay rates of the even and of the odd entries, against their index plus `shift`."""
    scales = np.arange(len(sizes)) + shift
    return [sequence_decay_rate(scales[parity::2], sizes[parity::2], floor) for parity in (0, 1)]
