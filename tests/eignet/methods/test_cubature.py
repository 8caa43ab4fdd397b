"""Theorems 4.1 and 4.2."""

import numpy as np
import pytest

import eignet
from eignet import InadmissibleError, Quadrature, ReLU, Sphere, Stratified


def slope(method, operator=eignet.Derivative(0)):  # noqa: B008
    """Over the last six doublings up to 2¹⁷ neurons, or on the circle up to the last resolved."""
    sizes = 2 ** np.arange(7, 14) * (1 if method.q == 1 else 16)
    built = [method.build(size, seed) for size in sizes for seed in range(3)]
    assert not any(each.unresolved for each in built)
    errors = [eignet.error(method.target, each.network, 2, operator).value for each in built]
    return -np.polyfit(np.log([len(each.network) for each in built]), np.log(errors), 1)[0]


@pytest.mark.parametrize("method", [Quadrature, Stratified])
@pytest.mark.parametrize(
    ("q", "r", "gamma"),
    [
        (1, 1, 1),
        (1, 1, 3),
        (2, 1, 0.5),
        (2, 1, 2),
        pytest.param(2, 1, 4, marks=pytest.mark.full),
        (2, 2, 2),
        (2, 1.5, 1),
        (2, 0.5, 1),
        pytest.param(3, 1, 5, marks=pytest.mark.full),
    ],
)
def test_rates_are_those_of_the_theorem(method, q, r, gamma):
    built = method(ReLU(r), eignet.rough(Sphere(q), gamma, ReLU(r).parity))
    exponent = min(gamma, (q + 2 * r + 1) / 2) / q
    assert (built.rate().theorem, built.rate().exponent) == ("4.2" if r % 1 else "4.1", exponent)
    assert slope(built) == pytest.approx(exponent, abs=0.08)


@pytest.mark.parametrize(
    ("operator", "exponent"),
    [
        (eignet.Derivative(0), 1),
        (eignet.Derivative(1), 0.5),
        (eignet.Multiplication(lambda x: x[:, 1]), 1),
    ],
)
def test_one_network_approximates_derivatives_too(operator, exponent):
    method = Quadrature(ReLU(2), eignet.rough(Sphere(2), 2, "odd"))
    assert slope(method, operator) == pytest.approx(exponent, abs=0.05)


def test_fractional_orders_cost_their_order():
    method = Quadrature(ReLU(2), eignet.rough(Sphere(1), 2, "odd"))
    assert slope(method, eignet.Bessel(0.5)) == pytest.approx(1.5, abs=0.05)


def test_quadrature_serves_the_matern_kernel():
    assert slope(Quadrature(eignet.Matern(2.5), eignet.rough(Sphere(1), 1))) == pytest.approx(
        1, abs=0.05
    )


@pytest.mark.parametrize(("q", "r"), [(1, 3), (2, 0.3), (2, 2), (3, 1)])
def test_stratified_is_unbiased_and_counts_its_neurons(q, r):
    target = eignet.rough(Sphere(q), 1, ReLU(r).parity)
    method, x = Stratified(ReLU(r), target), Sphere(q).sample(5, np.random.default_rng(0))
    built = [method.build(600, seed) for seed in range(200)]
    assert len(np.unique(built[0].network.centers.round(9), axis=0)) == len(built[0].network) <= 600
    values = np.array([each.network(x) for each in built])
    bias = values.mean(axis=0) - eignet.sigma(target, built[0].bandwidth)(x)
    assert (np.abs(bias) < 4 * values.std(axis=0) / np.sqrt(200) + 1e-3).all()


@pytest.mark.parametrize("method", [Quadrature, Stratified])
def test_sizes_too_small_for_the_dimension_are_inadmissible(method):
    with pytest.raises(InadmissibleError, match="too small for the dimension"):
        method(ReLU(1), eignet.rough(Sphere(16), 1, "even")).build(4096)


def test_a_bandwidth_past_the_targets_series_is_unresolved():
    assert "8192" in Quadrature(ReLU(1), eignet.rough(Sphere(1), 1, "even")).build(16384).unresolved


def test_a_function_on_a_box_is_reached_through_the_lift():
    box = eignet.Box(1, 2, 5)
    method = Quadrature(
        eignet.Lifted(ReLU(1), box), eignet.OwnTarget(box, lambda x: np.sqrt(x[:, 0]))
    )
    # The first sizes are spent on the extension's cut-off, which makes the slope steeper.
    assert slope(method) > 2
    assert eignet.error(method.target, method.build(8192).network, np.inf).value < 1e-5


@pytest.mark.parametrize(
    ("target", "q", "r", "size"),
    [
        (eignet.rough, 1, 1, 30),
        (eignet.rough, 2, 2, 300),  # An odd target, and an odd number of Gauss points.
        (eignet.rough, 2, 0.3, 700),
        (eignet.rough, 4, 1, 2000),
        (eignet.random_field, 3, 1, 1200),
    ],
)
def test_stratified_builds_the_same_network_without_a_targets_symmetry(target, q, r, size):
    class Opaque(ReLU):
        def density(self, polynomial):
            return super().density(polynomial).__call__

    function = target(Sphere(q), 2.0, ReLU(r).parity)
    quick, plain = (Stratified(kind(r), function).build(size).network for kind in (ReLU, Opaque))
    assert np.array_equal(quick.centers, plain.centers)
    assert quick.weights == pytest.approx(plain.weights, abs=1e-12 * np.abs(plain.weights).max())


def test_stratified_builds_the_same_network_in_slabs_of_any_size(monkeypatch):
    target = eignet.rough(Sphere(2), 2.0, "even")
    whole = Stratified(ReLU(1.5), target).build(2000).network
    monkeypatch.setattr("eignet.methods.stratified._SLAB", 17)
    cut = Stratified(ReLU(1.5), target).build(2000).network
    assert np.array_equal(cut.centers, whole.centers)
    assert cut.weights == pytest.approx(whole.weights, abs=1e-12 * np.abs(whole.weights).max())
