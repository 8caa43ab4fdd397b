"""Stored results go stale when `NUMERICS` rises, so it must rise whenever results change."""

import numpy as np
import pytest

import eignet
from eignet import Matern, ReLU, Sphere, Torus, catalog
from eignet.kernels.activations import relu_cos

# Saved outputs, which detect change but prove nothing. If one moves, raise NUMERICS and renew them.
SAVED_WITH = 1
CASES = [
    (eignet.MonteCarlo, ReLU(1), Sphere(3), [0.401276, 2.2772627]),
    (eignet.MonteCarlo, Matern(3), Sphere(2), [0.26320365, 0.60293956]),
    (eignet.Modewise, eignet.SVD(Sphere(1), Sphere(2), 2), Sphere(1), [0.29988805, 0.68188315]),
    (eignet.Modewise, eignet.Translation(relu_cos), Torus(1), [0.19125513, 0.46961124]),
    (eignet.Stratified, ReLU(1.5), Sphere(2), [0.411181, 1.5740443]),
    (eignet.Quadrature, ReLU(2), Sphere(2), [0.066780692, 0.22282481]),
    (eignet.LeastSquares, ReLU(1), Sphere(2), [0.10145382, 0.37466492]),
]


def errors(method, kernel, space):
    target = eignet.rough(space, 1, kernel.parity)
    residual = eignet.Residual(target, method(kernel, target).build(256).network)
    return [residual.norm(p).value for p in (2, np.inf)]


@pytest.mark.parametrize(("method", "kernel", "space", "saved"), CASES)
def test_results_change_only_with_the_version_of_the_numerics(method, kernel, space, saved):
    assert catalog.NUMERICS == SAVED_WITH
    assert errors(method, kernel, space) == pytest.approx(saved, rel=1e-6)
