"""Targets have the values and the smoothness that they state."""

import numpy as np
import pytest

import eignet
from eignet import InadmissibleError, Sphere, Torus
from eignet.targets.extension import extend


@pytest.mark.parametrize(
    ("q", "gamma", "parity", "values"),
    [  # At θ = 0.3, 1 and 2.5, from an independent implementation of the definition.
        (1, 0.5, "even", [1.433896, -0.598802, 0.087880]),
        (2, 1, "even", [1.537911, -0.780553, -0.022826]),
        (2, 2, "odd", [1.794850, 0.845975, -1.385298]),
        (8, 1, "both", [2.746557, 0.442306, -1.043778]),
    ],
)
def test_rough_has_the_reference_values(q, gamma, parity, values):
    theta = np.array([0.3, 1, 2.5])
    x = np.column_stack([np.cos(theta), np.sin(theta), np.zeros((3, q - 1))])
    assert eignet.rough(Sphere(q), gamma, parity)(x) == pytest.approx(values, abs=6e-7)


MAKERS = [eignet.rough, eignet.random_field, eignet.singularity]


def slope_of_details(target, p):
    """The γ of ‖τ_j f‖_p ~ 2^(−jγ) (Theorem 2.2b), over the last five octaves resolved."""
    top = np.log2(target.max_bandwidth)
    levels = np.arange(max(top - 5, 3), top + 0.1, 0.5)
    details = [eignet.tau(target, level) for level in levels]
    sizes = [
        detail.energy**0.5 if p == 2 else eignet.norm(target.space, detail, p, bandwidth=2**j).value
        for j, detail in zip(levels, details, strict=True)
    ]
    return -np.polyfit(levels, np.log2(sizes), 1)[0]


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize(
    "space", [Sphere(1), Sphere(2), Sphere(3), Sphere(8), Sphere(16), Torus(1), Torus(2)], ids=str
)
def test_smoothness_in_l2_is_as_stated(make, space):
    target = make(space, 1.5)
    # Five octaves of a random spectrum leave the slope uncertain by some 0.05.
    assert slope_of_details(target, 2) == pytest.approx(target.smoothness(2), abs=0.1)
    assert target.smoothness(2) == 1.5 + (space.dim / 2 if make is eignet.singularity else 0)


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("space", [Sphere(1), Sphere(2), Torus(1), Torus(2)], ids=str)
def test_smoothness_in_the_sup_norm_is_as_stated(make, space):
    # Random coefficients cost a factor √log N, which takes up to 0.2 from a slope over five
    # octaves. The next candidate, γ + q/2, is at least 0.5 away.
    assert slope_of_details(make(space, 1.5), np.inf) == pytest.approx(1.5, abs=0.25)


@pytest.mark.parametrize("make", [eignet.rough, eignet.singularity])
@pytest.mark.parametrize("space", [Sphere(1), Sphere(2), Sphere(8), Torus(2)], ids=str)
def test_the_stated_smoothness_is_also_estimated(make, space):
    target = make(space, 1.5)
    assert eignet.estimate_smoothness(target) == pytest.approx(target.smoothness(2), abs=0.1)


@pytest.mark.parametrize("space", [Sphere(1), Sphere(2), Sphere(16), Torus(1), Torus(3)], ids=str)
@pytest.mark.parametrize("p", [2, np.inf])
def test_smooth_is_infinitely_smooth(space, p):
    assert eignet.estimate_smoothness(eignet.smooth(space), p) == np.inf


@pytest.mark.parametrize("make", [*MAKERS, lambda space, _, parity: eignet.smooth(space, parity)])
@pytest.mark.parametrize(("q", "parity"), [(1, "odd"), (2, "even"), (5, "both")])
def test_targets_have_norm_one_their_parity_and_their_series(make, q, parity):
    space = Sphere(q)
    target = make(space, 2.5, parity)
    x = space.sample(20, np.random.default_rng(0))
    assert eignet.norm(space, target).value == pytest.approx(1, rel=0.03)
    assert eignet.sigma(target, 4096)(x) == pytest.approx(target(x), abs=1e-6)
    if parity != "both":
        assert target(-x) == pytest.approx(target(x) * (1 if parity == "even" else -1), abs=1e-9)


def test_the_singularity_is_a_power_of_the_distance():
    x = Sphere(3).sample(9, np.random.default_rng(0))
    ratios = eignet.singularity(Sphere(3), 0.7)(x) / np.linalg.norm(x - [1, 0, 0, 0], axis=1) ** 0.7
    assert ratios == pytest.approx(ratios[0])


def test_an_own_targets_smoothness_is_estimated_and_compared():
    def kink(x):
        return np.abs(x[:, 1]) ** 1.2  # In L² it is half an order smoother.

    assert eignet.OwnTarget(Sphere(1), kink).smoothness() == pytest.approx(1.7, abs=0.03)
    rate = eignet.Quadrature(eignet.ReLU(1), eignet.OwnTarget(Sphere(1), kink, 3)).rate()
    assert rate.limit == pytest.approx(1.7, abs=0.03)
    assert rate.limit_cause.startswith("smoothness: declared as 3")
    assert "declared as 3, estimated as 1.7" in rate.note
    assert np.isnan(
        eignet.Greedy(eignet.ReLU(1), eignet.OwnTarget(Sphere(4), kink)).rate().exponent
    )


@pytest.mark.parametrize("q", [1, 4])
def test_parts_that_the_kernel_cannot_see_are_refused(q):
    space, relu = Sphere(q), eignet.ReLU(1)
    for target in (eignet.rough(space, 1), eignet.OwnTarget(space, lambda x: x[:, 0] ** 3)):
        with pytest.raises(InadmissibleError, match=r"cannot see .* make the target even"):
            eignet.Greedy(relu, target)
    with pytest.raises(InadmissibleError, match="cannot see"):
        eignet.Greedy(eignet.Activation(np.square), eignet.rough(space, 1, "even"))
    eignet.Greedy(relu, eignet.OwnTarget(space, lambda x: np.cos(x[:, 0]) + x[:, 1]))


def test_extension_continues_polynomials_without_leaving_the_cube():
    def polynomial(x):
        return x[:, 0] ** 4 * x[:, 1] - x[:, 1] ** 3

    def inside_only(x):
        assert np.abs(x).max() <= 1 + 1e-12
        return polynomial(x)

    x = np.random.default_rng(0).uniform(-2.5, 2.5, (200, 2))
    fading = eignet.low_pass(x / 2).prod(axis=1)
    assert extend(inside_only, 5)(x) == pytest.approx(polynomial(x) * fading, abs=1e-9)


@pytest.mark.parametrize(
    ("q", "function", "smoothness"),
    [
        (1, lambda x: np.sin(9 * x[:, 0]), np.inf),
        (1, lambda x: np.abs(x[:, 0] - 0.3), 1.5),
        (1, lambda x: x[:, 0] ** 0.3, 0.8),
        (2, lambda x: np.exp(-11 * ((x - 0.5) ** 2).sum(axis=1)), np.inf),
        (2, lambda x: np.abs(x[:, 0] - 0.7 * x[:, 1] - 0.1) ** 0.5, 1),
        (2, lambda x: np.abs(x[:, 0] - 0.4) * np.cos(5 * x[:, 1]), 1.5),
        (2, lambda x: x[:, 0] ** 0.5 * x[:, 1], 1),
        (3, lambda x: np.sin(np.pi * x).prod(axis=1), np.inf),
    ],
)
def test_smoothness_on_a_box_is_estimated(q, function, smoothness):
    found = eignet.OwnTarget(eignet.Box(q), function).smoothness()
    assert found == pytest.approx(smoothness, abs=0.1)


def test_rounding_at_a_cusp_is_no_unseen_part():
    eignet.ReLU(1).check(eignet.OwnTarget(Sphere(1), lambda x: np.abs(x[:, 1]) ** 0.3))
    with pytest.raises(InadmissibleError, match="cannot see"):
        eignet.ReLU(1).check(
            eignet.OwnTarget(Sphere(1), lambda x: np.abs(x[:, 1]) ** 0.3 + x[:, 0] ** 3 / 100)
        )
