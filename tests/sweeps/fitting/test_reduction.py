"""The `exponents` group, on synthetic results with known exponents."""

import numpy as np
import pytest
import xarray as xr

from storage import Status
from sweeps.fitting import fit_exponent, reduce_results
from tests.sweeps.fitting.synthetic import FAR, M, claim, expectation, networks, only, results


def test_a_flat_stretch_of_a_spectral_construction_is_no_floor_even_without_a_theorem():
    stair = (M / np.clip(M / 2**15, 1, 4)) ** -0.5
    assert only(reduce_results(results(stair)))["model"] == "power+floor"
    known = only(reduce_results(networks(stair)))
    assert (known["model"], known["window_to"]) == ("power", M[-1])


def test_no_head_is_trimmed_past_the_onset():
    def exact(m):
        return (m / np.clip(m / 2**8, 1, 8) ** 0.2) ** -0.5

    data = networks(exact(M), sigma=0.01)
    assert only(reduce_results(data))["window_from"] >= 2**11
    assert only(reduce_results(data, None, expectation(exact(FAR), 0.5)))["window_from"] == M[0]


def test_one_step_of_a_staircase_is_not_singled_out():
    def exact(m):
        return np.clip(m, 2**13, 2**18) ** -0.4 * np.maximum(m, 2**25) ** -0.2

    fit = only(reduce_results(networks(exact(M)), None, expectation(exact(FAR), 0.2)))
    assert (fit["window_from"], fit["window_to"]) == (M[0], M[-1])
    assert "onset" in fit["window_reason"]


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
