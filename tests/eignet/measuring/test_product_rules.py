"""The L² error of a product rule on S², much of which lies along the rule's equator."""

import numpy as np
import pytest

import eignet
from eignet import ReLU, Sphere
from eignet.measuring.suspects import latitudes_of
from eignet.probing.latitudes import Latitudes
from eignet.spaces.sphere import random_rotation

TARGET = eignet.rough(Sphere(2), 5, "even")


def test_the_density_of_latitudes_is_that_of_their_points():
    rng = np.random.default_rng(0)
    law = Latitudes(random_rotation(3, rng), 0.01)
    x = law.draw(100_000, rng)[0]
    shares = 1 / law.density(x)
    assert shares.mean() == pytest.approx(1, rel=1e-3)
    assert shares @ x[:, 0] ** 4 / len(x) == pytest.approx(1 / 5, rel=0.02)
    assert np.abs(shares @ x / len(x)).max() < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_a_grid_that_is_graded_towards_the_equator(seed):
    network = eignet.Quadrature(ReLU(1), TARGET).build(2**14, seed).network
    edges = np.append(0, np.geomspace(1e-4, np.pi / 2, 3000))  # The error is even.
    rng = np.random.default_rng(9)
    phi = np.repeat((edges[1:] + edges[:-1]) / 2, 64)
    turn = rng.uniform(0, 2 * np.pi, len(phi))
    x = np.c_[np.sin(phi), np.cos(phi) * np.cos(turn), np.cos(phi) * np.sin(turn)]
    x = x @ random_rotation(3, np.random.default_rng(seed))
    exact = np.sqrt(np.repeat(np.diff(np.sin(edges)), 64) @ (TARGET(x) - network(x)) ** 2 / 64)
    found = eignet.error(TARGET, network)
    assert found.value == pytest.approx(exact, rel=1.5 * found.uncertainty + 0.005)
    assert not found.unresolved


def test_only_a_product_rule_has_latitudes():
    for method in (eignet.Quadrature, eignet.Stratified, eignet.MonteCarlo):
        network = method(ReLU(1), TARGET).build(2**13).network
        assert (latitudes_of(network) is not None) == (method is eignet.Quadrature)
