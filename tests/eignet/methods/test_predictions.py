"""Predicted curves, against closed forms and against measured errors."""

import numpy as np
import pytest
from scipy import special

import eignet
from eignet import Bessel, Derivative, Matern, MonteCarlo, Quadrature, ReLU, Sphere, Stratified
from eignet.kernels.activations import cos

SIZES = 2.0 ** np.arange(9, 15)


def slope(sizes, errors):
    return -np.polyfit(np.log(sizes), np.log(errors), 1)[0]


@pytest.mark.parametrize("gamma", [0.25, 0.5, 0.75])
def test_the_expected_curve_goes_on_past_the_end_of_the_series(gamma):
    # On T¹ with the activation cos, mode k has the amplitude c k^(−γ−1/2), and then
    # V = (4/π) Σ amplitudes and ‖G‖² = 1/2. Past k = 10⁴ the sums are taken as integrals.
    def sums(bandwidth, summand):
        near = np.arange(1.0, 1e4)
        far = np.geomspace(1e4 - 0.5, bandwidth, 20_001)
        return summand(near).sum() + np.trapezoid(summand(far) * far, np.log(far))

    def kept(k, bandwidth):
        u = np.clip(2 * k / bandwidth - 1, 1e-9, 1 - 1e-9)
        return special.expit(1 / u - 1 / (1 - u))

    power = 2 * gamma + 1
    scale = 2 / (special.zeta(power) - special.zeta(power, 65536))

    def moments(n):
        lost = sums(n, lambda k: k**-power * (1 - kept(k, n)) ** 2) + special.zeta(power, n)
        variation = 4 / np.pi * sums(n, lambda k: k ** (-power / 2) * kept(k, n))
        energy = sums(n, lambda k: k**-power * kept(k, n) ** 2)
        return scale * lost / 2, scale * (variation**2 - energy) / 2

    bias, variance = np.array([moments(n) for n in 2 ** np.arange(15, 62, 0.25)]).T
    sizes = 2.0 ** np.array([40, 50, 60])
    exact = np.sqrt((bias + variance / sizes[:, None]).min(axis=1))
    method = MonteCarlo(eignet.Translation(cos), eignet.rough(eignet.Torus(1), gamma))
    assert method.expected_curve(sizes) == pytest.approx(exact, rel=0.005)


@pytest.mark.parametrize(
    ("method", "r", "gamma", "p", "operator"),
    [
        (Stratified, 1, 2.5, 2, Derivative(0)),  # At the boundary, under the theorem.
        (Stratified, 2, 1.5, 2, Derivative(1)),
        pytest.param(Stratified, 1.5, 1.2, 4, Bessel(0.5), marks=pytest.mark.full),
        (Quadrature, 1, 1.7, np.inf, Derivative(0)),
        (Quadrature, 1, 2, np.inf, Derivative(0)),  # At γ = r + 1, the poles cost a factor log M.
        (Quadrature, 2, 6, 1, Derivative(1)),
    ],
)
def test_a_cubatures_predicted_slope_is_near_the_measured_one(method, r, gamma, p, operator):
    kernel = ReLU(r)
    built = method(kernel, eignet.rough(Sphere(2), gamma, kernel.parity))
    networks = [[one.network for one in built.build_each(SIZES, seed)] for seed in range(3)]
    errors = [[eignet.error(built.target, n, p, operator).value for n in row] for row in networks]
    neurons = [len(network) for network in networks[0]]
    shapes = built.predicted_curves(SIZES, p, operator, largest=int(SIZES[-1]))
    predicted = min(slope(neurons, shape) for shape in shapes)
    # It is a least slope, and three seeds on five doublings leave some 0.03 of noise.
    assert -0.04 < slope(neurons, np.mean(errors, axis=0)) - predicted < 0.12


def test_a_prediction_follows_the_documented_bandwidth_and_not_the_one_in_use():
    class Frozen(Quadrature):
        def bandwidth(self, size):
            return 8.0

    target = eignet.rough(Sphere(2), 1, "even")
    sound, frozen = (kind(ReLU(1), target).predicted_curves(SIZES) for kind in (Quadrature, Frozen))
    np.testing.assert_array_equal(frozen, sound)
    assert slope(SIZES, frozen[0]) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("kernel", "a", "theorem"),
    [
        (ReLU(2), 1, "4.1"),
        (ReLU(1.5), 1, "4.2"),
        (ReLU(1), 0.5, "beyond 4.1"),
        (Matern(3), 0, "beyond 4.1"),
    ],
)
def test_a_rate_beyond_its_theorem_is_marked(kernel, a, theorem):
    rate = Quadrature(kernel, eignet.rough(Sphere(2), 2, kernel.parity)).rate(2, a)
    assert (rate.theorem, bool(rate.beyond_theorem)) == (theorem, theorem.startswith("beyond"))


def test_the_largest_size_is_the_last_that_is_resolved():
    method = Quadrature(ReLU(1), eignet.rough(Sphere(1), 1, "even"))
    largest = method.largest_size()
    assert [bool(method.build(size).unresolved) for size in (largest, 2 * largest)] == [False, True]


@pytest.mark.parametrize("method", [MonteCarlo, Quadrature])
def test_a_factor_on_a_box_is_never_called_outside_it(method):
    def factor(x):
        assert x.shape[1] == 1
        return x[:, 0]

    box = eignet.Box(1)
    target = eignet.OwnTarget(box, lambda x: np.abs(x[:, 0] - 0.3), smoothness=1.5)
    built = method(eignet.Lifted(ReLU(1), box), target)
    shapes = built.predicted_curves(SIZES[:3], 2, eignet.Multiplication(factor), largest=2048)
    assert np.isfinite(shapes).all()
