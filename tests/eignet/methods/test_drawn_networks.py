"""Large networks of independent neurons, which are drawn a part at a time."""

import pickle
import tracemalloc

import numpy as np
import pytest

import eignet
from eignet import ReLU, Sphere, Torus
from eignet.kernels.activations import relu_cos
from eignet.network import DrawnNetwork
from eignet.series.bands import points_in_bands

SIZE = 150_000  # Three parts, once they are made small.
SMOOTH = eignet.smooth(Sphere(2), "even")
TWISTED = eignet.Twisted(ReLU(1), eignet.random_rotations(2, 4))
METHODS = {
    "monte-carlo": lambda: eignet.MonteCarlo(ReLU(1), SMOOTH),
    "modewise": lambda: eignet.Modewise(TWISTED, SMOOTH),
    "translation": lambda: eignet.MonteCarlo(eignet.Translation(relu_cos), eignet.smooth(Torus(2))),
    "svd": lambda: eignet.MonteCarlo(eignet.SVD(Sphere(2), Sphere(1), 4, terms=100), SMOOTH),
}


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr("eignet.network._PART_NUMBERS", 1)


@pytest.mark.parametrize("make", METHODS.values(), ids=METHODS)
def test_it_is_the_network_that_would_be_drawn_whole(make, monkeypatch):
    method = make()
    whole = method.build(SIZE, seed=3).network
    error = eignet.error(method.target, whole)
    monkeypatch.setattr("eignet.network._PART_NUMBERS", 1)
    drawn = method.build(SIZE, seed=3).network
    assert isinstance(drawn, DrawnNetwork)
    assert not isinstance(whole, DrawnNetwork)
    assert [len(part) for part in drawn.parts()] == [65_536, 65_536, 18_928]
    assert drawn.total_variation == pytest.approx(whole.total_variation)

    in_parts = eignet.error(method.target, drawn)
    assert in_parts.value == pytest.approx(error.value, rel=1e-9)
    assert np.array_equal(drawn.centers, whole.centers)
    assert np.array_equal(drawn.weights, whole.weights)
    assert eignet.error(method.target, drawn) == in_parts  # Now that it is held.


@pytest.mark.usefixtures("small_parts")
def test_networks_from_one_generator_are_independent():
    method, rng = METHODS["monte-carlo"](), np.random.default_rng(0)
    first, second = (method.build(SIZE, rng).network for _ in range(2))
    longitudes = [np.arctan2(*network.centers[:, 1:].T) for network in (first, second)]
    assert len(np.intersect1d(*longitudes)) == 0


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize("p", [1, 2])
def test_memory_does_not_grow_with_the_size(p):
    method, peaks = METHODS["monte-carlo"](), []
    eignet.error(SMOOTH, method.build(SIZE).network, p)
    for size in (2**18, 2**20):
        network = method.build(size).network
        tracemalloc.start()
        eignet.error(SMOOTH, network, p)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.usefixtures("small_parts")
def test_one_that_is_too_large_to_hold_has_values_and_errors_but_no_arrays(monkeypatch):
    method, x = METHODS["monte-carlo"](), Sphere(2).sample(5, np.random.default_rng(0))
    own = eignet.OwnTarget(Sphere(2), SMOOTH)
    held = method.build(SIZE).network
    expected = held(x), held.derivative(1)(x), eignet.error(own, held).value
    monkeypatch.setattr("eignet.network.MOST_HELD", SIZE - 1)
    network = method.build(SIZE).network
    assert network(x) == pytest.approx(expected[0])
    assert network.derivative(1)(x) == pytest.approx(expected[1])
    assert eignet.error(own, network).value == pytest.approx(expected[2])
    with pytest.raises(eignet.InadmissibleError, match="150,000 neurons is too large to hold"):
        network.arrays()


@pytest.mark.usefixtures("small_parts")
def test_a_subclass_that_draws_its_own_way_is_not_bypassed():
    class Halved(eignet.MonteCarlo):
        def discretise(self, polynomial, size, rng):
            points, weights = super().discretise(polynomial, size, rng)
            return points, weights / 2

    usual, halved = (kind(ReLU(1), SMOOTH).build(SIZE) for kind in (eignet.MonteCarlo, Halved))
    assert halved.total_variation == pytest.approx(usual.total_variation / 2)


@pytest.mark.parametrize("q", [1, 2, 7])
def test_points_in_bands_are_those_of_plain_numpy(q):
    """Stored errors depend on these numbers."""
    chosen, rng = np.repeat([0, 1, 300, 511], 50), np.random.default_rng(4)
    theta, normals = (chosen + rng.random(200)) * np.pi / 512, rng.standard_normal((200, q))
    around = normals * (np.sin(theta) / np.linalg.norm(normals, axis=1))[:, None]
    found = points_in_bands(q, 512, chosen, np.random.default_rng(4))
    assert found == pytest.approx(np.c_[np.cos(theta), around], abs=2e-15)


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize("size", [100, SIZE])
def test_a_network_can_be_pickled_after_it_is_used(size):
    network, x = METHODS["monte-carlo"]().build(size).network, np.eye(3)
    values = network(x)
    assert np.array_equal(pickle.loads(pickle.dumps(network))(x), values)
