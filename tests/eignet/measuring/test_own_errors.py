"""Errors against a user's function: narrow features, gradients by differences, and noise."""

import itertools

import numpy as np
import pytest

import eignet
from eignet import Box, Derivative, InadmissibleError, Network, OwnTarget, ReLU, Sphere, Torus
from eignet.measuring.residual import check_measurable

GRADIENT = Derivative(1)


def fitted(function, dim, r, size, **options):
    target, kernel = OwnTarget(Box(dim), function), eignet.Lifted(ReLU(r), Box(dim))
    return target, eignet.LeastSquares(kernel, target, **options).build(size).network


def zero_network(dim):
    """Its error is the target itself."""
    return Network(eignet.Lifted(ReLU(2), Box(dim)), np.ones((1, dim + 1)), [0.0])


def gradient_norm(function, dim, p):
    return eignet.error(OwnTarget(Box(dim), function), zero_network(dim), p, GRADIENT)


def graded_cube(count):
    """A Gauss rule on [0, 1]³, whose points crowd at faces, edges and corners."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    points = np.stack(np.meshgrid(*[(nodes + 1) / 2] * 3), axis=-1).reshape(-1, 3)
    return points, np.einsum("i,j,k->ijk", weights, weights, weights).ravel() / 8


def with_bump(width):
    def function(x):
        return np.sin(x.sum(axis=1)) + np.exp(-((x - (0.31, 0.67, 0.43)) ** 2).sum(1) / width**2)

    return function


@pytest.mark.parametrize("width", [0.02, 0.01])
def test_a_narrow_bump_is_seen_in_every_norm(width):
    network = fitted(lambda x: np.sin(x.sum(axis=1)), 3, 2, 256)[1]
    residual = eignet.Residual(OwnTarget(Box(3), with_bump(width)), network)
    points, weights = graded_cube(40)
    smooth = np.sin(points.sum(axis=1)) - network(points)
    for p in (2, 4):
        exact = ((np.pi / p) ** 1.5 * width**3 + weights @ smooth**p) ** (1 / p)
        assert residual.norm(p)[::2] == (pytest.approx(exact, rel=0.04), "")
    assert residual.norm(np.inf).value == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("space", "width"),
    [(Box(1), 2e-5), (Box(2), 2e-3), (Box(4), 0.04), (Torus(2), 0.012), (Sphere(2), 0.007)],
    ids=str,
)
def test_the_finest_bumps_that_the_docs_promise_are_seen_anywhere(space, width):
    for center in space.sample(2, np.random.default_rng(3)):

        def function(x, center=center):
            squares = (space.displacement(center, x) ** 2).sum(axis=1)
            return 0.1 * np.sin(x.sum(axis=1)) + np.exp(-squares / width**2)

        height = function(center[None])[0]
        assert eignet.norm(space, function, np.inf).value == pytest.approx(height, rel=0.01)


def test_a_spike_in_a_corner_is_part_of_a_finite_norm():
    target, network = fitted(lambda x: np.sin(np.pi * x).prod(axis=1), 3, 1, 64)
    points, weights = graded_cube(80)
    exact = (weights @ (target(points) - network(points)) ** 4) ** 0.25
    assert eignet.error(target, network, 4)[::2] == (pytest.approx(exact, rel=0.04), "")


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_thin_layers_at_faces_edges_and_corners(axes):
    found = eignet.norm(Box(3), lambda x: np.exp(-x[:, :axes].sum(axis=1) / 1e-4))
    assert found[::2] == (pytest.approx(5e-5 ** (axes / 2), rel=0.04), "")


def test_an_error_does_not_depend_on_what_was_measured_before():
    def measure(exponents):
        residual = eignet.Residual(*fitted(with_bump(0.02), 3, 2, 32))
        return {p: residual.norm(p).value for p in exponents}

    found = measure([1, 2, 4, np.inf])
    assert found == measure([np.inf, 4, 2, 1])
    assert all(low < high for low, high in itertools.pairwise(found.values()))


def test_a_target_is_scanned_once_for_all_networks():
    counts = []
    target = OwnTarget(Box(2), lambda x: counts.append(len(x)) or np.sin(x.sum(axis=1)))
    eignet.error(target, zero_network(2))
    first = sum(counts)
    eignet.error(target, zero_network(2))
    assert sum(counts) - first < first / 100


def slope_errors(network):
    """Of a network for sin 6x, from its parameters, on a fine grid."""
    x = np.linspace(0, 1, 20_001)
    (slopes, biases), r = network.centers.T, network.kernel.power
    neurons = r * np.maximum(np.outer(x, slopes) + biases, 0) ** (r - 1)
    return np.abs(6 * np.cos(6 * x) - neurons @ (slopes * network.weights))


def test_gradients_are_compared_at_the_faces_themselves():
    target, network = fitted(lambda x: np.sin(6 * x[:, 0]), 1, 4, 256, spread=True)
    exact = slope_errors(network).max()
    assert exact < 1e-6
    assert eignet.error(target, network, np.inf, GRADIENT)[::2] == (pytest.approx(exact, 0.02), "")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_gradient_in_single_precision_is_right_or_unresolved(dtype):
    target = OwnTarget(Box(1), lambda x: np.sin(6 * x[:, 0].astype(np.float32)).astype(dtype))
    coarse, fine = (fitted(lambda x: np.sin(6 * x[:, 0]), 1, r, 64)[1] for r in (2, 5))
    exact = np.sqrt(np.mean(slope_errors(coarse) ** 2))
    assert eignet.error(target, coarse, 2, GRADIENT)[::2] == (pytest.approx(exact, rel=0.01), "")
    assert "differences" in eignet.error(target, fine, 2, GRADIENT).unresolved


@pytest.mark.parametrize(("digits", "noisy"), [(4, True), (10, False)])
def test_an_error_under_the_noise_of_the_targets_values_is_unresolved(digits, noisy):
    target, network = fitted(lambda x: np.sin(3 * x[:, 0]).round(digits), 1, 3, 64)
    assert target.value_noise.level == pytest.approx(10.0**-digits / np.sqrt(12), rel=0.3)
    assert ("noise" in eignet.error(target, network).unresolved) == noisy


def test_a_steep_front_is_not_taken_for_noise():
    target = OwnTarget(Box(2), lambda x: np.tanh((x.sum(axis=1) - 1.1) / 1e-3))
    assert target.value_noise.level < 1e-15


@pytest.mark.parametrize(
    ("function", "dim", "p"),
    [
        (lambda x: ((x - 0.5) ** 2).sum(axis=1) < 0.09, 3, 2),
        (lambda x: np.sin(x[:, 0]) + 1e-4 * (x[:, 0] > 0.3), 1, 1),
        (lambda x: np.sqrt(x[:, 0]), 1, 2),
        (lambda x: np.hypot(*(x - 0.4).T) ** 0.4, 2, 4),
        (lambda x: np.hypot(*x.T) ** 0.95, 2, np.inf),
    ],
    ids=["ball", "small jump", "root", "point", "barely unbounded"],
)
def test_a_gradient_that_is_not_in_the_norm_is_unresolved(function, dim, p):
    assert "gradient" in gradient_norm(function, dim, p).unresolved


@pytest.mark.parametrize(
    ("function", "dim", "p", "exact"),
    [
        (lambda x: np.abs(x.sum(axis=1) - 0.7), 2, np.inf, np.sqrt(2)),
        (lambda x: x[:, 0] ** 0.75, 1, 2, 0.75 * np.sqrt(2)),
        (lambda x: np.exp(-x[:, 0] / 1e-3), 2, 2, np.sqrt(500)),
    ],
    ids=["kink", "power", "layer"],
)
def test_a_rough_gradient_that_is_in_the_norm_is_measured(function, dim, p, exact):
    assert gradient_norm(function, dim, p)[::2] == (pytest.approx(exact, rel=0.02), "")


def test_a_thin_layer_of_the_gradient_is_found_or_unresolved():
    def across_a_corner(width):
        return lambda x: np.tanh((x.sum(axis=1) - 0.1) / width)

    found = gradient_norm(across_a_corner(2e-4), 3, np.inf)
    assert found[::2] == (pytest.approx(np.sqrt(3) / 2e-4, rel=0.01), "")
    assert "too thin" in gradient_norm(across_a_corner(1e-6), 3, 1).unresolved


def test_only_a_declared_smoothness_refuses_an_order(monkeypatch):
    monkeypatch.setattr(OwnTarget, "estimate", lambda self, p: 0.5)
    kernel = zero_network(1).kernel
    estimated = OwnTarget(Box(1), lambda x: x[:, 0])
    assert eignet.error(estimated, zero_network(1), 2, GRADIENT).value == pytest.approx(1)
    with pytest.raises(InadmissibleError, match="target is too rough"):
        check_measurable(kernel, OwnTarget(Box(1), lambda x: x[:, 0], 0.5), 2, GRADIENT)
