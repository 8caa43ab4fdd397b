"""A kernel gets what its interfaces allow, and is refused the rest in plain words."""

import numpy as np
import pytest

import eignet
from eignet import Bessel, Box, Derivative, InadmissibleError, Network, OwnTarget, Sphere, Torus
from eignet.measuring.residual import check_measurable

SPECTRAL = [eignet.MonteCarlo, eignet.Modewise, eignet.Stratified, eignet.Quadrature]
FITTED = [eignet.LeastSquares, eignet.Greedy]
SIZES = np.array([1.0, 16, 256])


class Gaussian(eignet.Kernel):
    def features(self, x):
        return lambda centers: np.exp(-4 * ((centers[:, None] - x) ** 2).sum(axis=2))


class GaussianWithGradient(Gaussian, eignet.DifferentiableKernel):
    def regularity(self, q):
        return eignet.Regularity(np.inf, q)

    def derivative(self, centers, weights, order):
        def gradient(x):
            neurons = self.features(x)(centers)
            return 8 * np.einsum("m,mn,mnc->nc", weights, neurons, centers[:, None] - x)

        return gradient


class Green(eignet.TypedKernel):
    """2π times the Green's function of 1 − d²/dx² on T¹, whose spectrum is 1/(1 + k²)."""

    def features(self, x):
        return lambda y: np.pi * np.cosh(np.pi - (y - x.T) % (2 * np.pi)) / np.sinh(np.pi)

    def type(self, q):
        return 2


class GreenWithSpectrum(Green, eignet.SpectralKernel):
    def density(self, polynomial):
        return polynomial.times(1 + polynomial.frequencies**2)

    def mean_square(self, q, measure):
        return float(((1 + np.arange(-1000.0, 1001) ** 2) ** -2).sum())


def zero_on(space):
    return OwnTarget(space, lambda x: np.zeros(len(x)), smoothness=np.inf)


def test_a_formula_gives_a_network_and_its_export():
    rng = np.random.default_rng(0)
    # More of both than one block holds, and no multiple of it.
    centers, weights, x = rng.random((700, 2)), rng.standard_normal(700), rng.random((1100, 2))
    network = Network(Gaussian(), centers, weights)
    arrays = network.arrays()
    expected = [
        arrays["weights"] @ np.exp(-4 * np.linalg.norm(arrays["centers"] - point, axis=1) ** 2)
        for point in x
    ]
    assert network(x) == pytest.approx(expected, abs=1e-12)
    assert network(x[:0]).shape == (0,)


@pytest.mark.parametrize("p", [1, 2, 6, np.inf])
def test_a_formula_has_errors_in_every_norm(p):
    network = Network(Gaussian(), [[0.5]], [1.0])
    # The integral of exp(−4p x²) over the line, of which the box misses under 1e-10.
    exact = 1 if p == np.inf else (np.sqrt(np.pi / (4 * p)) / 6) ** (1 / p)
    found = eignet.error(zero_on(Box(1, -3, 3)), network, p)
    assert found.value == pytest.approx(exact, rel=1e-3)
    assert not found.unresolved


@pytest.mark.parametrize("method", FITTED)
@pytest.mark.parametrize("space", [Box(1), Sphere(1)], ids=str)
def test_a_formula_can_be_fitted_but_has_no_rate(method, space):
    target = OwnTarget(space, lambda x: np.sin(3 * x[:, 0]), smoothness=4)
    fitted = method(Gaussian(), target)
    assert eignet.error(target, fitted.build(40).network).value < 1e-3
    rate = fitted.rate()
    assert np.isnan(rate.exponent)
    assert rate.smoothness == 4
    assert "declares no type" in rate.caveat
    assert np.isnan(fitted.predicted_curves(SIZES)).all()


@pytest.mark.parametrize("method", SPECTRAL)
@pytest.mark.parametrize("kernel", [Gaussian(), GaussianWithGradient(), Green()])
def test_spectral_methods_refuse_a_kernel_without_a_spectrum(method, kernel):
    with pytest.raises(InadmissibleError, match="needs the kernel's spectrum"):
        method(kernel, eignet.rough(Torus(1), 1))


@pytest.mark.parametrize(
    ("kernel", "operator", "words"),
    [
        (Gaussian(), Derivative(1), "gives no derivatives"),
        (Gaussian(), eignet.Multiplication(lambda x: x[:, 0], Derivative(2)), "no derivatives"),
        (Gaussian(), Bessel(-1), "BesselKernel"),
        (GaussianWithGradient(), Bessel(0.5), "BesselKernel"),
    ],
)
def test_an_operator_that_the_kernel_lacks_is_refused(kernel, operator, words):
    target, network = zero_on(Box(1)), Network(kernel, [[0.5]], [1.0])
    check_measurable(kernel, target, 2, Bessel(0))
    with pytest.raises(InadmissibleError, match=words):
        check_measurable(kernel, target, 2, operator)
    with pytest.raises(InadmissibleError, match=words):
        eignet.error(target, network, 2, operator)
    with pytest.raises(InadmissibleError, match=words):
        operator(network)


def test_a_gradient_gives_errors_of_order_one():
    network = Network(GaussianWithGradient(), [[0.0]], [1.0])
    found = eignet.error(zero_on(Box(1, -3, 3)), network, np.inf, Derivative(1))
    assert found.value == pytest.approx(np.sqrt(8 / np.e), rel=1e-4)  # At x² = 1/8.


def test_a_type_gives_a_rate_but_none_for_derivatives():
    method = eignet.Greedy(Green(), eignet.rough(Torus(1), 2))
    assert method.rate().exponent == pytest.approx(2 / (1 + 2 * 2))  # γ/(q + 2β)
    assert np.isfinite(method.predicted_curves(SIZES)).all()
    assert "no derivatives" in method.rate(a=1).caveat


def test_a_spectrum_gives_sampling_but_no_cubature():
    kernel, target = GreenWithSpectrum(), eignet.rough(Torus(1), 1)
    built = [eignet.MonteCarlo(kernel, target).build(512, seed) for seed in range(32)]
    squares = [eignet.error(target, each.network).value ** 2 for each in built]
    # The root mean square of 32 seeds has a standard error of some 5%.
    assert np.sqrt(np.mean(squares)) == pytest.approx(built[0].expected_error, rel=0.15)
    with pytest.raises(InadmissibleError, match="needs a zonal kernel"):
        eignet.Quadrature(kernel, target)


@pytest.mark.parametrize(
    ("spoil", "words"), [(np.transpose, "one row for each centre"), (lambda g: 1j * g, "complex")]
)
def test_malformed_features_are_refused(spoil, words):
    class Spoilt(Gaussian):
        def features(self, x):
            return lambda centers: spoil(Gaussian().features(x)(centers))

    with pytest.raises(ValueError, match=words):
        eignet.LeastSquares(Spoilt(), zero_on(Box(1)))
    with pytest.raises(ValueError, match=words):
        Network(Spoilt(), [[0.5]], [1.0])([[0.1], [0.2]])
