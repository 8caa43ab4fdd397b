"""Measured norms, against closed forms."""

import numpy as np
import pytest
from scipy import special

import eignet
from eignet import Box, InadmissibleError, ReLU, Sphere, Torus


@pytest.mark.parametrize("q", [1, 2, 16, 128])
@pytest.mark.parametrize("p", [1, 2, 3.5])
@pytest.mark.parametrize("axis", [0, 1])
def test_integral_norms_of_a_coordinate(q, p, axis):
    exact = (special.beta((p + 1) / 2, q / 2) / special.beta(0.5, q / 2)) ** (1 / p)
    found = eignet.norm(Sphere(q), lambda x: x[:, axis], p)
    assert found.uncertainty < 0.02
    assert found.value == pytest.approx(exact, rel=2 * found.uncertainty + 1e-6)


@pytest.mark.parametrize("space", [Sphere(1), Sphere(2), Sphere(3), Torus(2), Box(2)], ids=str)
def test_the_sup_norm_climbs_a_peak_between_the_points(space):
    peak = space.sample(1, np.random.default_rng(0))
    found = eignet.norm(space, lambda x: 1 / (1 + 100 * ((x - peak) ** 2).sum(axis=1)), np.inf)
    assert 0.995 < found.value <= 1


def test_a_norm_that_cannot_be_measured_is_flagged():
    assert (
        "do not measure" in eignet.norm(Sphere(2), lambda x: np.abs(x[:, 1]) ** -0.499).unresolved
    )


def test_an_error_concentrated_at_a_singularity_is_not_missed():
    target = eignet.singularity(Sphere(1), 0.5, "even")
    built = eignet.Quadrature(ReLU(1), target).build(4096)
    theta = np.pi / 2 * ((np.arange(400_000) + 0.5) / 400_000) ** 2 * np.array([[1], [-1]])
    x = np.stack([np.cos(theta), np.sin(theta)], -1).reshape(-1, 2)
    exact = (
        np.average((target(x) - built.network(x)) ** 2, weights=np.abs(theta).ravel() ** 0.5) ** 0.5
    )
    assert eignet.error(target, built.network).value == pytest.approx(exact, rel=0.03)


def test_errors_lost_in_rounding_are_flagged():
    target = eignet.rough(Sphere(1), 1, "both")
    built = eignet.Quadrature(eignet.Matern(9), target).build(4096)
    assert "rounding" in eignet.error(target, built.network).unresolved


@pytest.mark.parametrize(
    ("r", "gamma", "p", "order", "reason"),
    [
        (1, 3, 2, 2, "kernel is too rough"),
        (1, 3, np.inf, 1, "kernel is too rough"),
        (3, 1, 2, 1, "target is too rough"),
    ],
)
def test_orders_that_are_too_high_are_inadmissible(r, gamma, p, order, reason):
    target = eignet.rough(Sphere(2), gamma, "even")
    network = eignet.MonteCarlo(ReLU(r), target).build(64).network
    with pytest.raises(InadmissibleError, match=reason):
        eignet.error(target, network, p, eignet.Derivative(order))


def test_the_gradient_of_plain_relu_has_an_error_but_no_theorem():
    method = eignet.Quadrature(ReLU(1), eignet.rough(Sphere(2), 2, "even"))
    assert (
        eignet.error(method.target, method.build(4096).network, 2, eignet.Derivative(1)).value < 0.5
    )
    assert np.isnan(method.rate(2, 1).exponent)
