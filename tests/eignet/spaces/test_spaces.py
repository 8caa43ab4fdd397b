"""Orthonormality, the addition formula and Theorem 2.1, on every space."""

import numpy as np
import pytest
from scipy import special

import eignet
from eignet import Sphere, Torus
from eignet.series.base import BasisSeries

EXPLICIT = [Sphere(1), Sphere(2), Torus(1), Torus(2), Torus(3), Torus(4)]


def exact_rule(space, n):
    """A product rule with n steps to a turn."""
    turn = 2 * np.pi * np.arange(n) / n
    if isinstance(space, Torus):
        x = np.stack(np.meshgrid(*[turn] * space.dim), -1).reshape(-1, space.dim)
        return x, np.full(len(x), 1 / len(x))
    if space.dim == 1:
        return np.stack([np.cos(turn), np.sin(turn)], 1), np.full(n, 1 / n)
    z, w = np.polynomial.legendre.leggauss(n // 2)
    ring = np.sqrt(1 - z**2)[:, None]
    x = np.stack([np.repeat(z, n), (ring * np.cos(turn)).ravel(), (ring * np.sin(turn)).ravel()], 1)
    return x, np.repeat(w / (2 * n), n)


@pytest.mark.parametrize("space", EXPLICIT, ids=str)
def test_bases_are_orthonormal_and_in_order(space):
    x, w = exact_rule(space, 6)
    count = space.basis.count(3)
    values = space.basis.matrix(x, count)
    assert (values.T * w) @ values == pytest.approx(np.eye(count), abs=1e-12)
    frequencies = space.basis.frequencies(count + 1)
    assert (np.diff(frequencies) >= 0).all()
    assert frequencies[-2] < 3 <= frequencies[-1]


@pytest.mark.parametrize("space", EXPLICIT, ids=str)
@pytest.mark.parametrize("count", [1, 2, 37, 150])
def test_fast_transforms_equal_the_matrix(space, count):
    rng = np.random.default_rng(count)
    x, c, w = space.sample(41, rng), rng.standard_normal(count), rng.standard_normal(41)
    matrix = space.basis.matrix(x, count)
    assert space.basis.synthesis(c)(x) == pytest.approx(matrix @ c, abs=1e-10)
    assert space.basis.adjoint(w, x, count) == pytest.approx(w @ matrix, abs=1e-10)


def test_addition_formula():
    rng = np.random.default_rng(0)
    for space, block, zonal in [
        (Sphere(2), slice(49, 64), lambda t: 15 * special.eval_legendre(7, t)),
        (Sphere(1), slice(13, 15), lambda t: 2 * special.eval_chebyt(7, t)),
    ]:
        x, y = space.sample(9, rng), space.sample(9, rng)
        sums = space.basis.matrix(x, 64)[:, block] @ space.basis.matrix(y, 64)[:, block].T
        assert sums == pytest.approx(zonal(x @ y.T), abs=1e-11)


@pytest.mark.parametrize("q", [3, 8])
def test_localized_kernel_is_the_filtered_sum_of_gegenbauer_polynomials(q):
    x = Sphere(q).sample(6, np.random.default_rng(0))
    j, index = np.arange(12)[:, None, None], (q - 1) / 2
    terms = (j + index) / index * special.eval_gegenbauer(j, index, np.clip(x @ x.T, -1, 1))
    exact = (eignet.low_pass(np.sqrt(j * (j + q - 1)) / 11) * terms).sum(axis=0)
    assert eignet.localized_kernel(Sphere(q), 11, x, x) == pytest.approx(exact, rel=1e-9)


def test_filter():
    assert eignet.low_pass([0, 0.5, 0.75, 1, 3]).tolist() == [1, 1, 0.5, 0, 0]
    assert eignet.low_pass(0.625) == pytest.approx(1 / (1 + np.exp(4 / 3 - 4)))


@pytest.mark.parametrize("space", EXPLICIT, ids=str)
def test_sigma_reproduces_polynomials_of_half_its_bandwidth(space):
    rng = np.random.default_rng(0)
    polynomial = BasisSeries(space, space.basis, rng.standard_normal(space.basis.count(2.5)))
    (y, w), x = exact_rule(space, 10), space.sample(5, rng)
    smoothed = eignet.localized_kernel(space, 5, x, y) @ (w * polynomial(y))
    assert smoothed == pytest.approx(polynomial(x), abs=1e-10)


@pytest.mark.parametrize("space", [Sphere(1), Sphere(2), Torus(1), Torus(2)], ids=str)
def test_sigma_is_bounded_uniformly_in_the_bandwidth(space):
    # Its norm on every L^p is at most the L¹ norm of Φ_N(x, ·). For a sharp cut-off, that grows
    # by 20% (q = 1) to 100% (q = 2) from N = 12 to 48.
    y, w = exact_rule(space, 384)
    origin = y[:1]
    norms = []
    for bandwidth in (12, 48):
        kernel = BasisSeries(
            space, space.basis, space.basis.matrix(origin, space.basis.count(bandwidth))[0]
        )
        norms.append(w @ np.abs(kernel.filtered(bandwidth)(y)))
    assert norms[1] == pytest.approx(norms[0], rel=0.1)


@pytest.mark.parametrize("space", [Sphere(1), Sphere(2), Sphere(9), Torus(1), Torus(2)], ids=str)
def test_sigma_is_nearly_the_best_approximation(space):
    target = eignet.rough(space, 1)
    near = eignet.sigma(target, 24)
    error = eignet.norm(space, lambda x: target(x) - near(x)).value
    best = [eignet.degree_of_approximation(target, n) for n in (24, 12)]
    assert best[0] < error < best[1]
    x = space.sample(5, np.random.default_rng(0))
    details = sum(eignet.tau(target, j)(x) for j in range(5))
    assert details == pytest.approx(eignet.sigma(target, 16)(x), abs=1e-10)


@pytest.mark.parametrize("space", [Sphere(1), Sphere(2), Torus(1), Torus(2), Torus(3)], ids=str)
def test_own_functions_are_expanded_exactly(space):
    c = np.random.default_rng(0).standard_normal(9)
    target = eignet.OwnTarget(space, lambda x: space.basis.matrix(x, 9) @ c)
    found = target.series.coefficients
    assert found == pytest.approx(np.pad(c, (0, len(found) - 9)), abs=1e-10)
    assert target.smoothness() == np.inf


@pytest.mark.parametrize("q", [1, 2, 16, 128])
@pytest.mark.parametrize("spread", [False, True])
def test_points_follow_the_uniform_measure(q, spread):
    x = Sphere(q).sample(4096, np.random.default_rng(0), spread=spread)
    assert np.linalg.norm(x, axis=1) == pytest.approx(1)
    assert (x**2).mean(axis=0) == pytest.approx(1 / (q + 1), rel=0.1)  # 4.5 standard errors


@pytest.fixture(scope="module")
def cloud():
    rng = np.random.default_rng(0)
    embedding = np.linalg.qr(rng.standard_normal((10, 3)))[0]
    return eignet.point_cloud(Sphere(2).sample(4000, rng) @ embedding.T, eigenpairs=32)


def test_a_cloud_from_the_sphere_has_its_spectrum(cloud):
    exact = np.repeat([2, 6, 12, 20], [3, 5, 7, 9])
    assert cloud.dim == 2
    # Levels are at least 50% apart, so this also settles the multiplicities.
    assert cloud.frequencies[1:25] ** 2 == pytest.approx(exact, rel=0.2)


def test_a_clouds_eigenvectors_are_orthonormal_and_reach_the_held_out_points(cloud):
    used = cloud.values[cloud.used]
    assert used.T @ used / len(used) == pytest.approx(np.eye(32), abs=1e-10)
    assert not set(cloud.used) & set(cloud.held_out)
    # Degree 1 spans the coordinates.
    predicted = cloud.values[cloud.held_out, :4] @ (
        used[:, :4].T @ cloud.data[cloud.used] / len(used)
    )
    assert np.linalg.norm(predicted - cloud.data[cloud.held_out], axis=1).mean() < 0.1
