"""Tabulated kernels and their sums against the functions themselves."""

import numpy as np
import pytest

from eignet.summation import PeriodicTable, ZonalSum, ZonalTable, periodic_sum, zonal


def matern(u):
    return np.exp(-np.sqrt(u + 1e-9))


TABLE = ZonalTable(matern)


def rectified(t):
    return np.maximum(np.cos(t), 0)


def peaked(t):
    return np.exp(np.sin(t))


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize(("resolution", "tolerance"), [(64, 1e-14), (8, 1e-9)])
def test_a_zonal_table_matches_its_profile_at_every_scale(resolution, tolerance):
    u = np.r_[0, 2.0 ** np.arange(-60, 2), 2 ** np.random.default_rng(0).uniform(-50, 1, 20000)]
    assert np.abs(ZonalTable(matern, resolution)(u) - matern(u)).max() < tolerance


def test_a_zonal_table_calls_its_profile_once_and_keeps_a_kink_at_one():
    calls = []
    table = ZonalTable(lambda u: calls.append(u) or np.maximum(1 - u, 0))
    u = np.linspace(-0.5, 2.5, 3001).reshape(-1, 1)
    assert table(u) == pytest.approx(np.maximum(1 - u.clip(0, 2), 0), abs=1e-14)
    assert len(calls) == 1


@pytest.mark.parametrize("d", [2, 3, 17, 129])
@pytest.mark.parametrize(("shape", "n"), [((1,), 1), ((7, 3), 33), ((1003,), 95)])
def test_zonal_sums_with_equal_close_and_opposite_points(d, shape, n):
    rng = np.random.default_rng(1)
    centers, weights = unit(rng.normal(size=(shape[0], d))), rng.normal(size=shape).astype("f4")
    x = unit(centers[0] + 10 ** rng.uniform(-9, 2, (n, 1)) * rng.normal(size=(n, d)))
    x[0], x[-1] = -centers[0], centers[-1]
    plain = plain_zonal(matern, centers, weights, x)
    sums = ZonalSum(TABLE, np.asfortranarray(centers), weights)(x[::-1])[::-1]
    assert sums.shape == plain.shape
    assert np.all(np.abs(sums - plain) < 1e-13 * np.abs(weights).sum(axis=0))


@pytest.mark.parametrize("profile", [np.cos, rectified, peaked])
def test_a_periodic_table_matches_its_profile(profile):
    t = np.r_[np.arange(-8, 9) * np.pi / 2, np.random.default_rng(2).uniform(-20, 20, 9999)]
    assert np.abs(PeriodicTable(profile)(t) - profile(t)).max() < 1e-13


@pytest.mark.parametrize(("inputs", "q"), [(1, 1), (3, 1), (2, 2), (3, 2)])
@pytest.mark.parametrize(("count", "n", "top"), [(1, 1, 5), (70001, 37, 5), (301, 65, 65536)])
def test_periodic_sums(inputs, q, count, n, top):
    rng = np.random.default_rng(3)
    profiles = [rectified, peaked][:q]
    modes, shifts = rng.integers(-top, top, (count, inputs)), rng.uniform(0, 7, (count, q))
    weights, x = rng.normal(size=count), rng.uniform(-4, 4, (n, inputs)).astype("f4")
    factors = [g(x[:, i::q] @ modes[:, i::q].T - shifts[:, i]) for i, g in enumerate(profiles)]
    sums = periodic_sum([PeriodicTable(g) for g in profiles], modes, shifts, weights, x)
    # The angles themselves are rounded, in proportion to the modes.
    assert (
        np.abs(sums - np.prod(factors, axis=0) @ weights).max()
        < 2e-15 * top * np.abs(weights).sum()
    )


@pytest.mark.parametrize(
    ("profile", "sinusoidal"),
    [
        (rectified, True),
        (lambda t: np.abs(np.cos(t)) + 0.3 * np.sin(t), True),
        (lambda t: -np.sin(t) * (np.cos(t) > 0), True),
        (lambda t: rectified(t) + 1e-8, False),
        (peaked, False),
    ],
)
def test_periodic_sums_over_runs_of_equal_modes(profile, sinusoidal):
    rng = np.random.default_rng(6)
    modes = rng.integers(-50, 50, (40, 2)).repeat(rng.integers(1, 30, 40), axis=0)
    shifts, weights = rng.uniform(0, 7, (len(modes), 1)), rng.normal(size=len(modes))
    table, x = PeriodicTable(profile), rng.uniform(0, 7, (45, 2))
    assert (table.sinusoids is not None) == sinusoidal
    plain = profile(x @ modes.T - shifts.T) @ weights
    assert periodic_sum([table], modes, shifts, weights, x) == pytest.approx(plain, abs=1e-11)


def test_bad_tables_are_refused():
    with pytest.raises(ValueError, match="power of two, not 48"):
        ZonalTable(matern, 48)
    with pytest.raises(ValueError, match="profile is not finite at 3"):
        PeriodicTable(lambda t: np.where(t > 3, np.nan, t))
    with pytest.raises(ValueError, match=r"need shifts \(M, 1\)"):
        periodic_sum([PeriodicTable(np.cos)], np.eye(2), np.eye(2), [1, 1], np.eye(2))


@pytest.fixture
def trees_for_few_points(monkeypatch):
    monkeypatch.setattr(zonal, "_TREE_POINTS", {2: 1, 3: 1})


def plain_zonal(profile, centers, weights, x):
    return profile(((x[:, None].astype(float) - centers) ** 2).sum(axis=2) / 2) @ weights


@pytest.mark.parametrize(("d", "count"), [(2, 601), (2, 40001), (3, 12001), (3, 110001)])
@pytest.mark.parametrize("layout", ["uniform", "corner", "lattice", "float32"])
@pytest.mark.usefixtures("trees_for_few_points")
def test_zonal_trees(d, count, layout):
    rng = np.random.default_rng(4)
    centers = {
        "corner": 1 + 0.01 * rng.normal(size=(count, d)),
        "lattice": rng.permuted(np.c_[rng.integers(-8, 9, (count, d - 1)), [-8] * count], axis=1),
    }.get(layout, rng.normal(size=(count, d)))
    centers = unit(centers).astype("f4" if layout == "float32" else "f8")
    weights = rng.normal(size=(count, d)) + (layout == "corner")
    x = np.r_[centers[:5], -centers[:5], unit(rng.normal(size=(91, d)))]
    function = ZonalSum(TABLE, centers, weights)
    difference = function(x)[::4] - plain_zonal(matern, centers, weights, x[::4])
    assert np.abs(difference).max() < 2e-11 * np.abs(weights).sum(axis=0).max()
    assert function._tree is not None or layout == "float32"


@pytest.mark.usefixtures("trees_for_few_points")
def test_no_zonal_tree_for_a_kink_away_from_the_centre():
    rng = np.random.default_rng(5)
    centers, weights = unit(rng.normal(size=(20000, 3))), rng.normal(size=20000)
    kinked = ZonalTable(lambda u: np.abs(1 - u) ** 3)
    plain = plain_zonal(lambda u: np.abs(1 - u) ** 3, centers, weights, centers[:70])
    assert ZonalSum(kinked, centers, weights)(centers[:70]) == pytest.approx(plain, abs=1e-11)


@pytest.mark.usefixtures("trees_for_few_points")
def test_zonal_sums_stay_accurate_when_the_weights_cancel():
    # The kernel passes about a billionth of this frequency, so Σ|w| dwarfs the sums.
    angles = 2 * np.pi * np.arange(4096) / 4096
    centers, weights = np.c_[np.cos(angles), np.sin(angles)], np.cos(61 * angles)
    table = ZonalTable(lambda u: (2 * u) ** 2.5)
    plain = plain_zonal(lambda u: (2 * u) ** 2.5, centers, weights, centers[::64])
    assert np.abs(plain).max() < 1e-8 * np.abs(weights).sum()
    sums = ZonalSum(table, centers, weights)(centers[::64])
    assert np.abs(sums - plain).max() < 1e-5 * np.abs(plain).max()
