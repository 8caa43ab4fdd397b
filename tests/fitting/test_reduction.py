"""Verdicts, and the `exponents` group, on synthetic results with known exponents."""

import numpy as np
import pytest
import xarray as xr

from storage import Status
from sweeps.fitting import fit_exponent, reduce_results

M = 2 ** np.arange(8, 18)
FAR = 2.0 ** np.arange(65)


def results(curve, count=1, seeds=8, sigma=0.1):
    noise = np.random.default_rng(0).standard_normal((count, len(M), seeds))
    dims = ("case", "M", "seed")
    return xr.Dataset(
        {
            "error": (dims, curve[..., None] * np.exp(sigma * noise)),
            "status": (dims, np.full(noise.shape, Status.DONE, "uint8")),
            "reason": (dims, np.full(noise.shape, "", object)),
        },
        coords={"case": np.arange(count), "M": M, "seed": np.arange(seeds)},
        attrs={"size": "M"},
    )


def claim(exponent, **others):
    return xr.Dataset({"theory": exponent, **others})


def expectation(errors, limit):
    return xr.Dataset(
        {"expected_error": ("expected_size", errors), "expected_limit": limit},
        coords={"expected_size": FAR},
    )


def only(exponents):
    return {name: values.item() for name, values in exponents.data_vars.items()}


@pytest.mark.parametrize(
    ("truth", "verdict", "least"),
    [(0.4, "slower", 0.95), (0.5, "consistent", 0.99), (0.6, "faster", 0.95)],
)
def test_verdicts_tell_a_tenth_apart(truth, verdict, least):
    exponents = reduce_results(results(M**-truth, count=1000), claim(0.5))
    assert (exponents.verdict == verdict).mean() >= least


def test_a_true_theorem_is_not_called_slower_under_a_head_or_a_floor():
    for curve in (np.maximum(M, 2**12) ** -0.5, np.hypot(M**-0.5, 2**-7.5), M**-0.5 + 2**-7.5):
        exponents = reduce_results(results(curve, count=500), claim(0.5))
        assert (exponents.verdict == "slower").mean() <= 0.05


def test_a_shortfall_before_the_expected_limit_is_inconclusive():
    def exact(m):
        return m**-0.1 * np.maximum(m / 2**28, 1) ** -0.1

    fit = only(reduce_results(results(exact(M)), claim(0.2), expectation(exact(FAR), 0.2)))
    assert (fit["verdict"], fit["advice"]) == ("inconclusive", "larger M")
    assert fit["expected_exponent"] == pytest.approx(0.1)
    # Slopes span ten doublings, so the first that is near the limit starts shortly before 2^28.
    assert 2**25 <= fit["onset"] <= 2**28
    assert "0.100" in fit["reason"]


def test_a_wide_interval_does_not_hide_a_known_shortfall():
    data = results(M**-0.45, seeds=3, sigma=0)
    data["error"] *= data.M ** (0.02 * (data.seed - 1))  # Slopes of 0.45 ± 0.05.
    assert only(reduce_results(data, claim(0.5)))["verdict"] == "consistent"
    known = only(reduce_results(data, claim(0.5), expectation(FAR**-0.44, 0.5)))
    assert known["verdict"] == "inconclusive"


def test_a_shortfall_past_the_expected_limit_is_slower():
    fit = only(reduce_results(results(M**-0.1), claim(0.2), expectation(FAR**-0.2, 0.2)))
    assert (fit["verdict"], fit["onset"]) == ("slower", 1)


def test_the_expected_curve_excuses_every_norm_but_describes_only_l2():
    data = results(M**-0.1).expand_dims(p=[2, np.inf], a=[0.0])
    exponents = reduce_results(data, claim(0.2), expectation(FAR**-0.1, 0.2)).squeeze()
    assert exponents.verdict.values.tolist() == ["inconclusive"] * 2
    assert exponents.expected_exponent.values == pytest.approx([0.1, np.nan], nan_ok=True)


def test_a_flat_stretch_of_an_expected_curve_is_no_floor():
    def exact(m):
        return (m / np.clip(m / 2**15, 1, 4)) ** -0.5

    data = results(exact(M))
    assert "floor" in only(reduce_results(data))["window_reason"].removeprefix("all sizes")
    assert only(reduce_results(data, None, expectation(exact(FAR), 0.5)))["window_to"] == M[-1]


def test_no_head_is_trimmed_past_the_onset():
    def exact(m):
        return (m / np.clip(m / 2**8, 1, 8) ** 0.2) ** -0.5

    data = results(exact(M), sigma=0.01)
    assert only(reduce_results(data))["window_from"] >= 2**11
    assert only(reduce_results(data, None, expectation(exact(FAR), 0.5)))["window_from"] == M[0]


def test_one_step_of_a_staircase_is_not_singled_out():
    def exact(m):
        return np.clip(m, 2**13, 2**18) ** -0.4 * np.maximum(m, 2**25) ** -0.2

    fit = only(reduce_results(results(exact(M)), None, expectation(exact(FAR), 0.2)))
    assert (fit["window_from"], fit["window_to"]) == (M[0], M[-1])
    assert "onset" in fit["window_reason"]


def test_a_shortfall_waits_for_the_expected_curve():
    data = results(M**-0.1).assign(expected_error=("M", M**-0.1))
    fit = only(reduce_results(data, claim(0.2)))
    assert (fit["verdict"], fit["advice"]) == ("inconclusive", "finishing the run")


def test_a_caveat_excuses_a_shortfall_alone():
    short = only(reduce_results(results(M**-0.3), claim(0.5, caveat="the poles overshoot")))
    assert short["verdict"] == "inconclusive"
    assert "the poles overshoot" in short["reason"]
    never = only(reduce_results(results(M**-0.3), claim(0.5, caveat="poles", limit=0.3)))
    assert (short["advice"], never["advice"]) == ("larger M", "another method")
    fast = only(reduce_results(results(M**-0.7), claim(0.5, caveat="the poles overshoot")))
    assert fast["verdict"] == "faster"


def test_the_theorems_logarithm_has_its_own_column_and_excuses_what_it_explains():
    data = results(M**-0.5 * np.log(M) ** 1.5, sigma=0.05)
    fit = only(reduce_results(data, claim(0.5, theory_kappa=1.5)))
    assert fit["high"] < 0.45
    assert fit["low_with_log"] < 0.5 < fit["high_with_log"]
    assert (fit["verdict"], fit["advice"]) == ("inconclusive", "larger M")


def test_a_wide_interval_says_what_would_narrow_it():
    scattered = only(reduce_results(results(M**-0.5, seeds=2, sigma=1), claim(0.5)))
    assert (scattered["verdict"], scattered["advice"]) == ("inconclusive", "more seeds")
    zigzag = M**-0.5 * 3.0 ** (np.arange(10) % 2)
    crooked = only(reduce_results(results(zigzag, sigma=0.01), claim(0.5)))
    assert (crooked["verdict"], crooked["advice"]) == ("inconclusive", "larger M")


def test_without_a_theory_there_is_a_fit_and_a_reason():
    fit = only(reduce_results(results(M**-0.5, sigma=0).isel(case=0, seed=0, drop=True)))
    assert fit["exponent"] == pytest.approx(0.5)
    assert (fit["verdict"], fit["reason"]) == ("inconclusive", "no theory to compare with")


def test_only_finished_positive_errors_enter_a_fit():
    data = results(M**-0.5)
    kept = data.error.values[0].copy()
    for row, status in enumerate([Status.PENDING, Status.FAILED, Status.UNRESOLVED]):
        data.status[0, row, 0], data.error[0, row, 0], kept[row, 0] = status, 1e9, np.nan
    data.error[0, 5, 1], kept[5, 1] = 0, np.nan
    fit, direct = only(reduce_results(data)), fit_exponent(M, kept)
    assert (fit["low"], fit["high"]) == pytest.approx((direct.low, direct.high))
    assert fit["left_out"] == "1 pending, 1 failed, 1 unresolved, 1 with no positive, finite error"


def test_inadmissible_and_unrequested_curves():
    data = results(M**-0.5, count=3)
    data.status[0], data.reason[0], data.status[1] = Status.INADMISSIBLE, "β ≤ q", 0
    exponents = reduce_results(data, claim(0.5))
    assert exponents.verdict.values.tolist() == ["inadmissible", "", "consistent"]
    assert exponents.reason[0] == "β ≤ q"


def test_the_fit_is_against_real_neurons_and_the_window_is_in_the_size_axis():
    neurons = np.array([200, 200, 900, 1500, 4000, 7000, 16000, 20000, 60000, 131000.0])
    data = results(1 / neurons, sigma=0).assign(neurons=("M", neurons))
    fit = only(reduce_results(data, window=(256, 4096)))
    assert fit["exponent"] == pytest.approx(1)
    assert (fit["window_from"], fit["window_to"], fit["fitted_sizes"]) == (256, 4096, 4)


def test_a_mesh_width_is_fitted_against_its_reciprocal():
    h = np.sort(1 / M)
    data = results(np.minimum(h, 2.0**-10) ** 2, sigma=0).assign_coords(M=h).rename(M="h")
    exponents = reduce_results(data.assign_attrs(size="h"))
    fit = only(exponents)
    assert (exponents.attrs["against"], fit["exponent"]) == ("1/h", pytest.approx(2))
    assert (fit["window_from"], fit["window_to"]) == (2**-17, 2**-10)


def test_a_result_serves_as_the_theory_of_a_refit_whatever_its_order():
    data = results(M**-0.5, count=3)
    theory = claim(xr.DataArray([0.3, 0.5, 0.7], {"case": [0, 1, 2]}), theorem="3.2")
    first = reduce_results(data, theory)
    assert first.verdict.values.tolist() == ["faster", "consistent", "slower"]
    xr.testing.assert_identical(reduce_results(data, first.isel(case=[2, 0, 1])), first)


def test_a_curve_does_not_depend_on_its_neighbours():
    data = results(np.hypot(M**-0.5, 2**-7.5), count=30)
    data.status.values[np.random.default_rng(1).random(data.status.shape) < 0.6] = Status.FAILED
    together = reduce_results(data)
    for case in range(30):
        alone = reduce_results(data.isel(case=[case]))
        xr.testing.assert_allclose(alone, together.isel(case=[case]))
