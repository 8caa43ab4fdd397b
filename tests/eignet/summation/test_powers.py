"""Every path through PowerSum against the plain sum in extended precision."""

import numpy as np
import pytest

from eignet.summation import PowerSum, powers
from eignet.summation.trees import cells

# A thousandth of what the docs promise, as a share of Σ|w φ| or of Σ|w| if that is more.
TOLERANCE = 1e-13
# Each pair compiles its own kernels, so these cover every branch without being a full grid.
POWERS = [
    (1, "positive"),
    (2, "positive"),
    (0, "positive"),
    (3, "odd"),
    (1.3, "even"),
    (1.5, "positive"),
    (-0.5, "odd"),
]


def unit(rng, count, d):
    vectors = rng.normal(size=(count, d))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def assert_plain(centers, weights, power, sides, x):
    sums = PowerSum(centers, weights, power, sides)(x)
    assert sums.shape == (len(x), *np.shape(weights)[1:])
    assert sums.dtype == np.float64
    some = np.unique(np.linspace(0, len(x) - 1, 40).astype(int))
    t = (x[some].astype(np.longdouble) @ centers.T.astype(np.longdouble)).astype(float)
    size = np.where(t == 0, 1, np.abs(t)) ** power * (t != 0)
    values = size * np.where(t > 0, 1, {"positive": 0, "even": 1, "odd": -1}[sides])
    # Below the first power, the rounding of x·y itself is magnified near the kink.
    slopes = size / np.where(t == 0, 1, np.abs(t)) * (power != 0) / 100
    scale = np.maximum(np.maximum(size, slopes), 1) @ np.abs(weights)
    assert np.all(np.abs(sums[some] - values @ weights) <= TOLERANCE * scale)


@pytest.fixture(params=["pairs", "tree", "uncopied tree"])
def path(request, monkeypatch):
    monkeypatch.setattr(powers, "tree_pays", lambda *_: request.param != "pairs")
    if request.param == "uncopied tree":
        monkeypatch.setattr(cells, "_COPY_BYTES", 0)
        monkeypatch.setattr(cells, "_PART", 1000)


@pytest.mark.usefixtures("path")
@pytest.mark.parametrize(("power", "sides"), POWERS)
class TestEachPath:
    def test_odd_sizes(self, power, sides):
        rng = np.random.default_rng(0)
        for d in (2, 3, 4, 6) if power % 1 == 0 else (2, 3):
            for count, n in [(1, 1), (3, 33), (37, 1), (1021, 31), (9001, 257)]:
                weights = rng.normal(size=[(count,), (count, d)][rng.integers(2)])
                assert_plain(unit(rng, count, d), weights, power, sides, unit(rng, n, d))

    @pytest.mark.parametrize("d", [2, 3])
    def test_lattices_on_kinks_and_on_the_edges_of_boxes(self, power, sides, d):
        # Small whole coordinates make x·y exact and often 0. Zero vectors are among them.
        rng = np.random.default_rng(1)
        centers, x = rng.integers(-8, 9, (20000, d)) / 8, rng.integers(-2, 3, (300, d)) / 2
        x[0] = 0
        assert_plain(centers, rng.normal(size=20000), power, sides, x)

    def test_clusters_and_vectors_of_any_length(self, power, sides):
        rng = np.random.default_rng(2)
        centers = ([1, 1, 0.3] + 1e-3 * unit(rng, 5000, 3)) * 10 ** rng.uniform(-3, 3, (5000, 1))
        x = ([1, -1, 0] + 1e-2 * unit(rng, 99, 3)) * 10 ** rng.uniform(-3, 0, (99, 1))
        weights = rng.normal(size=5000)
        sums = PowerSum(centers, weights, power, sides)(x)
        lengths = np.linalg.norm(centers, axis=1)
        normalised = PowerSum(centers / lengths[:, None], weights * lengths**power, power, sides)
        assert sums == pytest.approx(normalised(x), rel=1e-6)
        assert_plain(centers / 1e3, weights, power, sides, x)

    def test_float32_and_strided_input(self, power, sides):
        rng = np.random.default_rng(3)
        centers, x = np.asfortranarray(unit(rng, 3001, 3), np.float32), unit(rng, 200, 6)[::-2, ::2]
        assert_plain(centers, rng.normal(size=6002).astype(np.float32)[::2], power, sides, x)


@pytest.mark.parametrize(("power", "sides"), POWERS)
def test_the_default_path_in_every_dimension(power, sides):
    rng = np.random.default_rng(4)
    for d in (2, 3, 4, 5, 9, 33, 129):
        count = 20001 if d < 5 else 501
        assert_plain(unit(rng, count, d), rng.normal(size=count), power, sides, unit(rng, 333, d))


@pytest.mark.parametrize("power", [-0.99, 0.01, 0.5, 2.4, 5.9])
@pytest.mark.parametrize("d", [2, 3])
def test_the_series_of_other_fractional_powers(power, d):
    # With all weights positive and all centres in a corner, no error of truncation cancels.
    rng = np.random.default_rng(5)
    centers = (1 - 1e-3 * rng.random((10000, d))) / np.sqrt(d)
    assert_plain(centers, np.ones(10000), power, "even", unit(rng, 200, d))


@pytest.mark.parametrize(
    ("power", "sides"),
    [(0.3, "positive"), (0.5, "even"), (-0.5, "odd"), (20.5, "even"), (127.5, "even")],
)
def test_a_power_keeps_its_relative_accuracy_at_every_scale(power, sides):
    reach = min(900, 800 / abs(power))
    t = 2 ** np.random.default_rng(6).uniform(-reach, reach, 5000)
    values = PowerSum([[1.0, 0.0]], [1.0], power, sides)(np.c_[np.r_[t, -t, 0], np.ones(10001)])
    mirror = {"positive": 0, "even": 1, "odd": -1}[sides]
    np.testing.assert_allclose(
        values, np.r_[t**power, mirror * t**power, 0], rtol=4e-15 * (1 + abs(power))
    )


@pytest.mark.parametrize("power", [1, 1.3])
def test_a_result_does_not_depend_on_earlier_calls(power):
    rng = np.random.default_rng(7)
    arguments = (
        unit(rng, 10000, 3),
        rng.normal(size=10000),
        power,
        "positive" if power == 1 else "even",
    )
    used, x = PowerSum(*arguments), unit(rng, 70001, 3)
    together = used(x)
    assert np.array_equal(used(x[:5]), PowerSum(*arguments)(x[:5]))
    assert np.array_equal(used(x[-300:]), PowerSum(*arguments)(x[-300:]))
    # The number of points decides how the sum is cut, and so its rounding.
    assert np.abs(used(x[-300:]) - together[-300:]).max() < TOLERANCE * np.abs(arguments[1]).sum()


def test_no_centres_and_no_points():
    assert PowerSum(np.zeros((0, 3)), [], 1, "positive")(np.eye(3)).tolist() == [0, 0, 0]
    assert PowerSum(np.eye(3), np.eye(3), 1, "positive")(np.zeros((0, 3))).shape == (0, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": [1, 2]}, "3 centers need 3 weights"),
        ({"weights": [1, 2, np.inf]}, "weights must be finite"),
        ({"centers": np.full((3, 3), np.nan)}, "centers must be finite"),
        ({"centers": np.zeros((3, 0))}, "centers must have the shape"),
        ({"x": np.ones((2, 4))}, r"x must have the shape \(any, 3\), not \(2, 4\)"),
        ({"x": [[0, np.nan, 0]]}, "x must be finite"),
        ({"x": 1j * np.eye(3)}, "x must be real"),
        ({"power": -1}, "above -1"),
        ({"sides": "both"}, "sides must be one of"),
    ],
)
def test_bad_arguments_are_named(change, message):
    good = {"centers": np.eye(3), "weights": [1, 2, 3], "power": 1, "sides": "even", "x": np.eye(3)}
    *arguments, x = (good | change).values()
    with pytest.raises(ValueError, match=message):
        PowerSum(*arguments)(x)
