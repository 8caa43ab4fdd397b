"""Fitted methods are checked at fresh points, and refine their training points where they miss."""

import numpy as np
import pytest

from eignet import Box, Greedy, LeastSquares, Lifted, OwnTarget, ReLU, Sphere, Torus
from eignet.methods.training import Training
from eignet.spaces.cells import Cells, chart_of

full = pytest.mark.full


def build(method, dim, function, sizes, seed=0, r=1):
    box = Box(dim)
    return list(method(Lifted(ReLU(r), box), OwnTarget(box, function)).build_each(sizes, seed))


def dense_error(function, network, dim, side, p=2, r=1):
    """By the midpoint rule in θ, where x = (1 − cos θ)/2 crowds towards the faces."""
    theta = (np.indices((side,) * dim).reshape(dim, -1).T + 0.5) * np.pi / side
    x, weights = (1 - np.cos(theta)) / 2, np.sin(theta).prod(axis=1)
    residual = function(x)
    for center, weight in zip(network.centers, network.weights, strict=True):
        residual = residual - weight * np.maximum(x @ center[:-1] + center[-1], 0) ** r
    return np.average(np.abs(residual) ** p, weights=weights) ** (1 / p)


def layer(x):
    return np.exp(-x[:, 0] / 0.001)


@pytest.mark.full
def test_greedy_resolves_a_boundary_layer_as_well_as_a_graded_interpolant():
    sizes = [8, 16, 32, 64, 128]
    built = build(Greedy, 1, layer, sizes)
    errors = [dense_error(layer, each.network, 1, 1 << 16) for each in built]
    assert not any(each.unresolved for each in built)
    # Free knots give the exponent 2. Greedy cannot move a knot, which costs up to a tenth of it.
    assert -np.polyfit(np.log(sizes), np.log(errors), 1)[0] == pytest.approx(2, abs=0.2)
    assert errors[-1] < 1.9e-6


@pytest.mark.parametrize(
    ("dim", "function", "gain"),
    [
        pytest.param(1, lambda x: np.sqrt(1 - x[:, 0]), 3, marks=full),
        pytest.param(1, lambda x: np.exp((x[:, 0] - 1) / 1e-4), 3, marks=full),
        pytest.param(1, lambda x: np.tanh((x[:, 0] - 0.37) / 0.001), 3, marks=full),
        pytest.param(2, lambda x: np.exp(-x[:, 0] / 0.003) * np.cos(x[:, 1]), 2, marks=full),
    ],
)
def test_greedy_does_not_stall_on_fine_features(dim, function, gain):
    # The optimal rates promise the gains 4 and 2^(5/4) from doubling; a stalled fit gains nothing.
    half, whole = (
        dense_error(function, each.network, dim, 2 ** (18 // dim))
        for each in build(Greedy, dim, function, [64, 128])
    )
    assert whole < half / gain


@full
def test_greedy_admits_the_tiny_neurons_that_a_layer_needs():
    half, whole = (
        dense_error(layer, each.network, 1, 1 << 16, r=2)
        for each in build(Greedy, 1, layer, [32, 64], r=2)
    )
    assert whole < half / 6  # Quadratic splines gain 8.


def test_a_refined_greedy_network_does_not_depend_on_the_other_sizes():
    def root(x):
        return np.sqrt(x[:, 0])

    alone = build(Greedy, 1, root, [50])[0].network
    small, among, large = (each.network for each in build(Greedy, 1, root, [20, 50, 70]))
    assert np.array_equal(alone.centers, among.centers)
    assert np.array_equal(alone.weights, among.weights)
    assert np.array_equal(small.centers, large.centers[:20])


def test_least_squares_leaves_no_spike_at_a_corner():
    def product(x):
        return np.sin(np.pi * x).prod(axis=1)

    # Some of these draw a neuron that few even points see. An even residual, like a Gaussian one,
    # has an L⁴ norm of 3^(1/4) = 1.32 times its L² norm; a spike makes that several times more.
    for seed in range(4):
        network = build(LeastSquares, 3, product, [16, 64], seed)[1].network
        second, fourth = (dense_error(product, network, 3, 48, p) for p in (2, 4))
        assert fourth < 1.6 * second


def test_a_fit_that_holds_between_its_points_is_left_alone():
    target = OwnTarget(Box(2), lambda x: np.sin(3 * x.sum(axis=1)))
    network = LeastSquares(Lifted(ReLU(1), Box(2)), target).build(32).network
    training = Training(target, np.random.default_rng(1))
    training.draw(4096)
    assert not training.refine(network)
    assert not training.unresolved


def test_a_fit_that_keeps_missing_is_unresolved():
    training = Training(OwnTarget(Box(1), lambda x: 0 * x[:, 0]), np.random.default_rng(0))
    training.draw(4096)

    def memoriser(x):
        """Ten times nearer to the target at the training points than anywhere else."""
        return 1 - 0.9 * np.isin(x[:, 0], training.samples.points)

    while training.refine(memoriser):
        assert not training.unresolved
    assert "10 times larger between" in training.unresolved


@pytest.mark.parametrize(
    ("space", "mean_square"),
    [
        (Box(2, -1, 3), 7 / 3),
        (Torus(2), 4 * np.pi**2 / 3),
        *[(Sphere(q), 1 / (q + 1)) for q in (1, 2, 3)],
    ],
    ids=str,
)
def test_refined_cells_still_integrate_for_the_spaces_measure(space, mean_square):
    rng = np.random.default_rng(0)
    centre = space.sample(1, rng)

    def peak(x):
        return np.exp(-10 * ((x - centre) ** 2).sum(axis=1))

    even = Cells.whole(chart_of(space)).evenly_split(4096)
    points, weights = even.split_under(peak, 1 / 2048, 10_000, rng)[0].rule(rng)
    assert len(points) > 5000
    assert weights.sum() == pytest.approx(1)
    # Independent points would have a standard error of up to 1.6%, and cells have less.
    assert weights @ points**2 == pytest.approx(mean_square, rel=0.03)
