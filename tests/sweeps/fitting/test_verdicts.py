"""Each rule of the verdicts, from both sides, on synthetic curves with known exponents."""

import numpy as np
import pytest

from benchmarks.verdicts import prediction, share_slower
from storage import Status
from sweeps.fitting import reduce_results
from sweeps.fitting.verdict import is_unexplained
from tests.sweeps.fitting.synthetic import (
    FAR,
    M,
    claim,
    expectation,
    networks,
    only,
    results,
)


def judged(curve, theory, *shapes, expected=None, sigma=0.05, seeds=8, largest=2.0**26, **known):
    """The fit of one of our methods, whose error is predicted to have these shapes."""
    data = networks(curve, sigma=sigma, seeds=seeds)
    theorem = claim(theory, theorem="3.2", **known)
    return only(reduce_results(data, theorem, expected, prediction(*shapes, largest=largest)))


def outcome(fit):
    return fit["verdict"], fit["cause"].partition(":")[0]


def late(m):
    """Has the slope 0.1 up to 2^28, and 0.2 from there."""
    return m**-0.1 * np.maximum(m / 2**28, 1) ** -0.1


@pytest.mark.parametrize(
    ("truth", "verdict", "least"),
    [(0.4, "slower", 0.95), (0.5, "consistent", 0.99), (0.6, "faster", 0.95)],
)
def test_verdicts_tell_a_tenth_apart(truth, verdict, least):
    exponents = reduce_results(results(M**-truth, count=1000), claim(0.5))
    assert (exponents.verdict == verdict).mean() >= least
    assert ((exponents.cause != "") == (exponents.verdict == "slower")).all()


def test_a_true_claim_is_not_called_slower_under_a_head_or_a_floor():
    for curve in (np.maximum(M, 2**12) ** -0.5, np.hypot(M**-0.5, 2**-7.5), M**-0.5 + 2**-7.5):
        exponents = reduce_results(results(curve, count=500), claim(0.5))
        assert (exponents.verdict == "slower").mean() <= 0.05


def test_a_theorems_logarithm_costs_power_on_a_short_window():
    # √log M is worth 0.067 on 2⁸…2¹⁴, so that the bar less the margin is 0.413.
    assert share_slower(0.4, 0, 14, 400) > 0.9
    assert share_slower(0.4, 0.5, 14, 400) < 0.3
    assert share_slower(0.3, 0.5, 14, 400) > 0.95


def test_a_predicted_shortfall_is_consistent_and_a_greater_one_is_unexplained():
    fit = judged(late(M), 0.2, late(FAR))
    assert outcome(fit) == ("consistent", "")
    assert fit["predicted"] == pytest.approx(0.1)
    # Slopes span ten doublings, so the first that is near the theorem starts shortly before 2^28.
    assert fit["reason"].endswith("within a tenth of the theorem from M = 2^26")
    for slope in (0.05, 0):
        assert outcome(judged(M**-slope, 0.2, late(FAR))) == ("slower", "unexplained")


def test_the_least_slope_of_the_shapes_is_the_prediction():
    assert judged(M**-0.3, 0.5, FAR**-0.6, FAR**-0.45)["predicted"] == pytest.approx(0.45)


def test_a_prediction_that_never_reaches_the_theorem_confirms_nothing():
    fit = judged(M**-0.3, 0.5, FAR**-0.3)
    assert fit["verdict"] == "inconclusive"
    assert "not seen to tend to the theorem" in fit["reason"]


def test_a_low_limit_is_slower_with_its_cause_but_explains_no_more_than_itself():
    known = {"limit": 0.3, "limit_cause": "method: its poles"}
    assert outcome(judged(M**-0.3, 0.5, FAR**-0.3, **known)) == ("slower", "method")
    assert outcome(judged(M**-0.2, 0.5, FAR**-0.3, **known)) == ("slower", "unexplained")
    assert "though the limit is 0.300" in judged(M**-0.5, 0.5, FAR**-0.3, **known)["reason"]


def test_a_method_without_a_guarantee_is_slower_for_that_reason():
    fit = judged(M**-0.3, 0.5, FAR**-0.5, no_guarantee="it is fitted")
    assert (fit["verdict"], fit["cause"]) == ("slower", "no guarantee: it is fitted")


def test_a_mere_estimate_of_smoothness_convicts_no_curve():
    fit = judged(M**-0.3, 0.5, FAR**-0.5, from_estimate=1)
    assert (fit["verdict"], fit["advice"]) == ("inconclusive", "declaring the smoothness")


def test_one_seeds_interval_counts_double():
    fit = judged(M**-0.45 * 1.05 ** (np.arange(10) % 3), 0.5, FAR**-0.5, seeds=1, sigma=0)
    assert fit["high"] < 0.48 < 2 * fit["high"] - fit["exponent"]
    assert fit["verdict"] == "inconclusive"
    assert (
        judged(M**-0.3 * 1.05 ** (np.arange(10) % 3), 0.5, FAR**-0.5, seeds=1, sigma=0)["verdict"]
        == "slower"
    )


def test_a_steep_window_is_faster_only_if_the_limit_may_be_too():
    def steep(m):
        return m**-0.2 * np.minimum(m, 2**20) ** -0.1

    def verdict(limit, far):
        expected = expectation(far, limit)
        return judged(steep(M), 0.2, steep(FAR), expected=expected, limit=limit)

    known = verdict(0.2, steep(FAR))
    assert known["verdict"] == "consistent"
    assert "on this window only" in known["reason"]
    assert verdict(0.3, FAR**-0.3)["verdict"] == "faster"
    # A limit that the expected curve is not seen to reach is no evidence.
    assert verdict(0.2, np.where(FAR < 2**20, steep(FAR), np.nan))["verdict"] == "faster"


def test_an_error_that_has_not_begun_to_fall_names_a_size_within_reach():
    def cliff(m):
        return np.maximum(m, 2**20) ** -1.0

    fit = judged(cliff(M), 1, cliff(FAR))
    assert (fit["verdict"], fit["advice"]) == ("inconclusive", f"M up to {2**22}")
    beyond = judged(cliff(M), 1, cliff(FAR), largest=2.0**21)
    assert (beyond["verdict"], beyond["advice"]) == ("inconclusive", "")


@pytest.mark.parametrize(
    "floored", [lambda m: m**-1.0 + 2**-15, lambda m: 1 / np.minimum(m, 2**15)]
)
def test_a_floor_excuses_a_claim_but_none_of_our_methods(floored):
    own = only(reduce_results(results(floored(M), sigma=0.05), claim(1)))
    assert (own["model"], own["verdict"]) == ("power+floor", "consistent")
    ours = judged(floored(M), 1, 1 / FAR)
    assert (ours["model"], *outcome(ours)) == ("power+floor", "slower", "unexplained")
    assert ours["floor"] == pytest.approx(2**-15, rel=0.15)


def test_a_flat_stretch_that_is_predicted_is_no_floor():
    def stair(m):
        return (m / np.clip(m / 2**15, 1, 4)) ** -0.5

    fit = judged(stair(M), 0.5, stair(FAR))
    assert (fit["model"], fit["window_to"], fit["cause"]) == ("power", M[-1], "")
    assert fit["low"] < fit["predicted"] < fit["high"]


def test_noise_alone_makes_no_method_stall():
    data = networks(M**-0.5, count=2000, sigma=0.3)
    exponents = reduce_results(data, claim(0.5), None, prediction(FAR**-0.5))
    assert (exponents.model == "power").mean() > 0.998


def test_convergence_past_any_power_is_faster_and_has_no_exponent():
    fit = only(reduce_results(results(np.exp(-M / 5000), sigma=0.01), claim(2)))
    assert (fit["verdict"], fit["model"]) == ("faster", "exponential")
    assert np.isnan(fit["exponent"])
    assert fit["exponential_rate"] == pytest.approx(1 / 5000, rel=0.02)


def test_a_shortfall_waits_for_its_prediction():
    fit = only(reduce_results(networks(M**-0.3), claim(0.5)))
    assert (fit["verdict"], fit["advice"]) == ("inconclusive", "finishing the run")
    own = results(M**-0.3).assign(expected_error=("M", M**-0.3))
    assert only(reduce_results(own, claim(0.5)))["verdict"] == "slower"


def test_the_theorems_logarithm_lowers_the_prediction_by_what_it_is_worth():
    data = results(M**-0.5 * np.log(M) ** 1.5, sigma=0.05)
    fit = only(reduce_results(data, claim(0.5, theory_kappa=1.5), window=(0, np.inf)))
    assert fit["predicted"] == pytest.approx(
        -np.polyfit(np.log(M), np.log(M**-0.5 * np.log(M) ** 1.5), 1)[0]
    )
    assert fit["low_with_log"] < 0.5 < fit["high_with_log"]
    assert fit["verdict"] == "consistent"
    declared = only(reduce_results(data, claim(0.5, theory_kappa=1.5), kappa=1.5))
    assert declared["predicted"] == pytest.approx(0.5)


def test_the_seeds_that_are_advised_mostly_settle_a_curve():
    few = reduce_results(results(M**-0.5, count=200, seeds=3, sigma=0.8), claim(0.5))
    wide = few.advice.str.endswith("seeds")
    assert wide.sum() > 50
    advised = np.array([int(text.split()[0]) for text in few.advice.values[wide.values]])
    settled = 0
    for seeds, count in zip(*np.unique(advised, return_counts=True), strict=True):
        more = reduce_results(results(M**-0.5, count=count, seeds=seeds, sigma=0.8), claim(0.5))
        settled += (more.verdict != "inconclusive").sum()
    assert settled > 0.8 * len(advised)


def test_a_crooked_curve_is_advised_a_size_within_reach():
    zigzag = M**-0.5 * 3.0 ** (np.arange(10) % 2)
    assert (
        judged(zigzag, 0.5, FAR**-0.5, sigma=0.01, largest=2.0**20)["advice"] == f"M up to {2**20}"
    )
    assert judged(zigzag, 0.5, FAR**-0.5, sigma=0.01, largest=2.0**17)["advice"].startswith(
        "12 values"
    )


def test_a_claim_is_not_refuted_while_the_slope_still_rises_towards_it():
    n = np.linspace(2, 20, len(M))
    euler = results(np.e - (1 + 1 / n) ** n, seeds=1, sigma=0).assign_coords(M=n)
    fit = only(reduce_results(euler, claim(1)))
    assert fit["high"] < 0.98
    assert (fit["verdict"], fit["advice"]) == ("inconclusive", "M up to 320")
    assert only(reduce_results(euler, claim(2)))["verdict"] == "slower"


def test_no_size_is_advised_that_is_unresolved():
    data = networks(M**-0.5 * 3.0 ** (np.arange(10) % 2), sigma=0.01)
    data.status[:, 5:] = Status.UNRESOLVED
    fit = only(reduce_results(data, claim(0.5), None, prediction(FAR**-0.5)))
    assert fit["advice"] == "12 values of M from 256 to 4096"


def test_a_curve_that_meets_the_theorem_needs_no_fall_to_be_predicted():
    assert judged(M**-0.5, 0.5, FAR**0)["verdict"] == "consistent"
    assert judged(M**0.0, 0.01, FAR**0)["verdict"] == "inconclusive"


def test_a_stored_cause_tells_whether_it_is_unexplained():
    def cause(**theory):
        return only(reduce_results(results(M**-0.5), claim(1, **theory)))["cause"]

    assert is_unexplained(cause())
    assert not is_unexplained(cause(no_guarantee="its rate is unexplained"))
    assert not is_unexplained(cause(limit=0.5, limit_cause="method: the poles"))
    assert not is_unexplained("")
