"""Errors against `rough` and `random_field` are those against their infinite series."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import fft

import eignet
from eignet import Bessel, Derivative, Multiplication, Quadrature, ReLU, Sphere, Torus
from eignet.measuring.tail import with_tail
from eignet.operators import IDENTITY
from eignet.probing.norms import Measurement
from eignet.targets.tail import lattice_tail

S1 = Sphere(1)


def rudin_shapiro(count):
    first, second = np.ones(1), np.ones(1)
    while len(first) < count:
        first, second = np.append(first, second), np.append(first, -second)
    return first[:count]


@pytest.mark.parametrize(
    ("make", "space", "parity", "end", "tolerance"),
    [  # Fixed sizes follow the law closely. Random ones vary by √(2 / their number).
        (eignet.rough, S1, "even", 65536, 1e-3),
        (eignet.rough, Sphere(3), "odd", 65536, 1e-3),
        (eignet.rough, Sphere(33), "both", 65536, 1e-3),
        (eignet.rough, Torus(1), "both", 65536, 1e-3),
        (eignet.rough, Torus(2), "both", 1024, 1e-3),
        (eignet.rough, Torus(5), "both", 1024, 0.03),
        (eignet.random_field, S1, "odd", 65536, 0.03),
        (eignet.random_field, Sphere(2), "even", 512, 0.03),
        (eignet.random_field, Sphere(12), "even", 2048, 0.05),
        (eignet.singularity, Torus(2), "both", 1024, 1e-3),
    ],
)
def test_the_tail_continues_the_last_octaves_of_the_series(make, space, parity, end, tolerance):
    target = make(space, 0.3, parity)
    frequencies, coefficients = target.series.frequencies, target.series.coefficients
    last = frequencies >= end / 4
    for order in (0, 0.2, -1):
        octaves = (coefficients[last] ** 2 * frequencies[last] ** (2 * order)).sum()
        geometric_sum = octaves / (4 ** (2 * (target.smoothness() - order)) - 1)
        assert target.tail_energy(order) == pytest.approx(geometric_sum, rel=tolerance, abs=0)
    energies = np.array([target.energy_from(end * 4.0**k) for k in (-1, 0, 1, 20)])
    power_law = target.tail_energy() * 4.0 ** (-2 * target.smoothness() * np.array([-1, 0, 1, 20]))
    assert energies == pytest.approx(power_law, rel=tolerance, abs=0)


def test_targets_without_a_tail_and_own_targets_are_measured_as_they_are():
    own = eignet.OwnTarget(S1, lambda x: np.abs(x[:, 1]) ** 0.1)
    assert own.tail_energy() == own.tail > 0
    assert eignet.smooth(S1).tail_energy(1) == eignet.rough(S1, 2000, "even").tail_energy() == 0
    found = Measurement(1e-3, 0.01)
    for target in (own, eignet.smooth(S1), eignet.singularity(Torus(1), 0.1)):
        assert with_tail(found, target, IDENTITY, 2) == found


@pytest.mark.parametrize("gamma", [0.2, 0.3, 0.4])
def test_quadrature_has_the_exponent_gamma_in_every_norm(gamma):
    method, sizes = Quadrature(ReLU(1), eignet.rough(S1, gamma, "even")), 2 ** np.arange(8, 15)
    residuals = [
        eignet.Residual(method.target, built.network, bandwidth=built.bandwidth)
        for built in method.build_each(sizes)
    ]
    # Without the tail these slopes are 0.02 to 0.05 too steep, and 0.05 to 0.1 in the sup norm,
    # where one network a size leaves more scatter.
    for p, tolerance in [(1, 0.01), (2, 0.01), (4, 0.01), (np.inf, 0.03)]:
        errors = [residual.norm(p).value for residual in residuals]
        assert -np.polyfit(np.log(sizes), np.log(errors), 1)[0] == pytest.approx(
            gamma, abs=tolerance
        )


@pytest.mark.parametrize(
    ("gamma", "operator", "multiplier", "factor_norm"),
    [
        (0.1, IDENTITY, lambda m: 1, 1),
        (1.1, Derivative(1), lambda m: m, 1),
        (2.1, Derivative(2), lambda m: m**2, 1),
        (0.6, Bessel(0.5), lambda m: (1 + m**2) ** 0.25, 1),
        (0.05, Bessel(-0.05), lambda m: (1 + m**2) ** -0.025, 1),
        (1.1, Multiplication(lambda x: 3 * x[:, 0], Derivative(1)), lambda m: m, 3 / 2**0.5),
    ],
)
def test_the_l2_error_is_parsevals_sum_to_infinity(gamma, operator, multiplier, factor_norm):
    target = eignet.rough(S1, gamma)
    near = eignet.sigma(target, 1024)
    of_target, of_near = operator(target), operator(near)
    found = eignet.norm(S1, lambda x: of_target(x) - of_near(x))
    m = np.arange(1.0, 2**18)
    squares = m ** (-2 * gamma - 1) / (m[:65535] ** (-2 * gamma - 1)).sum()
    terms = squares * (multiplier(m) * (1 - eignet.low_pass(m / 1024))) ** 2
    exact = factor_norm * np.sqrt(
        terms.sum() + terms[-1] * m[-1] / 0.2
    )  # The rest, as an integral.
    whole = with_tail(found, target, operator, 2)
    assert not whole.unresolved
    assert whole.value == pytest.approx(exact, rel=1.5 * whole.uncertainty)  # Three standard errors
    assert found.value < 0.8 * exact


@pytest.mark.parametrize(
    ("dim", "gamma", "end", "far", "signs", "order"),
    [
        (1, 0.25, 256, 32768, "gaussian", 0),
        (1, 0.25, 256, 32768, "rudin-shapiro", 0),
        (1, 0.5, 256, 32768, "gaussian", 0),
        (2, 0.25, 24, 128, "gaussian", 0),
        (2, 1.25, 24, 128, "gaussian", 1),
    ],
)
def test_other_norms_are_those_of_a_far_longer_series(dim, gamma, end, far, signs, order):
    """A series cut at `end` is corrected to what the same series is when it is cut at `far`."""
    side, powers = 4 * far, [1, 4, np.inf]
    axes = [fft.fftfreq(side, 1 / side)] * (dim - 1) + [np.arange(side // 2 + 1.0)]
    modes = np.meshgrid(*axes, indexing="ij")
    k = np.maximum(np.linalg.norm(modes, axis=0), 1)
    target, rng = eignet.rough(Torus(dim), gamma), np.random.default_rng(0)
    scale = np.sqrt(np.mean(target.series.coefficients[1:3] ** 2))  # |f̂(k)| for |k| = 1

    def norms(coefficients):
        parts = [1j * mode * coefficients for mode in modes] if order else [coefficients]
        sizes = np.linalg.norm([fft.irfftn(part, norm="forward") for part in parts], axis=0)
        return [sizes.mean(), ((sizes**2) ** 2).mean() ** 0.25, sizes.max()]

    short, long = [], []
    for bandwidth in np.geomspace(end / 16, end / 4, 16):
        draws = fft.rfftn(rng.standard_normal((side,) * dim), norm="ortho")
        draws = draws if signs == "gaussian" else rudin_shapiro(len(k))
        residual = draws * k ** (-gamma - dim / 2) * (k > bandwidth) * scale
        short.append(norms(residual * (k < end)))
        long.append(norms(residual * (k < far)))

    def corrected(values, start):
        cut = replace(target, tail_law=lattice_tail(dim, gamma, start))
        return np.array(
            [
                with_tail(Measurement(value, 0), cut, Derivative(order), p).value
                for value, p in zip(np.mean(values, axis=0), powers, strict=True)
            ]
        )

    # The rule for maxima is low by up to 3%. One maximum scatters by up to 6%, so two standard
    # errors of the mean of sixteen are another 3%.
    assert (np.abs(corrected(short, end) / corrected(long, far) - 1) < [0.01, 0.01, 0.06]).all()
    assert (np.mean(short, axis=0) / np.mean(long, axis=0) < [0.97, 0.97, 0.9]).all()


@pytest.mark.parametrize(
    ("gamma", "p", "resolved"),
    [(0.02, 2, True), (0.02, 4, False), (0.02, np.inf, False), (0.3, 4, True), (0.5, np.inf, True)],
)
def test_an_error_is_unresolved_only_if_its_correction_is_uncertain(gamma, p, resolved):
    target = eignet.rough(S1, gamma, "even")
    found = eignet.error(target, Quadrature(ReLU(1), target).build(1024).network, p)
    assert ("end of the target's series" not in found.unresolved) == resolved
    if p < np.inf:
        assert (found.uncertainty < 0.05) == resolved


def test_corrected_norms_rise_with_p():
    target, found = eignet.rough(S1, 0.25), Measurement(0.3, 0)
    values = [with_tail(found, target, IDENTITY, p).value for p in (1, 2, 4, 1000, np.inf)]
    assert values == sorted(values)


def test_the_expected_error_of_sampling_includes_the_tail():
    target = eignet.rough(S1, 0.05, "even")
    method = eignet.MonteCarlo(ReLU(1), target)
    builds = [method.build(4096, seed) for seed in range(8)]
    errors = [eignet.error(target, built.network).value for built in builds]
    assert builds[0].expected_error == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=0.03)
    assert target.tail_energy() > 0.3 * builds[0].expected_error ** 2
