"""Measured norms, against closed forms."""

import numpy as np
import pytest
from scipy import special

import eignet
from eignet import Box, InadmissibleError, ReLU, Sphere, Torus
from eignet.probing.probes import probes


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


@pytest.mark.parametrize(("power", "exact"), [(-0.25, np.sqrt(2)), (-0.48, None), (-0.5, None)])
def test_a_pole_at_a_face_is_measured_or_flagged(power, exact):
    found = eignet.norm(Box(1), lambda x: x[:, 0] ** power)
    assert bool(found.unresolved) == (exact is None)
    assert exact is None or found.value == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("space", [Sphere(1), Sphere(5), Torus(2), Box(3, -1, 2)], ids=str)
def test_balls_agree_with_their_measures(space):
    rng = np.random.default_rng(0)
    center, radii = space.sample(1, rng)[0], np.array([0.4, 0.7])
    inner, outer = space.ball_measures(center, radii)
    # Each share has a standard error under 0.0036.
    anywhere = space.distances(space.sample(20_000, rng), center)
    assert (anywhere < 0.7).mean() == pytest.approx(outer, abs=0.015)
    within = space.distances(space.sample_balls(center, np.full(20_000, 0.7), rng), center)
    assert within.max() <= 0.7
    assert (within < 0.4).mean() == pytest.approx(inner / outer, abs=0.015)


def test_the_uncertainty_over_held_out_rows_is_their_standard_error():
    x = np.linspace(0, 1, 500)
    space = eignet.MatrixKernel(np.exp(-np.abs(x - x[:, None]))).inputs
    rng = np.random.default_rng(0)
    tables = rng.standard_normal((400, len(x)))
    found = [eignet.norm(space, lambda rows, t=t: t[rows[:, 0].astype(int)]) for t in tables]
    values, uncertainties, reasons = zip(*found, strict=True)
    # The spread of 400 values is itself known to 3.5%.
    assert np.mean(uncertainties) == pytest.approx(2 * np.std(values), rel=0.12)
    assert not any(reasons)
    assert np.isnan(eignet.norm(space, lambda rows: rows[:, 0], np.inf).uncertainty)


def test_a_function_that_writes_to_its_argument_spoils_nothing():
    def shifted(x):
        x -= 0.5
        return x[:, 0]

    for _ in range(2):
        assert eignet.norm(Box(1), shifted).value == pytest.approx(12**-0.5, rel=1e-3)
        assert eignet.norm(Box(1), shifted, np.inf).value == 0.5
    assert eignet.norm(Box(1), lambda x: x[:, 0]).value == pytest.approx(3**-0.5, rel=1e-3)
    with pytest.raises(ValueError, match="read-only"):
        shifted(probes(Box(1), 0).points)


def test_complex_values_are_kept_in_a_norm_and_refused_in_a_network():
    assert eignet.norm(Torus(1), lambda x: 2 * np.exp(1j * x[:, 0])).value == pytest.approx(2)
    with pytest.raises(ValueError, match="weights must be real"):
        eignet.Network(ReLU(1), [[1.0, 0.0]], np.array([1j]))
    with pytest.raises(ValueError, match="centers must be real"):
        eignet.Network(ReLU(1), np.array([[1j, 0.0]]), [1.0])
    with pytest.raises(ValueError, match="points must be real"):
        eignet.Network(ReLU(1), [[1.0, 0.0]], [1.0])(np.array([[1j, 0.0]]))
