"""Verdicts on real networks, where a shortfall has a known explanation."""

import numpy as np
import pytest

TARGETS = """
import numpy as np

def lacunary(x):
    theta, k = np.arctan2(x[:, 1], x[:, 0]), 2.0 ** np.arange(1, 22)
    return np.cos(theta[:, None] * k) @ (1 / k)

def wave(x):
    return np.cos(60 * x[:, 0])

def sine(x):
    return np.sin(20 * x[:, 0])

def jump(x):
    return np.sign(np.sin(x[:, 0]))
"""


@pytest.fixture
def run(sweep, tmp_path):
    """Sweep one ReLU experiment, and give its exponents."""
    (tmp_path / "own.py").write_text(TARGETS)

    def exponents(keys, grid, largest=2**14, smallest=256, p="2", a="0", seeds=4, family="relu"):
        (tmp_path / "s.toml").write_text(
            f"[grid]\nM = {{ from = {smallest}, to = {largest}, factor = 2 }}\n"
            f"seed = {{ count = {seeds} }}\n[measure]\np = {p}\na = {a}\n"
            f'[experiments.it]\nfamily = "{family}"\n{keys}\ngrid = {{ {grid} }}'
        )
        return sweep(tmp_path / "s.toml")("exponents/it").squeeze()

    return exponents


@pytest.mark.parametrize("declared", [1, 1.2, pytest.param(2, marks=pytest.mark.full)])
def test_a_declared_smoothness_that_is_too_high_is_named(run, declared):
    keys = f'method = "quadrature"\ntarget = "own.py:lacunary"\nsmoothness = {declared}'
    fit = run(keys, "q = 1, r = 1")
    assert fit.exponent == pytest.approx(1, abs=0.02)
    assert fit.verdict == ("consistent" if declared == 1 else "slower")
    if declared > 1:
        assert fit.cause.item().startswith(
            f"smoothness: declared as {declared:g}, but estimated as 1.0"
        )


@pytest.mark.full
def test_an_error_that_has_not_begun_to_fall_does_so_at_the_size_advised(run):
    keys = 'method = "stratified"\ntarget = "own.py:wave"\nsmoothness = inf'
    early = run(keys, "q = 2, r = 1", seeds=2)
    assert early.verdict == "inconclusive"
    assert "has not begun to fall" in early.reason.item()
    advised = int(early.advice.item().removeprefix("M up to "))
    assert advised <= 2**19
    assert run(keys, "q = 2, r = 1", advised, seeds=2).verdict == "consistent"


def test_a_window_that_is_steeper_than_its_limit_is_not_faster(run):
    fit = run(
        'method = "modewise"\nrotations = 3',
        "q = 2, beta = 3, gamma = 1",
        2**13,
        seeds=8,
        family="zonal",
    )
    assert fit.low > fit.theory + 0.02
    assert fit.verdict == "consistent"
    assert "on this window only" in fit.reason.item()


@pytest.mark.full
def test_a_product_rules_poles_are_named_where_they_matter(run):
    fits = run('method = "quadrature"', "q = 2, r = 1, gamma = 5", 2**15, p="[2, 8, inf]")
    assert fits.verdict.values.tolist() == ["consistent", "slower", "slower"]
    assert [cause[:6] for cause in fits.cause.values] == ["", "method", "method"]
    assert fits.limit.values == pytest.approx([1.25, 1.0625, 1])
    assert fits.exponent.values == pytest.approx(fits.limit.values, abs=0.1)


def test_very_rough_targets_show_their_smoothness(run):
    fits = run('method = "quadrature"', "q = 1, r = 1, gamma = [0.2, 0.3, 0.4]")
    assert np.all((fits.low <= fits.gamma) & (fits.gamma <= fits.high))
    assert fits.exponent.values == pytest.approx(fits.gamma.values, abs=0.01)


def test_a_density_that_peaks_at_a_singularity_is_predicted(run):
    keys = 'method = "stratified"\ntarget = "singularity"'
    fit = run(keys, "q = 1, r = 0.5, gamma = 1.5", 512, 16, p="inf", seeds=16)
    assert fit.verdict == "consistent"


def test_the_drop_where_a_fit_begins_to_resolve_a_wave_is_not_exponential(run):
    keys = 'method = "least-squares"\ncenters = "quasi-uniform"\ntarget = "own.py:sine"'
    assert run(f"{keys}\ndomain = {{ box = [0, 1] }}", "q = 1, r = 1", 64, 4).model == "power"


def test_no_size_is_advised_for_an_error_that_can_never_fall(run):
    keys = 'target = "own.py:jump"\nsmoothness = 0.5'
    fit = run(keys, "input_dim = 1", 1024, 64, p="inf", family="translation")
    assert (fit.verdict.item(), fit.advice.item()) == ("inconclusive", "")
