"""The fit of one curve, against SciPy's regressions, exact power laws and a published table."""

import numpy as np
import pytest
from scipy import stats

from sweeps.errors import InputError
from sweeps.fitting import fit_exponent

M = 2.0 ** np.arange(8, 18)
EVERYTHING = (0, np.inf)


def noisy(curve, seeds=5, sigma=0.1, seed=0):
    noise = np.random.default_rng(seed).standard_normal((len(curve), seeds))
    return curve[:, None] * np.exp(sigma * noise)


def test_an_exact_power_law_is_recovered():
    fit = fit_exponent(M, 3 * M**-0.75)
    assert (fit.low, fit.exponent, fit.high) == pytest.approx((0.75,) * 3, abs=1e-7)
    assert fit.prefactor == pytest.approx(3)
    assert (fit.window_from, fit.window_to, fit.fitted_sizes) == (M[0], M[-1], 10)


def test_a_straight_curve_gets_the_t_interval_of_its_seeds():
    errors = noisy(M**-0.5)
    slopes = [-stats.linregress(np.log(M), np.log(column)).slope for column in errors.T]
    fit = fit_exponent(M, errors, window=EVERYTHING)
    assert (fit.low, fit.high) == pytest.approx(stats.ttest_1samp(slopes, 0).confidence_interval())
    assert (fit.seeds, fit.misfit_share, fit.assumption) == (5, 0, "")


def test_one_seed_gets_the_least_squares_interval_and_says_so():
    errors = noisy(M**-0.5, seeds=1)
    line = stats.linregress(np.log(M), np.log(errors[:, 0]))
    fit = fit_exponent(M, errors, window=EVERYTHING)
    assert fit.high - fit.exponent == pytest.approx(stats.t.ppf(0.975, 8) * line.stderr)
    assert "independent" in fit.assumption


def test_the_exponent_is_the_least_squares_slope_on_the_stated_window():
    errors = noisy(np.maximum(M, 2**11) ** -0.5, sigma=0.05)
    fit = fit_exponent(M, errors)
    inside = (fit.window_from <= M) & (fit.window_to >= M)
    assert not inside.all()
    line = stats.linregress(np.log(M[inside]), np.log(errors[inside]).mean(axis=1))
    assert fit.exponent == pytest.approx(-line.slope)


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(2**11, 2**17, ["head"]), (2**8, 2**14, ["floor"]), (2**10, 2**15, ["head", "floor"])],
)
def test_a_head_and_a_floor_are_left_out(low, high, words):
    fit = fit_exponent(M, np.clip(M, low, high) ** -0.5)
    assert (fit.window_from, fit.window_to) == (low, high)
    assert fit.exponent == pytest.approx(0.5)
    assert [word for word in ("head", "floor") if word in fit.window_reason] == words


def test_a_floor_of_rounding_noise_is_left_out():
    errors = np.maximum((M / 64) ** -8.0, 2e-16 * noisy(np.ones(10), 1, sigma=0.5)[:, 0])
    assert fit_exponent(M, errors).exponent == pytest.approx(8)


def test_a_floor_is_found_among_many_evenly_spaced_sizes():
    sizes = np.arange(1.0, 5001)
    fit = fit_exponent(sizes, noisy(1 / np.minimum(sizes, 200), seeds=1))
    assert fit.exponent == pytest.approx(1, abs=0.03)
    assert fit.window_to < 250


def test_a_given_window_overrides_the_search():
    fit = fit_exponent(M, np.minimum(M, 2**14) ** -0.5, window=(2**14, np.inf))
    assert (fit.exponent, fit.window_from, fit.window_reason) == (0, 2**14, "the given window")


def test_a_logarithm_is_taken_out_only_when_declared():
    errors = M**-0.5 * np.log(M) ** 1.5
    assert fit_exponent(M, errors, kappa=1.5).exponent == pytest.approx(0.5)
    plain = fit_exponent(M, errors, window=EVERYTHING)
    assert plain.exponent + 1.5 * plain.log_shift == pytest.approx(0.5)
    assert plain.exponent < 0.35


@pytest.mark.parametrize("sigma", [0, 1e-4])
def test_a_deterministic_wiggle_widens_the_interval(sigma):
    rng = np.random.default_rng(1)
    fits = [
        fit_exponent(M, noisy(np.exp(0.1 * np.sin(np.log2(M) * pace + phase)) / M, sigma=sigma))
        for pace, phase in zip(rng.uniform(1, 3, 100), rng.uniform(0, 7, 100), strict=True)
    ]
    assert np.mean([fit.low <= 1 <= fit.high for fit in fits]) >= 0.95
    assert min(fit.misfit_share for fit in fits) > 0.95


@pytest.mark.parametrize("count", [0, 1, 2])
def test_too_few_sizes_are_declined(count):
    fit = fit_exponent(M[:count], noisy(M[:count] ** -1))
    assert np.isnan([fit.exponent, fit.low, fit.high]).all()
    assert f"takes 3 usable sizes, and the curve has {count}" in fit.window_reason


def test_order_units_and_repeated_sizes_change_nothing():
    errors = noisy(np.maximum(M, 2**11) ** -0.5)
    clean = fit_exponent(M, errors)
    order = [3, 3, 9, 0, 1, 8, 2, 7, 4, 6, 5, 9]
    other = fit_exponent(7 * M[order], 1e-9 * errors[order, ::-1])
    assert (other.low, other.exponent, other.high) == pytest.approx(
        (clean.low, clean.exponent, clean.high)
    )
    assert other.fitted_sizes == clean.fitted_sizes


def test_missing_entries_keep_the_coverage():
    rng = np.random.default_rng(2)
    hits = []
    for trial in range(300):
        # Seeds differ in level, so that a gap shifts the mean curve.
        errors = noisy(M**-0.5, seeds=6, seed=trial) * np.exp(0.2 * rng.standard_normal(6))
        errors[rng.random(errors.shape) < 0.25] = np.nan
        fit = fit_exponent(M, errors)
        hits.append(fit.low <= 0.5 <= fit.high)
    assert 0.92 <= np.mean(hits) <= 0.995


def test_the_published_finite_element_rate():
    # deal.II tutorial, step-7: Q2 elements, whose L2 error falls like cells^-1.5.
    cells = [64, 256, 1024, 4096, 16384]
    errors = [1.606e-01, 7.638e-03, 8.601e-04, 1.107e-04, 1.393e-05]
    fit = fit_exponent(cells, errors)
    assert fit.exponent == pytest.approx(1.5, abs=0.05)
    assert fit.low < 1.5 < fit.high
    assert fit_exponent(cells, errors, window=EVERYTHING).exponent == pytest.approx(1.65, abs=0.01)


@pytest.mark.parametrize(
    ("sizes", "errors", "options", "message"),
    [
        ([1, 2, 4], [1, 0, 1], {}, "error at size 2 is 0"),
        ([1, 2, 4], [1, 1, -3], {}, "error at size 4 is -3"),
        ([0, 2, 4], [1, 1, 1], {}, "sizes must be positive"),
        ([1, 2, 4], [[1, 1, 1]], {}, r"\(3,\) and \(1, 3\)"),
        ([1, 2, 4], [1, 1, 1], {"window": (4, 1)}, "least and then the greatest"),
        ([1, 2, 4], [1, 1, 1], {"kappa": np.nan}, "kappa"),
    ],
)
def test_bad_input_is_named(sizes, errors, options, message):
    with pytest.raises(InputError, match=message):
        fit_exponent(sizes, errors, **options)


@pytest.mark.parametrize("sizes", [2.0 ** np.arange(1, 9), np.arange(2.0, 41)], ids=len)
@pytest.mark.parametrize("floor", [1e-2, 1e-3])
def test_a_high_floor_does_not_turn_an_exponential_into_a_power(sizes, floor):
    fit = fit_exponent(sizes, np.exp(-sizes / 2) + floor)
    assert (fit.model, fit.exponential_rate) == ("exponential", pytest.approx(0.5, rel=0.03))
    for s in (1, 3, 8):
        power = fit_exponent(sizes, 10 * sizes**-s + floor)
        assert power.model != "exponential"
        assert power.exponent == pytest.approx(s, rel=0.01)


@pytest.mark.parametrize("count", [7, 10, 14])
def test_errors_that_rounding_makes_rise_again_are_left_out(count):
    h = 10.0 ** -np.arange(1, count + 1)
    fit = fit_exponent(1 / h, np.abs((np.sin(1 + h) - np.sin(1 - h)) / (2 * h) - np.cos(1)))
    assert fit.exponent == pytest.approx(2, abs=0.1)
    assert "rises again" in fit.window_reason


def test_one_lucky_error_does_not_end_a_curve():
    errors = np.where(M[4] == M, 1e-4, 1) / M
    assert fit_exponent(M, errors).window_to == M[-1]


def test_a_floor_that_might_be_there_widens_the_interval_only_upwards():
    errors = noisy(M**-0.1, seeds=8)
    free, plain = fit_exponent(M, errors), fit_exponent(M, errors, window=EVERYTHING)
    assert free.low == pytest.approx(plain.low, abs=0.005)
    assert free.high > plain.high
    assert free.misfit_share < 0.5  # More seeds would rule the floor out.
