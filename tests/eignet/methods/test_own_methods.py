"""A method needs to define only how it builds, and may add its theorem."""

import numpy as np
import pytest

import eignet

SIZES = np.array([1.0, 16, 256])
CIRCLE = eignet.Sphere(1)


class EqualWeights(eignet.Method):
    def approximants(self, sizes, rng):
        for size in sizes:
            centers = self.target.space.sample(size, rng)
            yield eignet.Approximant(eignet.Network(self.kernel, centers, np.ones(size) / size))


class Trapezoid(eignet.SpectralMethod):
    def bandwidth(self, size):
        return size / 2

    def discretise(self, polynomial, size, rng):
        angles = 2 * np.pi * (np.arange(size) + rng.random()) / size
        points = np.column_stack([np.cos(angles), np.sin(angles)])
        return points, self.kernel.density(polynomial)(points) / size

    def proved_rate(self, beta, gamma, p, a):
        return self.cubature_rate(beta, gamma, a)


@pytest.mark.parametrize(
    "target",
    [
        eignet.rough(CIRCLE, 3),
        eignet.OwnTarget(CIRCLE, lambda x: np.abs(x[:, 0]), smoothness=3),
    ],
    ids=["built in", "rougher than declared"],
)
def test_a_method_declares_no_theorem_by_default(target):
    method = EqualWeights(eignet.Matern(4), target)
    assert [len(built.network) for built in method.build_each([2, 8])] == [2, 8]
    rate = method.rate()
    assert rate.caveat == "this method declares no theorem"
    assert (rate.smoothness, rate.kernel_type) == (3, 4)
    assert np.isnan([rate.exponent, rate.limit]).all()
    assert (rate.theorem, rate.limit_cause, rate.no_guarantee) == ("", "", "")
    curves = method.predicted_curves(SIZES)
    assert curves.shape == (1, len(SIZES))
    assert np.isnan(curves).all()
    assert method.expected_curve(SIZES) is None
    assert method.largest_size() == method.max_size


def test_a_spectral_method_attains_the_rate_that_it_declares():
    target = eignet.rough(CIRCLE, 1)
    method = Trapezoid(eignet.Matern(3), target)
    errors = [eignet.error(target, built.network).value for built in method.build_each([64, 1024])]
    assert method.rate().exponent == 1
    # Sampling would give 1/6; the filter's edge moves the slope by a few hundredths.
    assert np.log2(errors[0] / errors[1]) / 4 == pytest.approx(1, abs=0.05)
