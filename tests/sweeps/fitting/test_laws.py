"""Which law a curve is given: floors, exponentials and the wild first rows of tables."""

import numpy as np
import pytest
from scipy import optimize, stats

from sweeps.fitting import fit_exponent
from sweeps.fitting.fit import fit_curves

M = 2.0 ** np.arange(8, 18)
N = np.arange(2.0, 41)


def scatter(shape, sigma):
    return np.exp(sigma * np.random.default_rng(0).standard_normal(shape))


def models(sizes, errors):
    return fit_curves(sizes, np.tile(sizes, (len(errors), 1)), errors)["model"]


def test_an_exponential_has_a_rate_and_no_exponent():
    fit = fit_exponent(N, 3 * 1.5**-N)
    assert (fit.model, fit.window_to) == ("exponential", 40)
    assert (fit.exponential_rate, fit.prefactor) == pytest.approx((np.log(1.5), 3))
    assert np.isnan([fit.exponent, fit.low, fit.high, fit.floor]).all()
    assert "faster than any power" in fit.window_reason


def test_an_exponential_is_found_above_a_rounding_floor():
    sizes = np.arange(2.0, 130)
    fit = fit_exponent(sizes, np.maximum(1.5**-sizes, 2e-16 * scatter(128, 0.5)))
    assert fit.exponential_rate == pytest.approx(np.log(1.5))
    assert fit.window_to < 90


def test_an_exponential_is_found_through_noise():
    errors = 1.5 ** -N[:, None] * scatter((200, len(N), 1), 0.1)
    assert np.mean(models(N, errors) == "exponential") >= 0.95


def test_an_exponential_in_a_mesh_width_states_its_window_in_widths():
    fits = fit_curves(1 / N, N[None], 1.5 ** -N[None, :, None])
    assert fits["exponential_rate"][0] == pytest.approx(np.log(1.5))
    assert fits["window_from"][0] == 1 / 40


@pytest.mark.parametrize(("order", "change"), [(0.5, "falls"), (1.5, "rises")])
def test_another_order_of_decay_says_that_its_rate_is_an_average(order, change):
    fit = fit_exponent(N, np.exp(-2 * N**order))
    assert fit.model == "exponential"
    assert f"that rate {change}" in fit.window_reason


@pytest.mark.parametrize("sigma", [0, 0.05])
@pytest.mark.parametrize("sizes", [N, 2.0 ** np.arange(1, 9)])
@pytest.mark.parametrize(
    "curve",
    [
        lambda n: np.maximum(n, 12) ** -4,
        lambda n: n**-0.5 * np.maximum(n, 16) ** -3,
        lambda n: n**-3 * np.log(n) ** 2,
        lambda n: (1 + (n / 8) ** 2) ** -2,
    ],
    ids=["flat head", "shallow head", "logarithm", "concave"],
)
def test_a_power_law_that_steepens_is_not_exponential(curve, sizes, sigma):
    errors = curve(sizes)[:, None] * scatter((50, len(sizes), 1), sigma)
    assert np.mean(models(sizes, errors) == "exponential") <= 0.02


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("kappa", [0, 1])
def test_an_exact_gradual_floor_is_recovered(p, kappa):
    errors = (0.01**p + (3 * M**-0.7 * np.log(M) ** kappa) ** p) ** (1 / p)
    fit = fit_exponent(M, errors, kappa=kappa)
    assert fit.model == "power+floor"
    assert (fit.exponent, fit.prefactor, fit.floor) == pytest.approx((0.7, 3, 0.01), rel=1e-5)


def test_a_loss_curve_gets_the_least_squares_law():
    # Like the compute-optimal losses of Hoffmann et al. (2022), figure 4.
    flop = np.geomspace(5e18, 1e22, 60)
    loss = (1.75 + 1.3 * (flop / flop[0]) ** -0.167) * scatter(60, 0.004)
    (floor, _, exponent), _ = optimize.curve_fit(
        lambda x, e, c, s: np.log(e + c * x**-s), flop / flop[0], np.log(loss), p0=(1.7, 1.3, 0.2)
    )
    fit = fit_exponent(flop, loss)
    assert (fit.floor, fit.exponent) == pytest.approx((floor, exponent), rel=1e-4)
    assert fit.low < 0.167 < fit.high


def test_log_shift_predicts_a_small_logarithm_above_a_floor():
    errors = M**-0.5 + 0.01
    plain, declared = fit_exponent(M, errors), fit_exponent(M, errors, kappa=0.01)
    assert declared.exponent - plain.exponent == pytest.approx(0.01 * plain.log_shift, rel=0.01)


def test_a_table_that_stalls_has_a_floor():
    fit = fit_exponent(M[:5], [0.11, 0.052, 0.0455, 0.045, 0.0446])
    assert (fit.model, fit.floor) == ("power+floor", pytest.approx(0.0447, abs=2e-4))


def test_a_sharp_floor_gives_its_level():
    fit = fit_exponent(M, np.maximum(1 / M, 1e-4))
    assert fit.model == "power+floor"
    assert (fit.exponent, fit.floor) == pytest.approx((1, 1e-4))


@pytest.mark.parametrize("sigma", [0, 0.1])
def test_a_flat_curve_is_a_power_law_of_exponent_zero(sigma):
    fits = fit_curves(M, np.tile(M, (200, 1)), 0.3 * scatter((200, 10, 5), sigma))
    assert set(fits["model"]) == {"power"}
    assert np.median(np.abs(fits["exponent"])) < 0.01


def test_the_steep_head_of_a_published_table_is_left_out():
    # deal.II tutorial, step-7: Q1 elements, whose last two refinements divide the error by 4.
    fit = fit_exponent(4.0 ** np.arange(3, 8), [1.840, 3.570e-2, 1.192e-2, 3.047e-3, 7.660e-4])
    assert (fit.model, fit.exponent) == ("power", pytest.approx(0.99, abs=0.01))


@pytest.mark.parametrize(
    ("wild", "rows"),
    [
        (wild, rows)
        for wild in ([20], [0.1], [30, 3], [0.1, 0.4], [8, 0.4])
        for rows in range(len(wild) + 3, 9)
    ],
)
def test_wild_first_rows_are_left_out(wild, rows):
    sizes = M[:rows]
    errors = sizes**-2 * (1 - 10 / sizes)
    errors[: len(wild)] *= wild
    fit = fit_exponent(sizes, errors)
    assert (fit.model, fit.exponent) == ("power", pytest.approx(2, abs=0.02))


@pytest.mark.parametrize("rows", [4, 5, 6, 8])
@pytest.mark.parametrize("start", [-0.4, 0.3, 1])
def test_a_gentle_start_is_no_floor(start, rows):
    sizes = 2.0 ** np.arange(rows)
    fit = fit_exponent(sizes, sizes**-2 * (1 + start / sizes))
    assert fit.model == "power"
    # Every step's slope lies between the limit and the first step's.
    first_step = 2 + np.log2((1 + start) / (1 + start / 2))
    assert min(2, first_step) < fit.exponent < max(2, first_step)


@pytest.mark.parametrize("errors", [1.5**-N, N**-2 + 0.01])
def test_barred_laws_and_a_given_window_leave_the_plain_slope(errors):
    fits = fit_curves(N, N[None], errors[None, :, None], floorless=True, algebraic=True)
    inside = (fits["window_from"][0] <= N) & (fits["window_to"][0] >= N)
    line = stats.linregress(np.log(N[inside]), np.log(errors[inside]))
    assert (fits["model"][0], fits["exponent"][0]) == ("power", pytest.approx(-line.slope))
    given = fit_exponent(N, errors, window=(N[inside][0], N[inside][-1]))
    assert (given.model, given.exponent) == ("power", pytest.approx(-line.slope))
