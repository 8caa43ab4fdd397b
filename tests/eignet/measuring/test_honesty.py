"""Where a figure would look plausible but mislead, it is flagged, refused or marked."""

import numpy as np
import pytest

import eignet
from eignet import Activation, InadmissibleError, MonteCarlo, Quadrature, ReLU, Sphere

S1, S2 = Sphere(1), Sphere(2)


@pytest.mark.parametrize(
    ("scale", "beta", "order", "parity"), [(1.6733, 2.5, 1, "even"), (1, 3.5, 2, "odd")]
)
def test_an_activations_type_is_that_of_its_worst_kink(scale, beta, order, parity):
    kernel = Activation(lambda t: np.where(t > 0, t, scale * np.expm1(t)))  # SELU and ELU
    assert (kernel.type(2), kernel.regularity(2).order) == pytest.approx((beta, order), abs=0.011)
    assert kernel.parity == parity
    assert Quadrature(kernel, eignet.rough(S2, 5, parity)).rate().no_guarantee == ""


def test_a_spectrum_with_dips_has_no_guarantee_and_no_limit():
    kernel = Activation(lambda t: np.maximum(t - 0.3, 0))
    rate = Quadrature(kernel, eignet.rough(S1, 1)).rate()
    assert "(2.44)" in rate.no_guarantee
    assert np.isnan(rate.limit)
    with pytest.raises(InadmissibleError, match="not continuous"):
        Quadrature(Activation(lambda t: t > 0.1), eignet.rough(S1, 1))


def test_a_type_read_from_a_short_spectrum_gets_a_caveat():
    kernel = Activation(lambda t: np.sqrt(2 - 2 * t))
    assert kernel.type(3) == pytest.approx(4, abs=0.02)
    assert "β" in MonteCarlo(kernel, eignet.rough(Sphere(32), 1)).rate().caveat


def test_results_on_a_cloud_do_not_depend_on_its_unit():
    points, errors = S2.sample(1000, np.random.default_rng(0)), []
    for unit in (1, 1e-5, 1e4):
        space = eignet.point_cloud(points * unit)
        method = MonteCarlo(eignet.SVD(space, space, 3), eignet.rough(space, 1))
        errors.append(method.build(256).expected_error)
    assert errors == pytest.approx([errors[0]] * 3, rel=1e-6)


def test_a_rule_finer_than_the_kernels_series_is_unresolved():
    method = Quadrature(eignet.Matern(2), eignet.smooth(S1))
    assert [bool(method.build(size).unresolved) for size in (8192, 14000)] == [False, True]


def test_an_own_targets_laplacian_needs_a_converged_series():
    x = S2.sample(5, np.random.default_rng(0))
    laplacian = eignet.OwnTarget(S2, lambda x: x[:, 0] ** 2).derivative(2)
    assert laplacian(x) == pytest.approx(2 - 6 * x[:, 0] ** 2, abs=1e-5)
    with pytest.raises(InadmissibleError, match="series that converges"):
        eignet.OwnTarget(S2, lambda x: x[:, 0] * np.abs(x[:, 0])).derivative(2)


@pytest.mark.parametrize(("power", "smoothness"), [(1.5, 2), (2.5, 3), (3.5, 4)])
def test_roughness_at_a_face_of_a_box_is_not_flattered(power, smoothness):
    target = eignet.OwnTarget(eignet.Box(1), lambda x: x[:, 0] ** power)
    assert target.smoothness() == pytest.approx(smoothness, abs=0.15)


def test_large_values_at_the_poles_are_no_rounding_floor():
    target = eignet.rough(Sphere(24), 1, "even")
    network = MonteCarlo(ReLU(1), target).build(256).network
    assert "rounding" not in eignet.error(target, network, 2, eignet.Bessel(0.5)).unresolved


def test_a_barely_integrable_derivative_is_unresolved():
    target = eignet.rough(S1, 2, "even")
    network = Quadrature(ReLU(0.55), target).build(256).network
    assert "too singular" in eignet.error(target, network, 2, eignet.Derivative(1)).unresolved


def test_more_neurons_than_a_matrix_has_rank_are_unresolved():
    x = np.linspace(0, 1, 400)
    kernel = eignet.MatrixKernel(np.exp(-((x - x[:, None]) ** 2) / 0.02))
    target = eignet.OwnTarget(kernel.inputs, lambda x: np.abs(x[:, 0] - 0.5))
    assert "rank" in eignet.LeastSquares(kernel, target).build(64).unresolved
