"""Sup norms, against dense searches."""

import numpy as np
import pytest

import eignet
from eignet import Box, ReLU, Sphere
from eignet.spaces.sphere import random_rotation


def dense_maximum(target, network, points, spacing):
    """The best of the points, and of ever closer clouds about the best so far."""
    rng = np.random.default_rng(5)
    heights = np.abs(target(points) - network(points))
    for kept, trials, radius in [(2000, 8, 1), (500, 16, 0.5), (100, 32, 0.2), (30, 64, 0.05)]:
        best = points[np.argsort(heights)[-kept:]]
        cloud = target.space.nearby(np.repeat(best, trials, axis=0), radius * spacing, rng)
        points = np.vstack([best, cloud])
        heights = np.abs(target(points) - network(points))
    return heights.max()


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.full)


@pytest.mark.parametrize(("q", "size"), [(3, 2**15), (4, 2**14), slow(3, 2**18), slow(4, 2**18)])
def test_the_search_finds_the_poles_of_a_turned_rule(q, size):
    target = eignet.rough(Sphere(q), 5, "even")
    network = eignet.Quadrature(ReLU(1), target).build(size, seed=0).network
    poles = random_rotation(q + 1, np.random.default_rng(0))  # The turn that this seed gives.
    rng, spacing = np.random.default_rng(1), 2 * size ** (-1 / q)
    near = target.space.nearby(np.repeat(poles, 1000, axis=0), spacing, rng)
    points = np.vstack([near, target.space.sample(10_000, rng)])
    dense = dense_maximum(target, network, points, spacing)
    assert eignet.error(target, network, np.inf).value == pytest.approx(dense, rel=0.05)


@pytest.mark.parametrize(
    ("q", "size"), [(2, 2**16), slow(2, 2**17), slow(2, 2**18), slow(3, 2**16), slow(3, 2**18)]
)
def test_the_search_keeps_up_with_the_cells_of_stratified_sampling(q, size):
    target = eignet.rough(Sphere(q), 5, "even")
    network = eignet.Stratified(ReLU(1), target).build(size).network
    points = target.space.sample(2 * size, np.random.default_rng(1))
    dense = dense_maximum(target, network, points, 2 * size ** (-1 / q))
    assert eignet.error(target, network, np.inf).value == pytest.approx(dense, rel=0.1)


@pytest.mark.parametrize("method", [eignet.Stratified, eignet.Quadrature])
def test_the_search_finds_where_cusps_cross(method):
    target, size = eignet.rough(Sphere(2), 1, "even"), 4096
    points = target.space.sample(16 * size, np.random.default_rng(1))
    for seed in range(3):
        network = method(ReLU(0.5), target).build(size, seed).network
        dense = dense_maximum(target, network, points, 2 * size**-0.5)
        assert eignet.error(target, network, np.inf).value > 0.95 * dense


def test_the_search_goes_from_corner_to_corner_in_many_dimensions():
    slopes = np.sin(np.arange(32))
    found = eignet.norm(Box(32, -1, 1), lambda x: x @ slopes, np.inf)
    assert found.value == pytest.approx(np.abs(slopes).sum(), rel=0.02)


@pytest.mark.parametrize("level", [0.3, 7.0])
def test_no_norm_of_a_constant_is_above_its_sup_norm(level):
    found = [eignet.norm(Sphere(2), lambda x: np.full(len(x), level), p).value for p in (1, 3)]
    assert max(found) <= level
    assert found == pytest.approx([level] * 2)


def test_the_search_finds_a_peak_among_the_rings_about_a_rules_pole():
    target, size = eignet.rough(Sphere(2), 2, "even"), 2**15
    network = eignet.Quadrature(ReLU(1), target).build(size, seed=0).network
    pole = random_rotation(3, np.random.default_rng(0))[:1]
    points = target.space.nearby(np.repeat(pole, 20_000, axis=0), 0.15, np.random.default_rng(1))
    dense = dense_maximum(target, network, points, 2 * size**-0.5)
    assert eignet.error(target, network, np.inf).value > 0.95 * dense


@pytest.mark.parametrize(("q", "r", "gamma"), [(3, 1, 0.5), (3, 1.5, 3), slow(6, 1, 3)])
def test_a_search_that_a_stand_in_guides_ends_on_the_networks_own_peak(q, r, gamma):
    target = eignet.singularity(Sphere(q), gamma, "even")
    network = eignet.MonteCarlo(ReLU(r), target).build(2**14, seed=q).network
    residual = eignet.Residual(target, network)
    assert residual._guide is not None
    found, summit = residual.norm(np.inf).value, residual._peaks.points[:1]
    assert found == pytest.approx(abs(target(summit) - network(summit))[0])
    points = np.vstack([np.eye(q + 1), target.space.sample(20_000, np.random.default_rng(1))])
    assert found > 0.99 * dense_maximum(target, network, points, 0.3)
