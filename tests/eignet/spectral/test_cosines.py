"""Cosine series: their values, and their coefficients on spheres."""

import numpy as np
import pytest

from eignet.spectral.cosines import cos_and_sin, trigonometric
from eignet.spectral.gegenbauer import from_cosines
from eignet.spectral.triangular import padded_length, triangular_sums


@pytest.mark.parametrize("count", [1, 2, 3, 64, 65, 1000])
@pytest.mark.parametrize("even", [False, True])
def test_a_tabulated_series_equals_its_sum(count, even):
    rng = np.random.default_rng(count)
    coefficients = rng.normal(size=count) + 1j * rng.normal(size=count)
    coefficients[1::2] *= not even
    theta = np.append(rng.uniform(-7, 7, 450), [0, np.pi, 2 * np.pi, -1e-20])
    exact = (np.exp(1j * np.outer(theta, np.arange(count))) @ coefficients).real
    # Each side rounds the phase mθ, which is up to 7·count.
    allowed = 2e-15 * (count + 8) * np.abs(coefficients).sum()
    assert trigonometric(coefficients)(theta) == pytest.approx(exact, abs=allowed)


def test_the_highest_frequency_of_a_target_is_tabulated_as_documented():
    coefficients, theta = np.zeros(65536), np.linspace(0, 0.01, 500)
    coefficients[-1] = 1
    assert trigonometric(coefficients)(theta) == pytest.approx(np.cos(65535 * theta), abs=1e-10)


def test_half_angles_give_the_cosine_and_the_sine_even_where_the_tangent_is_huge():
    angles = np.append(np.linspace(-7, 7, 1001), np.pi / 2 * np.arange(-4, 5))
    exact = np.array([np.cos(angles), np.sin(angles)])
    assert np.array(cos_and_sin(angles)) == pytest.approx(exact, abs=1e-15)


@pytest.mark.parametrize("count", [1, 2, 64, 129, 257, 1500])
@pytest.mark.parametrize("decay", [0, 8])
def test_triangular_sums_are_accurate_relative_to_their_own_terms(count, decay):
    indices = np.arange(1.0, 2 * padded_length(count) + 1)
    toeplitz, hankel = indices**-1.5, (indices + 0.5) ** -1.5
    vector = np.random.default_rng(0).normal(size=count) * indices[:count] ** -decay
    n, m = np.triu_indices(count, 1)
    terms = toeplitz[m - n - 1] * hankel[m + n - 1] * vector[m]
    misses = triangular_sums(vector, toeplitz, hankel) - np.bincount(n, terms, count)
    assert (np.abs(misses) <= 1e-13 * np.bincount(n, np.abs(terms), count)).all()


@pytest.mark.parametrize("degree", [700, 4097])
def test_a_legendre_polynomial_has_one_coefficient(degree):
    # P_n(cos θ) = Σ_k C(2k, k) C(2n − 2k, n − k) cos((n − 2k)θ) / 4^n.
    middles = [1.0]
    for k in range(degree):
        middles.append(middles[-1] * (k + 0.5) / (k + 1))
    orders = np.abs(degree - 2 * np.arange(degree + 1))
    cosines = np.bincount(orders, np.multiply(middles, middles[::-1]), degree + 9)
    exact = (np.arange(len(cosines)) == degree) / np.sqrt(2 * degree + 1)
    assert from_cosines(2, cosines) == pytest.approx(exact, abs=1e-14)
