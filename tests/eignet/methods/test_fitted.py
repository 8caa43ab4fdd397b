"""Least squares and the orthogonal greedy algorithm."""

import numpy as np
import pytest

import eignet
from eignet import Box, Greedy, LeastSquares, Lifted, OwnTarget, ReLU, Sphere

# Both tables: Xu and Xu, arXiv:2407.17763, logs at github.com/georgexxu/RandomizedOGA.
SINE = {
    4: 0.28037227,
    8: 0.058896478,
    16: 0.012429597,
    32: 0.0030021931,
    64: 0.00076708018,
    128: 0.00018347543,
    256: 4.6713565e-05,
    512: 1.2065161e-05,
}
PRODUCT = {32: 0.036380, 64: 0.019039, 128: 0.0091444, 256: 0.0042507, 512: 0.0019413}


def test_the_textbook_algorithm_reproduces_the_published_errors():
    box = Box(1, -np.pi, np.pi)
    target = OwnTarget(box, lambda x: np.sin(x[:, 0]))
    dictionary = np.column_stack([np.ones(1024), np.pi - 2 * np.pi * np.arange(1024) / 1024])
    built = Greedy(Lifted(ReLU(1), box), target, dictionary=dictionary).build_each(list(SINE))
    lebesgue = [np.sqrt(2 * np.pi) * eignet.error(target, each.network).value for each in built]
    assert lebesgue == pytest.approx(list(SINE.values()), rel=1e-4)


@pytest.mark.parametrize("largest", [128, pytest.param(512, marks=pytest.mark.full)])
def test_the_default_selection_beats_the_published_errors(largest):
    target = OwnTarget(Box(3), lambda x: np.sin(np.pi * x).prod(axis=1))
    sizes = [size for size in PRODUCT if size <= largest]
    for built in Greedy(Lifted(ReLU(1), Box(3)), target).build_each(sizes):
        assert eignet.error(target, built.network).value < PRODUCT[len(built.network)]


def test_one_greedy_run_serves_every_size():
    method = Greedy(ReLU(1), eignet.rough(Sphere(2), 2, "even"))
    small, large = (built.network for built in method.build_each([5, 20], 3))
    assert np.array_equal(small.centers, large.centers[:5])
    assert np.array_equal(large.weights, method.build(20, 3).network.weights)


@pytest.mark.parametrize("spread", [False, True])
def test_least_squares_attains_the_optimal_rate_on_the_circle(spread):
    target, sizes = eignet.rough(Sphere(1), 1, "even"), [32, 64, 128, 256, 512]
    method = LeastSquares(ReLU(1), target, spread=spread)
    errors = [
        [eignet.error(target, b.network).value for b in method.build_each(sizes, s)]
        for s in range(4)
    ]
    assert -np.polyfit(np.log(sizes), np.log(errors).mean(axis=0), 1)[0] == pytest.approx(
        1, abs=0.12
    )


@pytest.mark.parametrize("method", [LeastSquares, Greedy])
def test_fits_stay_stable_when_the_neurons_are_dependent(method):
    # On the circle, 100 Gaussian neurons span only some 20 dimensions above rounding.
    kernel = eignet.Activation(lambda t: np.exp(-(t**2)))
    target = eignet.smooth(Sphere(1), "even")
    assert eignet.error(target, method(kernel, target).build(100).network, np.inf).value < 1e-6


@pytest.mark.parametrize("method", [LeastSquares, Greedy])
def test_fits_work_in_high_dimensions(method):
    box = Box(20, -1, 1)
    target = OwnTarget(box, lambda x: np.sin(x[:, 0] + x[:, 1]))
    small, large = (
        eignet.error(target, b.network).value
        for b in method(Lifted(ReLU(1), box), target).build_each([4, 64])
    )
    assert large < 0.7 * small
