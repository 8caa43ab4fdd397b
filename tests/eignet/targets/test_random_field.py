"""On every sphere, `random_field` varies in all directions and serves every method."""

import numpy as np
import pytest

import eignet
from eignet import ReLU, Sphere
from eignet.methods.quadrature import product_rule


@pytest.mark.parametrize("q", [1, 2, 3, 8, 128])
def test_it_depends_on_every_coordinate_and_rough_on_the_first_alone(q):
    space = Sphere(q)
    x = space.sample(32, np.random.default_rng(0))
    reflected = (x * (1 - 2 * np.eye(q + 1))[:, None]).reshape(-1, q + 1)

    def changes(target):
        """The root mean square change when each coordinate in turn changes its sign."""
        return np.sqrt(((target(reflected).reshape(q + 1, -1) - target(x)) ** 2).mean(axis=1))

    field = changes(eignet.random_field(space, 1.5))
    assert field.min() > 1e-6
    assert np.median(field) > 0.25 / np.sqrt(q + 1)  # An equal share gives about 1/√(q + 1).
    assert changes(eignet.rough(space, 1.5))[1:].max() < 1e-12


@pytest.mark.parametrize("q", [3, 4])
def test_its_coefficients_are_the_norms_of_its_degrees(q):
    series = eignet.random_field(Sphere(q), 1).series
    points, weights = product_rule(q, 9)  # Exact up to degree 17.
    parts = np.array([series.having(unit)(points) for unit in np.eye(9)[1:]])
    assert (parts * weights) @ parts.T == pytest.approx(np.eye(8), abs=1e-12)


def test_its_series_has_its_derivatives():
    target = eignet.random_field(Sphere(3), 6)
    x = np.vstack([np.eye(4), Sphere(3).sample(9, np.random.default_rng(0))])
    for order in range(4):
        assert target.series.derivative(order)(x) == pytest.approx(
            target.derivative(order)(x), abs=1e-6
        )


@pytest.mark.parametrize(("q", "size"), [(1, 1024), (3, 4096), (12, 8192)])
def test_monte_carlo_has_its_expected_error(q, size):
    target = eignet.random_field(Sphere(q), 2, "even")
    method = eignet.MonteCarlo(ReLU(1), target)
    builds = [method.build(size, seed) for seed in range(24)]
    squares = np.array([eignet.error(target, built.network).value ** 2 for built in builds])
    three_standard_errors = 3 * squares.std(ddof=1) / np.sqrt(len(squares))
    expected = builds[0].expected_error ** 2
    # All seeds share the test points, which measure a square to 4%.
    assert squares.mean() == pytest.approx(expected, abs=three_standard_errors + 0.04 * expected)
    assert expected < 0.5


@pytest.mark.parametrize("method", [eignet.Quadrature, eignet.Stratified])
def test_cubature_reaches_the_error_of_the_filtered_field(method):
    target = eignet.random_field(Sphere(3), 1, "even")
    built = method(ReLU(1), target).build(2**16)
    least = eignet.degree_of_approximation(target, built.bandwidth)
    most = eignet.degree_of_approximation(target, built.bandwidth / 2)
    assert least < eignet.error(target, built.network).value < 1.5 * most < 0.75


@pytest.mark.parametrize("q", [8, 32])
def test_the_sup_norm_finds_the_poles_of_every_ridge(q):
    target = eignet.random_field(Sphere(q), 1.5, "even")
    network = eignet.MonteCarlo(ReLU(1), target).build(1024).network
    axes = np.eye(q + 1)
    assert eignet.error(target, network, np.inf).value >= np.abs(target(axes) - network(axes)).max()
