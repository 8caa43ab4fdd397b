"""The estimates behind a night's choices, and the honesty of what it then reports."""

import math

import numpy as np
import pytest

from benchmarks.night_coverage import SETTINGS, Setting, score
from sweeps.fitting.fit import fit_curves
from sweeps.operations.nightly.costs import Footprint, Timing, largest_size_in_memory, most_telling
from sweeps.operations.nightly.curves import Curve
from sweeps.operations.nightly.goals import VERDICT, Design, Narrowing, Window
from sweeps.operations.nightly.rounds import choose
from sweeps.operations.nightly.sizes import SizeRange

SIZES = (16, 32, 64, 128, 256)


def curve(growth=1.0, seconds=1.0, max_size=1e9, share=0.1, number=0, misfit=0.0):
    timing = Timing(SIZES, [seconds * (size / 256) ** growth for size in SIZES])
    goal = Narrowing(VERDICT, Window(16, math.inf, misfit), share)
    filled, barred = dict.fromkeys(SIZES, 8), frozenset()
    return Curve(
        number, filled, 8, 4096, SizeRange(max_size), barred, math.inf, timing, False, (goal,)
    )


def test_times_follow_a_power_law_and_overlook_a_runners_start():
    timing = Timing([10, 20, 40], [9.0, 4.0, 16.0])
    assert [timing(size) for size in (10, 30, 160)] == pytest.approx([4, 9, 256])
    assert Timing([10, 20], [1.0, 1.0])(80) == pytest.approx(4)  # Never slower than the size.


def test_memory_grows_from_what_an_idle_runner_holds():
    jobs = [Footprint((8, 16), 120, 100), Footprint((8, 64), 200, 110)]
    seen = most_telling(jobs, SizeRange(0))
    assert largest_size_in_memory(seen, SizeRange(0), 500, 1) == 256
    assert largest_size_in_memory(seen, SizeRange(0), 500, 2) == 128


@pytest.mark.parametrize(
    "then",
    [
        Design(SIZES, 16),
        Design((*SIZES, 512, 1024), 4),
        Design((16, 23, 32, 45, 64, 91, 128, 181, 256), 4),
    ],
)
def test_the_expected_narrowing_is_what_simulated_fits_show(then):
    def width(design):
        sizes = np.array(design.sizes, float)
        noise = np.random.default_rng(1).standard_normal((2000, len(sizes), design.seeds))
        fits = fit_curves(sizes, np.tile(sizes, (2000, 1)), np.exp(noise), window=(0, math.inf))
        return np.median(fits["high"] - fits["low"])

    now = Design(SIZES, 4)
    expected = Window(16, math.inf, 0).share_left(now, then)
    assert expected == pytest.approx(width(then) / width(now), rel=0.1)


def test_the_cost_decides_between_sizes_and_seeds():
    assert max(curve(seconds=0.001).best_step(math.inf).labels) == 1024
    assert curve(misfit=0.95).best_step(math.inf).seeds == 8
    assert max(curve(growth=4).best_step(math.inf).labels) == 256
    assert curve(max_size=0).best_step(math.inf)[:2] == (SIZES, 16)
    assert curve(max_size=0, misfit=1).best_step(math.inf) is None


def test_a_round_takes_the_cheap_steps_first_and_fits_in_the_time_left():
    curves = {"x": [curve(seconds=100.0**n, number=n, max_size=0) for n in range(3)]}
    assert [choice.curve.number for choice in choose(curves, math.inf, 2)["x"]] == [0]
    assert choose({"x": curves["x"][1:]}, 99, 64) == {}
    (choice,) = choose({"x": curves["x"][1:]}, 300, 2)["x"]
    assert choice.allowance == 500


def test_the_cost_to_settle_is_that_of_the_seeds_that_the_t_interval_needs():
    step = curve(max_size=0, share=0.25).step_to_settle()
    # (2.36 / √8) / 4 lies between 2.00 / √64 and 1.98 / √128.
    assert (step.seeds, step.seconds) == (128, pytest.approx(120 * sum(SIZES) / 256))


@pytest.mark.parametrize(
    ("setting", "studies"),
    [
        (Setting(sigma=0.3), 400),
        *(pytest.param(one, 1000, marks=pytest.mark.full) for one in SETTINGS),
    ],
)
def test_stopping_early_spoils_no_interval(setting, studies):
    found = score(setting, studies)
    assert found.worst_coverage >= 0.92
    assert found.definite > 0.95
    assert found.worst_slower < 0.02 if setting.true_share == 1 else found.slower > 0.95


@pytest.mark.full
def test_a_true_claim_behind_a_head_is_not_left_slower():
    found = score(Setting("head of slope 0"), 100)
    assert (found.ever_slower > 0.2, found.slower) == (True, 0)
