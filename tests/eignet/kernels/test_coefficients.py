"""Kernel spectra and target expansions, against high-precision quadrature and closed forms."""

import mpmath as mp
import numpy as np
import pytest

import eignet
from eignet.kernels import activations
from eignet.spectral.gegenbauer import from_cosines, gegenbauer_sum, root_multiplicities


def normalised_gegenbauer(q, j, t):
    previous, current = mp.mpf(1), t
    for n in range(1, j):
        previous, current = current, ((2 * n + q - 1) * t * current - n * previous) / (n + q - 1)
    return current if j else previous


def spherical_mean(q, j, function):
    """The mean over S^q of function(θ) P_j(cos θ), split at the equator's kink."""
    with mp.workdps(40):
        integral = mp.quad(
            lambda a: function(a) * normalised_gegenbauer(q, j, mp.cos(a)) * mp.sin(a) ** (q - 1),
            mp.linspace(0, mp.pi, 5),
        )
        return float(integral / mp.beta(0.5, mp.mpf(q) / 2))


@pytest.mark.parametrize("q", [1, 2, 7, 128])
@pytest.mark.parametrize("r", [0.5, 1, 1.3, 2, 3])
def test_relu_coefficients_match_quadrature(q, r):
    def activation(angle):
        return abs(mp.cos(angle)) ** r if r % 1 else max(mp.cos(angle), 0) ** r

    degrees = [0, 1, 2, 3, 12, 13]
    exact = [spherical_mean(q, j, activation) for j in degrees]
    assert eignet.ReLU(r).coefficients(q, degrees) == pytest.approx(exact, rel=1e-10, abs=1e-32)


@pytest.mark.parametrize(("q", "r"), [(1, 1), (2, 1.5), (128, 1), (128, 0.3)])
def test_relu_coefficients_keep_their_digits_at_high_degree(q, r):
    j = 100_000
    with mp.workdps(40):
        s = mp.mpf(r)
        exact = mp.gammaprod([mp.mpf(q + 1) / 2, s + 1], [(s - j) / 2 + 1, (s + j + q + 1) / 2])
        exact *= (2 if r % 1 else 1) / 2 ** (s + 1)
    assert eignet.ReLU(r).coefficients(q, [j])[0] == pytest.approx(float(exact), rel=1e-10, abs=0)


def test_relu_coefficients_match_the_published_table():
    # V. Dutordoir, github.com/vdutor/FYR, Appendix 2: three digits, on S².
    published = [0.25, 0.167, 0.0625, 0, -0.0104, 0, 0.00391, 0, -0.00195, 0]
    found = eignet.ReLU(1).coefficients(2, range(10))
    assert [float(f"{value:.3g}") for value in found] == published


@pytest.mark.parametrize("q", [1, 2, 3, 8, 33, 128])
def test_cosine_series_are_expanded_as_quadrature_does(q):
    cosines = np.random.default_rng(q).standard_normal(9)
    found = from_cosines(q, cosines) / root_multiplicities(q, 9)
    for j in (0, 1, 4, 8):
        exact = spherical_mean(
            q, j, lambda a: sum(c * mp.cos(m * a) for m, c in enumerate(cosines))
        )
        assert found[j] == pytest.approx(exact, rel=1e-10, abs=0)


@pytest.mark.parametrize("q", [1, 2, 5, 128])
def test_gegenbauer_sums_are_accurate_up_to_the_poles(q):
    u = np.array([0, 1e-13, 1e-7, 0.3, 1, 1.9, 2 - 1e-9, 2])
    with mp.workdps(30):
        exact = [float(normalised_gegenbauer(q, 501, 1 - mp.mpf(depth))) for depth in u]
    assert gegenbauer_sum(q, np.eye(502)[501], u) == pytest.approx(exact, abs=1e-13)


def test_matern_kernel_on_the_circle_is_a_greens_function():
    theta = np.linspace(0.01, np.pi, 50)
    root = np.sqrt(2)  # Σ e^(ijθ)/(1 + j²/2), in closed form.
    exact = np.pi * root * np.cosh(root * (np.pi - theta)) / np.sinh(root * np.pi)
    assert eignet.Matern(2).profile(1, np.cos(theta)) == pytest.approx(exact, abs=1e-8)


@pytest.mark.parametrize("q", [1, 2, 6])
@pytest.mark.parametrize("r", [1, 1.5, 2])
def test_an_own_relu_has_the_spectrum_type_and_parity_of_the_built_in(q, r):
    own = eignet.Activation(lambda t: np.abs(t) ** r if r % 1 else np.maximum(t, 0) ** r)
    known, degrees = eignet.ReLU(r), np.arange(40)
    assert own.coefficients(q, degrees) == pytest.approx(
        known.coefficients(q, degrees), rel=1e-6, abs=0
    )
    assert own.type(q) == pytest.approx(known.type(q), abs=0.011)
    assert own.parity == known.parity


@pytest.mark.parametrize(
    ("name", "parity"),
    [
        ("tanh", "odd"),
        ("sigmoid", "odd"),
        ("gelu", "even"),
        ("softplus", "even"),
        ("gaussian", "even"),
    ],
)
def test_analytic_activations_have_no_finite_type(name, parity):
    function = getattr(activations, name)
    kernel = eignet.Activation(function)
    exact = [spherical_mean(3, j, lambda a: float(function(np.cos(float(a))))) for j in (2, 3)]
    assert kernel.coefficients(3, [2, 3]) == pytest.approx(exact, abs=1e-13)
    assert (kernel.type(3), kernel.parity) == (np.inf, parity)
    rate = eignet.MonteCarlo(kernel, eignet.rough(eignet.Sphere(3), 1, parity)).rate()
    assert np.isnan(rate.exponent)
    assert "too fast for a finite type" in rate.caveat
