"""Points drawn from |φ_ℓ|, and the order of a torus's modes."""

import itertools

import numpy as np
import pytest
from scipy import special

from eignet.spectral import lattice
from eignet.spectral.fourier import points_with_phase
from eignet.spectral.harmonics import SphericalHarmonics

COUNT = 20_000


def test_points_drawn_from_harmonics_follow_their_size_and_have_their_sign():
    pairs = [(0, 0), (1, 0), (1, 1), (4, 1), (4, 2), (5, 2), (40, 3), (40, 40)]
    modes = np.repeat([j * j + max(2 * m - 1, 0) for j, m in pairs], COUNT)  # The cosines.
    points, signs = SphericalHarmonics().draw_modes(modes, np.random.default_rng(0))
    heights = np.linspace(-1, 1, 20_001)
    for (j, m), x, sign in zip(pairs, np.split(points, 8), np.split(signs, 8), strict=True):
        law = np.abs(special.lpmv(m, j, heights)).cumsum()
        shares = np.sort(np.interp(x[:, 2], heights, law / law[-1]))
        # Kolmogorov's statistic passes this once in a thousand times.
        assert np.abs(shares - np.arange(COUNT) / COUNT).max() < 1.95 / np.sqrt(COUNT)
        values = special.lpmv(m, j, x[:, 2]) * np.cos(m * np.arctan2(x[:, 1], x[:, 0]))
        # A band that holds a zero has one sign throughout, but almost no mass.
        assert (np.sign(values) * (-1) ** m != sign).mean() < 1e-3


def test_points_have_the_phase_asked_for_and_lie_in_the_torus():
    rng = np.random.default_rng(0)
    k, phases = rng.integers(-3, 4, (2000, 3)), rng.uniform(-7, 7, 2000)
    points = points_with_phase(k, phases, rng)
    gaps = ((k * points).sum(axis=1) - phases)[k.any(axis=1)]
    assert np.exp(1j * gaps) == pytest.approx(1, abs=1e-13)
    assert ((points >= 0) & (points <= 2 * np.pi)).all()


@pytest.mark.parametrize(("dim", "radius"), [(1, 9), (2, 1), (2, 7.5), (3, 5), (5, 2.1)])
def test_modes_come_by_length_and_then_lexically(dim, radius):
    cube = itertools.product(range(-int(radius), int(radius) + 1), repeat=dim)
    ordered = sorted((sum(c * c for c in k), k) for k in cube if k > (0,) * dim)
    expected = [list(k) for square, k in ordered if square < radius**2]
    assert lattice.modes_under(dim, radius).tolist() == expected
