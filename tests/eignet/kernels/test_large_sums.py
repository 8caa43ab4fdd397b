"""The ways in which kernels treat only large networks."""

import numpy as np
import pytest
from numpy.polynomial import chebyshev, legendre

import eignet
from eignet.kernels import zonal

DEGREES = 30_000


@pytest.mark.parametrize(
    ("q", "r", "a"),
    [
        (1, 2, 0.5),
        (2, 2, 0.5),
        pytest.param(2, 2, 1, marks=pytest.mark.full),
        pytest.param(2, 2.5, 0.25, marks=pytest.mark.full),
        pytest.param(2, 1, -0.5, marks=pytest.mark.full),
        pytest.param(2, 4.5, 0.25, marks=pytest.mark.full),
    ],
)
def test_a_fractional_derivative_of_relu_is_its_series_at_many_points_and_at_few(q, r, a):
    kernel, space, rng = eignet.ReLU(r), eignet.Sphere(q), np.random.default_rng(0)
    centers, weights, x = space.sample(8000, rng), np.zeros(8000), space.sample(6000, rng)
    weights[[0, 4321, -1]] = 1, -2, 0.5
    j = np.arange(DEGREES)
    counts, series = (2 * j + 1, legendre.legval) if q == 2 else (1 + (j > 0), chebyshev.chebval)
    terms = kernel.coefficients(q, j) * counts * (1 + j * (j + q - 1)) ** (a / 2)
    t = x[:40] @ centers[weights != 0].T
    exact = series(t, terms * eignet.low_pass(j / DEGREES)) @ weights[weights != 0]
    function = eignet.Network(kernel, centers, weights).bessel(a)
    many, few = function(x)[:40], function(x[:40])
    # What is dropped is under 1e-7 of terms that are themselves under 1e-2 in all.
    assert many == pytest.approx(exact, abs=1e-9)
    assert few == pytest.approx(many, abs=1e-10)


def test_a_fractional_derivative_of_relu_needs_unit_vectors():
    rng = np.random.default_rng(1)
    y, x = eignet.Sphere(1).sample(8000, rng), eignet.Sphere(1).sample(6000, rng)
    for centers, points in [(2 * y, x), (y, 2 * x)]:
        with pytest.raises(ValueError, match="unit vectors"):
            eignet.Network(eignet.ReLU(2), centers, np.ones(8000)).bessel(0.5)(points)


def test_spikes_are_the_largest_neurons_when_sorted_in_parts(monkeypatch):
    monkeypatch.setattr(zonal, "_SORTED_AT_ONCE", 8192)
    rng = np.random.default_rng(2)
    centers, weights = rng.normal(size=(50_001, 3)), rng.normal(size=50_001)
    largest = sorted(range(50_001), key=lambda j: abs(weights[j]))[-256:]
    assert np.array_equal(eignet.Matern(4).spikes(centers, weights), centers[largest])
