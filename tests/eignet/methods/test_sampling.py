"""I.i.d. networks: their exact expected errors, and that real networks have them."""

import numpy as np
import pytest

import eignet
from eignet import Matern, Modewise, MonteCarlo, ReLU, Sphere, Torus
from eignet.kernels import activations

S1, S2 = Sphere(1), Sphere(2)

# At M = 2⁸, 2¹², 2¹⁶ and 2²⁰, from an independent implementation.
REFERENCE = [
    (ReLU(1), 1, 0.5, [0.6033, 0.4554, 0.3181, 0.2329]),
    (ReLU(1), 1, 1, [0.4226, 0.229, 0.1146, 0.06284]),
    (ReLU(1), 2, 1, [0.4749, 0.3299, 0.1892, 0.09983]),
    (ReLU(1), 2, 2, [0.3226, 0.1247, 0.04837, 0.01456]),
    (ReLU(1), 2, 4, [0.293, 0.07996, 0.0201, 0.005047]),
    (ReLU(2), 2, 1, [0.2096, 0.1695, 0.1103, 0.07293]),
    (ReLU(1.5), 2, 1, [0.425, 0.3559, 0.239, 0.1371]),
    (ReLU(0.5), 2, 1, [0.4881, 0.2927, 0.1288, 0.0687]),
    (ReLU(1), 4, 1, [0.3735, 0.3154, 0.2399, 0.1355]),
    (ReLU(1), 8, 1, [0.3103, 0.2499, 0.201, 0.1474]),
    (ReLU(1), 32, 1, [0.2017, 0.1259, 0.0828, 0.07796]),
    (Matern(2), 1, 1, [0.207, 0.0889, 0.04348, 0.02135]),
    (Matern(3), 2, 1, [0.3054, 0.1687, 0.09708, 0.05934]),
    (Matern(5), 4, 2, [0.2866, 0.08847, 0.0353, 0.0145]),
]


def on_rough(method, kernel, space, gamma=1.0, **options):
    return method(kernel, eignet.rough(space, gamma, kernel.parity), **options)


@pytest.mark.parametrize(("kernel", "q", "gamma", "errors"), REFERENCE, ids=str)
def test_expected_errors_match_the_reference(kernel, q, gamma, errors):
    method = on_rough(MonteCarlo, kernel, Sphere(q), gamma)
    assert method.expected_curve(2.0 ** np.array([8, 12, 16, 20])) == pytest.approx(
        errors, rel=0.005
    )


RELU_COS = eignet.Translation(activations.relu_cos)
CASES = {
    **{f"relu-q{q}": (MonteCarlo, ReLU(1), Sphere(q), 1) for q in (1, 2, 8, 32)},
    "relu-fractional": (MonteCarlo, ReLU(1.5), S2, 1),
    "relu-smoother-than-beta": (MonteCarlo, ReLU(1), S2, 4),
    "matern": (MonteCarlo, Matern(3), S2, 1),
    "twisted": (MonteCarlo, eignet.Twisted(Matern(3), eignet.random_rotations(2, 3)), S2, 1),
    "averaged": (MonteCarlo, eignet.Averaged(ReLU(1), eignet.cyclic_group(2, 4)), S2, 1),
    "svd": (MonteCarlo, eignet.SVD(Torus(1), S2, 2), Torus(1), 1),
    "modewise-circle": (Modewise, ReLU(1), S1, 1),
    "modewise-sphere": (Modewise, ReLU(1), S2, 1),
    "modewise-matern": (Modewise, Matern(2), S1, 4),
    "modewise-svd": (Modewise, eignet.SVD(S1, Torus(2), 2), S1, 1),
    "translation-1": (Modewise, RELU_COS, Torus(1), 0.25),
    "translation-2": (Modewise, RELU_COS, Torus(2), 0.5),
    "translation-3": (Modewise, RELU_COS, Torus(3), 0.5),
    "translation-2-of-2": (MonteCarlo, eignet.Translation(activations.exp_cos, 2), Torus(2), 2),
}


@pytest.mark.parametrize("case", CASES)
def test_measured_errors_agree_with_the_expected_curve_which_tends_to_its_limit(case):
    method, seeds = on_rough(*CASES[case]), 40
    squares = np.array(
        [
            eignet.error(method.target, method.build(512, seed).network).value ** 2
            for seed in range(seeds)
        ]
    )
    expected = method.build(512).expected_error ** 2
    # Three standard errors over seeds, and the 2% of the test points, which all seeds share.
    assert abs(squares.mean() - expected) < 3 * squares.std() / np.sqrt(seeds) + 0.04 * expected

    curve = method.expected_curve(2.0 ** np.arange(200))
    late = np.flatnonzero(np.isfinite(curve))
    late = late[len(late) * 2 // 3 :]
    slope = -np.polyfit(late, np.log2(curve[late]), 1)[0]
    assert slope == pytest.approx(method.rate().limit, rel=0.1)


def test_stopping_the_scan_early_misses_no_better_bandwidth():
    for q, gamma in [(1, 0.5), (2, 3), (16, 1), (128, 2)]:
        method = on_rough(MonteCarlo, ReLU(1), Sphere(q), gamma)
        moments = [method._exact_moments(i) for i in range(16 * 8)]
        bias, variance = np.array([(m.bias, m.variance) for m in moments]).T
        sizes = 4.0 ** np.arange(1, 11)
        best = np.sqrt((bias + variance / sizes[:, None]).min(axis=1))
        assert method.expected_curve(sizes) == pytest.approx(best, rel=0.005)


def test_dyadic_bandwidths_are_powers_of_two_and_weights_are_equal_in_size():
    method = on_rough(Modewise, ReLU(1), S1, dyadic=True)
    assert {np.log2(method.bandwidth(4**k)) % 1 for k in range(3, 12)} == {0}
    built = method.build(100)
    assert np.abs(built.network.weights) == pytest.approx(built.total_variation / 100)


def test_a_network_does_not_depend_on_what_was_built_before():
    used = on_rough(MonteCarlo, ReLU(1), S2)
    used.build(70_000, 1)
    fresh = on_rough(MonteCarlo, ReLU(1), S2)
    assert np.array_equal(used.build(300, 5).network.centers, fresh.build(300, 5).network.centers)


def test_a_network_for_the_mean_alone_is_unresolved():
    built = on_rough(MonteCarlo, Matern(41), Sphere(40)).build(256)
    assert "only the target's mean" in built.unresolved


@pytest.mark.parametrize(
    ("gamma", "a", "regime", "exponent", "kappa", "limit"),
    [  # q = 2 and r = 2, so β = 3.5 and q/2 + β = 4.5.
        (1, 0, "<", 1 / 9, 1 / 9, 1 / 7),
        (2, 1, "<", 1 / 9, 1 / 9, 1 / 7),
        (2, -1, "<", 2 / 9, 2 / 9, np.nan),
        (4.5, 0, "=", 0.5, 1.5, 0.5),
        (6, 1, ">", 5 / 12, 5 / 12, np.nan),
    ],
)
def test_theorem_3_2_in_its_three_regimes(gamma, a, regime, exponent, kappa, limit):
    rate = on_rough(MonteCarlo, ReLU(2), S2, gamma).rate(2, a)
    assert rate.regime == f"γ {regime} q/2 + β"
    assert (rate.exponent, rate.kappa, rate.limit) == pytest.approx(
        (exponent, kappa, limit), nan_ok=True
    )


def test_theorem_3_5_uses_the_input_dimension_and_the_growth_of_derivatives():
    method = on_rough(Modewise, eignet.Translation(np.cos), Torus(3), 1.25)
    assert (method.rate().theorem, method.rate().exponent) == ("3.5", pytest.approx(1.25 / 3))
    assert method.rate(2, 1).exponent == pytest.approx(0.25 / 5)
