"""Cosine and trigonometric sums in one angle: their transform, and their fast evaluation."""

from collections.abc import Callable

import numpy as np
from scipy import fft, ndimage

from eignet.arrays import Array, Complex


def chebyshev_angles(count: int) -> Array:
    """The middles of `count` equal parts of [0, π]."""
    return (np.arange(count) + 0.5) * (np.pi / count)


def cosine_transform(values: Array) -> Array:
    """The cosine series through values at `chebyshev_angles`."""
    cosines: Array = fft.dct(values) / len(values)
    cosines[0] /= 2
    return cosines


def trigonometric(
    coefficients: Array | Complex, oversampling: int = 256
) -> Callable[[Array], Array]:
    """θ ↦ Re Σ_m coefficients[m] e^(imθ), by a quintic spline on an oversampled grid.

    The relative error at frequency m is (m/size)^6: rounding up to m = 8192, 1e-9 at 65536.
    """
    size = min(oversampling << (len(coefficients) - 1).bit_length(), 1 << 21)
    omega = np.arange(len(coefficients)) * (2 * np.pi / size)
    halves = coefficients / np.where(omega > 0, 2, 1)
    spline = (66 + 52 * np.cos(omega) + 2 * np.cos(2 * omega)) / 120
    knots = fft.irfft(halves / spline, size, norm="forward")
    return lambda theta: ndimage.map_coordinates(
        knots, [theta * (size / (2 * np.pi))], order=5, mode="grid-wrap", prefilter=False
    )
