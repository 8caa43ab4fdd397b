"""The split L² error, against double sums over neurons and against dense grids."""

import numpy as np
import pytest
from scipy import special

import eignet
from benchmarks.double_sums import exact_error, target_of, trials
from eignet import Bessel, Derivative, Matern, ReLU, Sphere, Torus
from eignet.kernels import activations
from eignet.measuring.split.estimate import split_error
from eignet.probing.probes import Tabulated
from eignet.summation.sphere_moments import sphere_moments

ORACLE = 1e-6  # How far the double sum itself may be off.


def by_split(target, network, operator=eignet.operators.IDENTITY):
    found = split_error(network, target, operator, Tabulated(target.space, operator(target)))
    return found and found.norm


@pytest.mark.parametrize(
    ("count", "dimensions", "least"),
    [(24, (2, 8), 0.8), pytest.param(200, (1, 2, 3, 4, 8, 32), 0.9, marks=pytest.mark.full)],
)
def test_errors_agree_with_the_double_sum_within_their_uncertainty(count, dimensions, least):
    """Of errors that are within it 95% of the time, fewer than `least` are once in 200 runs."""
    found = list(trials(count, dimensions=dimensions))
    deviations, stated = np.abs([(trial.deviation, trial.uncertainty) for trial in found]).T
    assert np.mean(deviations <= stated + ORACLE) >= least
    assert (deviations <= 2.5 * stated + ORACLE).all()
    assert np.median(stated) < 0.003
    # Nor is the uncertainty needlessly wide: half of normal deviations are over a third of it.
    assert np.median(deviations / stated) > 0.15


@pytest.mark.parametrize(("q", "count"), [(1, 5), (2, 33), (7, 40_000)])
def test_moments_are_the_plain_sums(q, count):
    rng = np.random.default_rng(q)
    y, w = Sphere(q).sample(count, rng), rng.normal(size=count)
    found, k = sphere_moments(y, w, 2, 40), np.arange(40)[:, None]
    for axis in range(2):
        half = q / 2 - 1
        values = special.eval_jacobi(k, half, half, y[:, axis])
        expected = values / special.eval_jacobi(k, half, half, 1) @ w
        assert found.zonal[axis] == pytest.approx(expected, abs=1e-10)
    assert found.first == pytest.approx(w @ y)
    assert found.second == pytest.approx(y.T * w @ y)


def dense_rule(space):
    turn = (np.arange(side := 4096 if space.dim == 1 else 256) + 0.3) * (2 * np.pi / side)
    if isinstance(space, Torus):
        x = np.stack(np.meshgrid(*[turn] * space.dim), axis=-1).reshape(-1, space.dim)
        return x, np.full(len(x), 1 / len(x))
    x, weights = np.c_[np.cos(turn), np.sin(turn)], np.full(side, 1 / side)
    if space.dim == 1:
        return x, weights
    heights, shares = special.roots_legendre(128)
    rings = [np.c_[np.full(side, t), np.sqrt(1 - t * t) * x] for t in heights]
    return np.vstack(rings), np.outer(shares / 2, weights).ravel()


S1, S2, T1, T2 = Sphere(1), Sphere(2), Torus(1), Torus(2)
TWISTED = eignet.Twisted(Matern(5), eignet.random_rotations(2, 3))
AVERAGED = eignet.Averaged(ReLU(1), eignet.cyclic_group(2, 4))
RELU_COS = eignet.Translation(activations.relu_cos)
ON_A_GRID = {
    "harmonics": (ReLU(2), eignet.random_field(S1, 3, "odd"), Derivative(1)),
    "harmonics on S²": (ReLU(1), eignet.random_field(S2, 3, "even"), Derivative(0)),
    "laplacian": (ReLU(3), eignet.smooth(S2, "even"), Derivative(2)),
    "bessel": (ReLU(1.5), eignet.singularity(S1, 2.5, "even"), Bessel(0.5)),
    "smoothing": (Matern(3), eignet.smooth(S1), Bessel(-1)),
    "twisted": (TWISTED, eignet.smooth(S2), Derivative(1)),
    "averaged": (AVERAGED, eignet.smooth(S2, "even"), Derivative(0)),
    "activation": (eignet.Activation(np.tanh), eignet.smooth(S2, "odd"), Derivative(0)),
    "svd": (eignet.SVD(S2, T1, 5, terms=150), eignet.smooth(S2), Derivative(1)),
    "svd on a torus": (eignet.SVD(T1, S1, 3, terms=64), eignet.rough(T1, 2), Bessel(0.5)),
    "translation": (RELU_COS, eignet.smooth(T2), Derivative(0)),
    "translation's gradient": (RELU_COS, eignet.rough(T1, 3), Derivative(1)),
    "two factors": (eignet.Translation(activations.exp_cos, 2), eignet.smooth(T2), Derivative(2)),
}


@pytest.mark.parametrize(("kernel", "target", "operator"), ON_A_GRID.values(), ids=ON_A_GRID)
def test_every_split_agrees_with_a_dense_grid_for_any_weights(kernel, target, operator):
    built = eignet.MonteCarlo(kernel, target).build(700, seed=5).network
    weights = built.weights * np.random.default_rng(0).uniform(0.2, 2, len(built))
    network = eignet.Network(kernel, built.centers, weights)
    x, shares = dense_rule(target.space)
    gaps = (operator(target)(x) - operator(network)(x)).reshape(len(x), -1)
    found = by_split(target, network, operator)
    expected = np.sqrt(shares @ (gaps**2).sum(axis=1))
    assert found.value == pytest.approx(expected, rel=2 * found.uncertainty + 1e-4)
    assert found.uncertainty < 0.01


@pytest.mark.parametrize("a", [0, 1])
def test_a_sum_of_ridges_agrees_with_many_random_points(a):
    kernel, operator = ReLU(2), Derivative(a)
    target = eignet.random_field(Sphere(4), 2, kernel.parity)
    network = eignet.MonteCarlo(kernel, target).build(300).network
    x = np.random.default_rng(0).normal(size=(60_000, 5))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    squares = ((operator(target)(x) - operator(network)(x)).reshape(len(x), -1) ** 2).sum(axis=1)
    found, noise = by_split(target, network, operator), squares.std() / squares.mean() / 245
    assert found.value == pytest.approx(squares.mean() ** 0.5, rel=2 * (found.uncertainty + noise))


def test_the_energy_of_a_closed_form_past_its_series_counts():
    """The gradient of |x − p|^0.6 on the circle has a tenth of its energy past degree 65,536."""
    target = eignet.singularity(S1, 0.6)
    network = eignet.Network(Matern(4), [[1.0, 0.0]], [0.0])
    scale = target([[-1.0, 0.0]])[0] / 2**0.6
    exact = scale * 0.6 * np.sqrt(2**-0.8 * special.beta(0.1, 1.5) / np.pi)
    assert eignet.error(target, network, 2, Derivative(1)).value == pytest.approx(exact, rel=1e-4)


def test_centres_off_the_sphere_and_modes_off_the_lattice_are_measured_by_points():
    target = target_of("smooth", 2, 1, "even")
    built = eignet.MonteCarlo(ReLU(1), target).build(500).network
    assert by_split(target, built) is not None
    stretched = eignet.Network(ReLU(1), 3 * built.centers, built.weights / 3)
    assert by_split(target, stretched) is None
    exact = exact_error(target, 1, built.centers, built.weights, 0)
    assert eignet.error(target, stretched).value == pytest.approx(exact, rel=0.03)

    on_lattice, off = (eignet.Network(RELU_COS, [[k, 0.3]], [1.0]) for k in (2, 2.5))
    assert by_split(eignet.smooth(T1), on_lattice) is not None
    assert by_split(eignet.smooth(T1), off) is None


@pytest.mark.parametrize("method", [eignet.Quadrature, eignet.Stratified])
def test_a_network_that_follows_a_singularity_to_high_degrees_is_left_to_many_points(method):
    """Its error lies so close to the pole that a few points would miss it."""
    target = eignet.singularity(S1, 0.5, "even")
    network = method(ReLU(1), target).build(4096).network
    assert by_split(target, network) is None


def test_the_error_owes_nothing_to_the_methods_bandwidth():
    target = target_of("rough", 2, 0.5, "even")
    built = eignet.MonteCarlo(ReLU(1), target).build(5000)
    told = eignet.Residual(target, built.network, bandwidth=built.bandwidth)
    assert told.norm(2) == eignet.error(target, built.network)


@pytest.mark.parametrize(
    ("center", "problem"), [([np.nan, 0, 1], "must be finite"), ([0, 1], "3 coordinates here")]
)
def test_a_bad_centre_of_an_svd_network_is_refused(center, problem):
    network = eignet.Network(eignet.SVD(S1, S2, 2, terms=20), [center], [1.0])
    with pytest.raises(ValueError, match=problem):
        eignet.error(eignet.smooth(S1), network)


@pytest.mark.parametrize("q", [96, 128])
def test_a_smoothed_error_survives_the_poles_of_the_highest_spheres(q):
    target, nothing = eignet.rough(Sphere(q), 2, "even"), np.zeros(1)
    found = eignet.error(target, eignet.Network(ReLU(1), np.eye(q + 1)[:1], nothing), 2, Bessel(-1))
    energies = target.series.coefficients**2 / (1 + target.series.frequencies**2)
    assert found.value == pytest.approx(np.sqrt(energies.sum()), rel=0.01)
    assert not found.unresolved
