"""`singularity` has the values of its infinite series, at the singular point too."""

import numpy as np
import pytest
from scipy import special

import eignet
from eignet import Sphere, Torus
from eignet.targets.periodic_matern import PeriodicMatern


def on_meridian(q, theta):
    return np.column_stack([np.cos(theta), np.sin(theta), np.zeros((len(theta), q - 1))])


def test_on_the_circle_it_is_a_greens_function():
    target, x = eignet.singularity(Torus(1), 1), np.array([0, 1e-7, 0.1, np.pi, 5])
    scale = target.series.coefficients[0] * np.pi / np.sinh(np.pi)
    assert target(x[:, None]) == pytest.approx(scale * np.cosh(np.pi - x), rel=1e-13)
    slopes = target.derivative(1)(x[1:, None])[:, 0]
    assert slopes == pytest.approx(-scale * np.sinh(np.pi - x[1:]), abs=1e-12)


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize(("gamma", "order"), [(0.2, 0), (1, 0.7), (0.3, -0.4)])
def test_on_a_torus_it_is_a_sum_of_images_of_materns_function(dim, gamma, order):
    """Poisson's summation formula. The images that are left out hold under 1e-13."""
    x = np.vstack(
        [np.zeros(dim), np.full(dim, 1e-5), np.random.default_rng(0).random((3, dim)) * 6]
    )
    images = 2 * np.pi * (np.indices((13,) * dim).reshape(dim, -1).T - 6)
    r, nu = np.linalg.norm(x[:, None] - images, axis=2), (gamma - order) / 2
    r = np.maximum(r, 1e-200)
    exact = (2 * (r / 2) ** nu * special.kv(nu, r)).sum(axis=1)
    exact *= np.pi ** (dim / 2) / special.gamma(nu + dim / 2)
    whole = PeriodicMatern(dim, (gamma + dim) / 2)
    assert whole.bessel(order)(x) == pytest.approx(exact, rel=1e-11)


@pytest.mark.parametrize("dim", [1, 2])
def test_on_a_torus_the_sup_norm_error_has_the_exponent_gamma(dim):
    target = eignet.singularity(Torus(dim), 0.2)
    bandwidths = target.max_bandwidth / np.array([4, 1])
    errors = [eignet.degree_of_approximation(target, n, np.inf) for n in bandwidths]
    # A series cut off at the end of `target.series` gives 0.3 and more.
    assert np.log(errors[0] / errors[1]) / np.log(4) == pytest.approx(0.2, abs=0.002)


def test_on_a_torus_smooth_cases_agree_with_their_series():
    target = eignet.singularity(Torus(2), 9)
    x, series = Torus(2).sample(9, np.random.default_rng(0)), eignet.sigma(target, 256)
    for order in range(4):
        assert target.derivative(order)(x) == pytest.approx(series.derivative(order)(x), abs=1e-9)
    assert target.bessel(0.5)(x) == pytest.approx(series.bessel(0.5)(x), abs=1e-9)


def test_bessel_operators_on_the_circle_keep_the_peak():
    # |x − p| = (4/π) (1 − 2 Σ cos kθ / (4k² − 1)) has the L² norm √2.
    target, k = eignet.singularity(Sphere(1), 1), np.arange(1.0, 2**18)

    def rest(order):
        """The terms of the sum, less the k^(order − 2)/4 whose sums are known."""
        return (1 + k**2) ** (order / 2) / (4 * k**2 - 1) - k ** (order - 2) / 4

    at_pole = 4 / np.pi / 2**0.5 * (1 - 2 * (rest(0.8).sum() + special.zeta(1.2) / 4))
    pole = on_meridian(1, np.zeros(1))
    assert target.bessel(0.8)(pole) == pytest.approx(at_pole, rel=1e-8)
    assert target.series.bessel(0.8)(pole) != pytest.approx(at_pole, rel=0.1)

    theta = np.array([1e-6, 1e-3, 2])
    sums = np.cos(np.outer(theta, k)) @ rest(1) - np.log(2 * np.sin(theta / 2)) / 4
    logarithmic = 4 / np.pi / 2**0.5 * (1 - 2 * sums)
    assert target.bessel(1)(on_meridian(1, theta)) == pytest.approx(logarithmic, rel=1e-3)


@pytest.mark.parametrize(("q", "parity"), [(2, "both"), (3, "odd"), (6, "even")])
@pytest.mark.parametrize("gamma", [1.7, 2.3])
def test_the_bessel_operator_of_order_two_is_one_less_the_laplacian(q, parity, gamma):
    target = eignet.singularity(Sphere(q), gamma, parity)
    x = on_meridian(q, np.array([1e-6, 1e-3, 1, 3]))
    assert target.bessel(2)(x) == pytest.approx(target(x) - target.derivative(2)(x), rel=1e-6)
