"""Prepared trigonometric sums against their definition."""

import numpy as np
import pytest

from eignet.spectral.nufft import real_sum


@pytest.mark.parametrize(
    ("shape", "tolerance"),
    [
        ((1,), 1e-14),
        ((1000,), 1e-11),
        ((1, 5), 1e-13),
        ((65, 34), 1e-12),
        ((5, 24, 9), 1e-12),
        ((1100, 2047), 1e-8),  # Past 2²¹ modes, the grid is coarser.
    ],
)
def test_real_sum(shape, tolerance):
    rng = np.random.default_rng(0)
    box = (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(np.prod(shape))
    lowest = rng.integers(-9, 9, len(shape))
    x = np.asfortranarray(rng.uniform(-7, 7, (2500, len(shape))))
    x[0], x[100], x[200] = 0, 2 * np.pi, -1e-20
    exact = []
    for point in x[::100]:
        partial = box
        for angle, first in zip(point[::-1], lowest[::-1], strict=True):
            partial = partial @ np.exp(1j * angle * (first + np.arange(partial.shape[-1])))
        exact.append(partial.real)
    assert real_sum(box, lowest)(x)[::100] == pytest.approx(exact, abs=tolerance)
