"""Networks of every family: their values, their derivatives, and the connection condition."""

import numpy as np
import pytest

import eignet
from eignet import InadmissibleError, Network, ReLU, Sphere, Torus
from eignet.kernels import activations
from eignet.methods.quadrature import product_rule
from eignet.series.base import BasisSeries

S1, S2, T1, T2, T3 = Sphere(1), Sphere(2), Torus(1), Torus(2), Torus(3)
TURNS = eignet.random_rotations(2, 3)


def network_of(kernel, space, size=7):
    rng = np.random.default_rng(0)
    centers = kernel.random_centers(space, size, rng, spread=False)
    return Network(kernel, centers, rng.standard_normal(size))


def polynomial_on(space, kernel):
    """Random coefficients for the frequencies under 5 that the kernel sees."""
    count = space.basis.count(5)
    c = np.random.default_rng(1).standard_normal(count)
    if kernel.parity != "both":
        c *= np.floor(space.basis.frequencies(count)) % 2 == (kernel.parity == "odd")
    return BasisSeries(space, space.basis, c)


ZONAL = [ReLU(1), ReLU(2), ReLU(1.5), eignet.Matern(3.5), eignet.Activation(np.exp)]


@pytest.mark.parametrize("kernel", [*ZONAL, eignet.Twisted(ReLU(1), TURNS)])
def test_connection_condition_on_the_sphere(kernel):
    polynomial, (y, w) = polynomial_on(S2, kernel), product_rule(2, 300)
    network = Network(kernel, *kernel.adopt(y, w * kernel.density(polynomial)(y)))
    x = S2.sample(8, np.random.default_rng(0))
    assert network(x) == pytest.approx(polynomial(x), abs=2e-3)  # The rule's error at the kink.


def test_connection_condition_for_the_averaged_kernel():
    kernel, (y, w) = eignet.Averaged(ReLU(2), eignet.cyclic_group(2, 3)), product_rule(2, 200)
    polynomial = eignet.sigma(eignet.rough(S2, 1, "odd"), 8)
    x = S2.sample(8, np.random.default_rng(0))
    network = Network(kernel, y, w * kernel.density(polynomial)(y))
    assert network(x) == pytest.approx(polynomial(x), abs=1e-5)


@pytest.mark.parametrize(("inputs", "centers"), [(S1, S2), (S2, T2), (T2, S1), (T1, T3)], ids=str)
def test_connection_condition_for_svd_kernels(inputs, centers):
    kernel = eignet.SVD(inputs, centers, 3, terms=128)
    polynomial = polynomial_on(inputs, kernel)
    if isinstance(centers, Sphere):
        y, w = product_rule(centers.dim, 100)
    else:
        y = np.indices((24,) * centers.dim).reshape(centers.dim, -1).T * (2 * np.pi / 24)
        w = 1 / len(y)
    x = inputs.sample(8, np.random.default_rng(0))
    values = (w * kernel.density(polynomial)(y)) @ kernel.features(x)(y)
    assert values == pytest.approx(polynomial(x), abs=1e-9)


@pytest.mark.parametrize(
    ("kernel", "space"),
    [
        (eignet.Translation(activations.relu_cos), T1),
        (eignet.Translation(lambda t: np.exp(np.sin(t + 1))), T3),
        (eignet.Translation(activations.triangle, 2), T3),
        (ReLU(1), S1),
        (ReLU(2), S2),
        (eignet.SVD(T1, S2, 2, terms=64), T1),
        (eignet.SVD(S1, T2, 2, terms=64), S1),
    ],
)
def test_the_measure_of_the_proof_integrates_to_the_polynomial(kernel, space):
    """(2.36), by the law of large numbers, to within five standard errors."""
    polynomial = polynomial_on(space, kernel).filtered(3.5)
    rng, size = np.random.default_rng(0), 400_000
    x = space.sample(6, rng)
    for measure in (kernel.mode_measure(polynomial), kernel.summed_measure(polynomial, fine=True)):
        centers, signs = measure.draw(size, rng)
        found = Network(kernel, centers, signs * measure.variation / size)(x)
        noise = measure.variation * np.sqrt(kernel.mean_square(space.dim, measure) / size)
        assert noise < 0.05 * np.sqrt(polynomial.energy)
        assert found == pytest.approx(polynomial(x), abs=5 * noise)


SMOOTH_ENOUGH = [
    (ReLU(3), S2),
    (ReLU(3.5), Sphere(5)),
    (ReLU(4), S1),
    (eignet.Matern(8), S2),
    (eignet.Activation(np.tanh), Sphere(3)),
    (eignet.Twisted(ReLU(3), TURNS), S2),
    (eignet.Averaged(ReLU(3), eignet.cyclic_group(2, 2)), S2),
    (eignet.SVD(S2, T2, 8, terms=100), S2),
    (eignet.SVD(S1, S2, 6, terms=100), S1),
    (eignet.SVD(T2, S2, 8, terms=100), T2),
    (eignet.Translation(activations.exp_cos), T2),
    (eignet.Translation(activations.exp_cos, 2), T3),
]


def differences(space, function, x, h=1e-4):
    """The gradient and the Laplacian. On a sphere, those of the function of x/|x|."""

    def at(z):
        return function(z / np.linalg.norm(z, axis=1)[:, None] if isinstance(space, Sphere) else z)

    steps = h * np.eye(x.shape[1])
    ahead, behind = (np.stack([at(x + sign * step) for step in steps], 1) for sign in (1, -1))
    return (ahead - behind) / (2 * h), (ahead + behind - 2 * at(x)[:, None]).sum(axis=1) / h**2


def assert_derivatives_match_differences(space, operand):
    x = space.sample(6, np.random.default_rng(2))
    gradient, laplacian = differences(space, operand, x, 2e-3)
    third = differences(space, operand.derivative(2), x)[0]
    for order, expected in ((1, gradient), (2, laplacian), (3, third)):
        found = operand.derivative(order)(x)
        assert found == pytest.approx(expected, abs=1e-3 * np.abs(expected).max())
    assert operand.bessel(2)(x) == pytest.approx(
        operand(x) - laplacian, abs=1e-3 * np.abs(laplacian).max()
    )


@pytest.mark.parametrize(("kernel", "space"), SMOOTH_ENOUGH)
def test_derivatives_of_networks_match_finite_differences(kernel, space):
    assert_derivatives_match_differences(space, network_of(kernel, space))


@pytest.mark.parametrize("space", [S1, S2, Sphere(5), T1], ids=str)
@pytest.mark.parametrize("make", [eignet.rough, eignet.random_field, eignet.singularity])
def test_derivatives_of_targets_match_finite_differences(make, space):
    assert_derivatives_match_differences(space, make(space, 5.5))


@pytest.mark.parametrize(
    ("kernel", "space"),
    [
        (ReLU(1), S2),
        (ReLU(0.7), S2),
        (eignet.Activation(lambda t: np.maximum(t - 0.2, 0)), S2),
        (eignet.Translation(activations.relu_cos), T2),
        (eignet.Lifted(ReLU(2), eignet.Box(2, -1, 3)), eignet.Box(2, -1, 3)),
    ],
)
def test_gradients_of_kinked_networks_match_finite_differences(kernel, space):
    network, x = network_of(kernel, space), space.sample(6, np.random.default_rng(2))
    assert network.derivative(1)(x) == pytest.approx(
        differences(space, network, x, 1e-6)[0], abs=1e-5
    )


@pytest.mark.parametrize(("kernel", "space"), SMOOTH_ENOUGH)
def test_features_are_the_neurons(kernel, space):
    network, x = network_of(kernel, space), space.sample(5, np.random.default_rng(2))
    assert network.weights @ kernel.features(x)(network.centers) == pytest.approx(
        network(x), abs=1e-9
    )


@pytest.mark.parametrize(("r", "a"), [(1, 0.5), (1, -1), (2, 1), (2, 0.3), (1.5, 1.25), (1, 1)])
def test_bessel_potential_of_relu_is_its_fourier_series(r, a):
    theta, j = np.array([0.1, 0.9, 1.5, 1.6, 2.8]), np.arange(400_000)
    terms = ReLU(r).coefficients(1, j) * np.where(j, 2, 1) * (1 + j**2) ** (a / 2)
    exact = np.cos(np.outer(theta, j)) @ (terms * eignet.low_pass(j / len(j)))
    found = Network(ReLU(r), [[1, 0]], [1]).bessel(a)(
        np.column_stack([np.cos(theta), np.sin(theta)])
    )
    assert found == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("r", [1, 2, 1.5])
def test_the_lift_is_an_ordinary_network(r):
    network, x = network_of(ReLU(r), Sphere(3)), np.random.default_rng(0).normal(0, 3, (9, 3))
    t = x @ network.centers[:, :3].T + network.centers[:, 3]
    ordinary = (np.abs(t) if r % 1 else np.maximum(t, 0)) ** r @ network.weights
    radius = np.sqrt(1 + (x**2).sum(axis=1))
    assert eignet.lift(network)(x) == pytest.approx(ordinary)
    assert radius**r * network(np.column_stack([x, np.ones(9)]) / radius[:, None]) == pytest.approx(
        ordinary
    )


def test_a_matrix_kernels_type_is_estimated():
    x, y = (np.linspace(0, 1, n)[:, None] for n in (500, 300))
    kernel = eignet.MatrixKernel(np.exp(-np.abs(x - y.T)))  # A Green's function of order 2.
    assert kernel.type(1) == pytest.approx(2, abs=0.1)
    polynomial = eignet.sigma(eignet.rough(kernel.inputs, 1), 20)
    columns, rows = np.arange(300.0)[:, None], np.arange(500.0)[:, None]
    network = Network(kernel, columns, kernel.density(polynomial)(columns) / 300)
    assert network(rows) == pytest.approx(polynomial(rows), abs=1e-9)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: eignet.Translation(activations.abs_cos), r"Ĝ\(1\) is 0"),
        (lambda: eignet.Translation(np.tanh), "period 2π"),
        (lambda: eignet.Translation(lambda t: np.sign(np.cos(t))), "continuous"),
        (lambda: eignet.Twisted(ReLU(1), [np.diag([1, 1, -1])]), "no rotation"),
        (lambda: eignet.Averaged(ReLU(1), TURNS), "no group"),
        (lambda: eignet.Matern(2).check(eignet.rough(S2, 1)), "β > q"),
        (
            lambda: eignet.Averaged(ReLU(1), eignet.cyclic_group(1, 4)).check(
                eignet.rough(S1, 1, "even")
            ),
            "not invariant",
        ),
        (lambda: network_of(ReLU(1), S2).derivative(2), "order < 1.5"),
    ],
)
def test_what_the_theory_excludes_is_refused(make, reason):
    with pytest.raises(InadmissibleError, match=reason):
        make()
