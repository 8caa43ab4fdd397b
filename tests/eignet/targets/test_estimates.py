"""Smoothness and β are estimated where a spectrum has settled, and only there."""

import numpy as np
import pytest

import eignet
from eignet import Activation, Box, InadmissibleError, MatrixKernel, OwnTarget, Sphere, Torus
from eignet.kernels.periodic import PeriodicActivation

S1, S2 = Sphere(1), Sphere(2)


def angle(x):
    return np.arctan2(x[:, 1], x[:, 0])


def distance(x, centre):
    return np.linalg.norm(x - centre, axis=1)


def in_float32(function):
    return lambda x: function(x.astype(np.float32))


def lacunary(base, terms):
    return lambda x: sum(np.cos(base**k * angle(x)) / base**k for k in range(1, terms + 1))


# A singularity like distance^s, on a set of codimension c, has the smoothness s + c/p in L^p.
ROUGH = {
    "lacunary": (S1, lacunary(2, 21), 2, 1),
    "lacunary, sup": (S1, lacunary(2, 21), np.inf, 1),
    "lacunary with gaps": (S1, lacunary(3, 13), 2, 1),
    "cusp on the grid": (S1, lambda x: np.abs(x[:, 1]) ** 0.3, 2, 0.8),
    "jump": (S1, lambda x: x[:, 1] > 0.3, 2, 0.5),
    "float32": (S1, in_float32(lambda x: np.abs(x[:, 1] - 0.3) ** 2.5), 2, 3),
    "under a wave": (S1, lambda x: np.abs(x[:, 1]) / 1000 + np.cos(200 * x[:, 0]), 2, 1.5),
    "point": (S2, lambda x: distance(x, [0.6, 0, 0.8]) ** 0.5, 2, 1.5),
    "creases": (Torus(2), lambda x: np.abs(np.sin(x)).prod(axis=1), 4, 1.25),
    "face": (Box(1), lambda x: x[:, 0] ** 0.5, 4, 0.75),
    "corner": (Box(2), lambda x: distance(x, 0) ** (2 / 3) * np.sin(2 * angle(x) / 3), 2, 5 / 3),
    "oblique": (Box(2), lambda x: np.abs(x[:, 0] - 0.3 * x[:, 1] - 0.2) ** 2.5, 2, 3),
}


@pytest.mark.parametrize(("space", "function", "p", "smoothness"), ROUGH.values(), ids=ROUGH)
def test_a_rough_function_has_its_smoothness_estimated(space, function, p, smoothness):
    assert OwnTarget(space, function).estimate(p) == pytest.approx(smoothness, abs=0.05)


NARROW = {
    "layer": (Box(2), lambda x: np.tanh((x.sum(axis=1) - 1) / 0.01)),
    "layer finer than any grid": (Box(2), lambda x: np.tanh((x.sum(axis=1) - 1) / 0.0002)),
    "bump": (Box(2), lambda x: np.exp(-((distance(x, 0.5) / 0.02) ** 2))),
    "narrower bump": (Box(2), lambda x: np.exp(-((distance(x, 0.5) / 0.005) ** 2))),
    "wave": (S2, lambda x: np.cos(100 * x[:, 0])),
    "layer finer than the transform": (S2, lambda x: np.tanh(2000 * x[:, 1])),
    "rounded kink": (S1, lambda x: np.hypot(x[:, 1], 1e-4)),
}


@pytest.mark.parametrize(("space", "function"), NARROW.values(), ids=NARROW)
def test_a_narrow_smooth_feature_is_not_taken_for_roughness(space, function):
    assert not np.isfinite(OwnTarget(space, function).estimate(2))


@pytest.mark.parametrize("space", [S1, Box(1), Box(2)], ids=str)
def test_a_smooth_function_in_float32_is_seen_to_be_smooth(space):
    assert OwnTarget(space, in_float32(lambda x: np.exp(x[:, 0]))).estimate(2) == np.inf


def distances(count):
    x = np.linspace(0, 1, count)
    return np.abs(x - x[:, None])


def matern(d):
    """Of the order 3/2, whose eigenvalues on an interval fall like ℓ^−4."""
    return (1 + d) * np.exp(-d)


def test_on_a_data_defined_space_too_only_a_settled_spectrum_gives_an_estimate():
    space = MatrixKernel(np.exp(-distances(1000))).inputs
    kink = OwnTarget(space, lambda x: np.abs(x[:, 0] - 0.4))
    # The rows in use are a random four fifths, which blurs the basis at its highest frequencies.
    assert kink.estimate(2) == pytest.approx(1.5, abs=0.1)
    assert np.isnan(OwnTarget(space, lambda x: np.exp(-((x[:, 0] - 0.4) ** 2) / 1e-4)).estimate(2))


def test_a_matrix_in_float32_has_the_type_and_the_leading_spectrum_of_the_exact_one():
    exact = np.exp(-((distances(1000) / 0.1) ** 2))
    kernel, rounded = MatrixKernel(exact), MatrixKernel(exact.astype(np.float32).astype(float))
    assert kernel.type(1) == rounded.type(1) == np.inf
    assert 25 < rounded.rank < kernel.rank
    leading = kernel.singular_values[: int(rounded.rank)]
    assert rounded.singular_values == pytest.approx(leading, rel=0.2, abs=0)


@pytest.mark.parametrize("length", [0.1, 0.2, 0.3])
def test_a_matrix_saved_to_six_decimals_keeps_its_type(length):
    kernel = MatrixKernel(matern(distances(1000) / length).round(6))
    assert kernel.type(1) == pytest.approx(4, abs=0.1)
    assert kernel.rank < 200


def test_a_matrix_whose_spectrum_has_not_settled_has_no_type_but_can_be_used():
    kernel = MatrixKernel(matern(distances(400) / 0.0125))
    assert np.isnan(kernel.type(1))
    assert kernel.rank == 320  # All the rows in use: a slow start is no rounding floor.
    target = OwnTarget(kernel.inputs, lambda x: np.sin(3 * x[:, 0]))
    for method in (eignet.MonteCarlo, eignet.LeastSquares, eignet.Greedy):
        small, large = method(kernel, target).build_each([8, 128])
        assert eignet.error(target, large.network).value < eignet.error(target, small.network).value


@pytest.mark.parametrize("make", [MatrixKernel, eignet.point_cloud])
def test_complex_data_are_refused(make):
    with pytest.raises(InadmissibleError, match="must be real"):
        make(np.exp(1j * distances(200)))


ACTIVATIONS = {
    "ReLU in float32": (in_float32(lambda t: np.maximum(t, 0)), 1),
    "ELU in float32": (in_float32(lambda t: np.where(t > 0, t, np.expm1(t))), 2),
    "tanh in float32": (in_float32(np.tanh), np.inf),
    "sharp tanh": (lambda t: np.tanh(200 * t), np.inf),
    "sharp softplus": (lambda t: np.logaddexp(0, 500 * t), np.inf),
    "kink beside a sharp bend": (lambda t: np.tanh(200 * t) + np.abs(t), 1),
    "too sharp to tell": (lambda t: np.tanh(20_000 * t), np.nan),
}


@pytest.mark.parametrize(("function", "kink"), ACTIVATIONS.values(), ids=ACTIVATIONS)
def test_an_activations_type_comes_from_its_kinks_and_not_its_rounding(function, kink):
    kernel = Activation(function)
    for q in (2, 5):
        assert kernel.type(q) == pytest.approx(kink + (q + 1) / 2, abs=0.02, nan_ok=True)
    periodic = PeriodicActivation(lambda t: function(np.cos(t)))
    assert periodic.smoothness == pytest.approx(kink, nan_ok=True)


def test_a_sharp_activation_is_evaluated_exactly():
    x = S2.sample(2000, np.random.default_rng(0))
    network = eignet.Network(Activation(lambda t: np.tanh(500 * t)), [[0, 0, 1]], [1])
    assert network(x) == pytest.approx(np.tanh(500 * x[:, 2]), abs=1e-12)


def test_a_derivative_is_not_taken_from_differences_of_rounded_values():
    def relu(t):
        return np.maximum(t, 0)

    Activation(relu).check_order(1, bessel=False)
    with pytest.raises(InadmissibleError, match="use float64"):
        Activation(in_float32(relu)).check_order(1, bessel=False)
    t = np.linspace(0, 6, 50)
    slope = PeriodicActivation(in_float32(np.cos)).table(1)  # Smooth, so it has a series.
    assert slope(t) == pytest.approx(-np.sin(t), abs=1e-6)
