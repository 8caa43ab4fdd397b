"""How often the fitted interval holds the true exponent: `python -m benchmarks.coverage`."""

import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from eignet.arrays import Array
from storage import Status
from sweeps.fitting import reduce_results
from sweeps.fitting.fit import fit_curves

SIZES = 2.0 ** np.arange(8, 18)
SIGMA = 0.1
TRIALS = 2000
SEEDS = (1, 3, 5, 20)
CORRELATIONS = (0.0, 0.8)


class Case(NamedTuple):
    """A noise-free curve, as a function of the size and the true exponent."""

    curve: Callable[[Array, float], Array]
    exponent: float = 0.5
    kappa: float = 0


def _floor(m: Array, s: float) -> Array:
    return np.minimum(m, 2**15) ** -s


def _root_sum_square(m: Array, s: float) -> Array:
    return np.hypot(m**-s, 2 ** (-15 * s))


CASES = {
    "clean": Case(lambda m, s: m**-s),
    "declared κ = 1/2": Case(lambda m, s: m**-s * np.sqrt(np.log(m)), kappa=0.5),
    "floor, by maximum": Case(_floor),
    "floor, by root-sum-square": Case(_root_sum_square),
    "head of slope 0": Case(lambda m, s: np.maximum(m, 2**11) ** -s),
    "head of slope 2s": Case(lambda m, s: (m * np.minimum(m, 2**11)) ** -s),
    "factor 1 + 512/M": Case(lambda m, s: m**-s * (1 + 512 / m)),
    "floor, added": Case(lambda m, s: m**-s + 2 ** (-15 * s)),
    "s = 0.15, floor by maximum": Case(_floor, 0.15),
    "s = 0.15, floor by root-sum-square": Case(_root_sum_square, 0.15),
}


class Score(NamedTuple):
    """What the intervals of many trials came to."""

    coverage: float
    half_width: float
    """The median."""
    against_t: float
    """That median over the one of the t interval on per-seed slopes through all sizes."""


def noisy(curve: Array, seeds: int, rho: float, trials: int, rng: np.random.Generator) -> Array:
    """(trials, sizes, seeds): the curve times log-normal noise, AR(1) across sizes."""
    noise = rng.standard_normal((trials, len(curve), seeds))
    for i in range(1, len(curve)):
        noise[:, i] = rho * noise[:, i - 1] + np.sqrt(1 - rho**2) * noise[:, i]
    errors: Array = curve[:, None] * np.exp(SIGMA * noise)
    return errors


def score(name: str, seeds: int, rho: float, trials: int = TRIALS) -> Score:
    """Simulate one case. A declined fit counts as a miss."""
    case = CASES[name]
    rng = np.random.default_rng([list(CASES).index(name), seeds, round(10 * rho)])
    errors = noisy(case.curve(SIZES, case.exponent), seeds, rho, trials, rng)
    fits = fit_curves(SIZES, np.tile(SIZES, (trials, 1)), errors, kappa=case.kappa)
    half_width = float(np.median(fits["high"] - fits["low"]) / 2)
    coverage = float(np.mean((fits["low"] <= case.exponent) & (case.exponent <= fits["high"])))
    if seeds == 1:
        return Score(coverage, half_width, np.nan)
    x = np.log(SIZES) - np.log(SIZES).mean()
    slopes = x @ np.log(errors) / (x @ x)
    plain = stdtrit(seeds - 1, 0.975) * np.median(slopes.std(axis=1, ddof=1)) / np.sqrt(seeds)
    return Score(coverage, half_width, half_width / plain)


def judged(exponent: float, claimed: float, trials: int) -> tuple[dict[str, float], float]:
    """The share of each verdict with 8 seeds, and the seconds that the reduction took."""
    errors = noisy(SIZES**-exponent, 8, 0, trials, np.random.default_rng(0))
    dims = ("trial", "M", "seed")
    results = xr.Dataset(
        {"error": (dims, errors), "status": (dims, np.full(errors.shape, Status.DONE))},
        coords={"M": SIZES},
        attrs={"size": "M"},
    )
    start = time.perf_counter()
    verdicts = reduce_results(results, xr.Dataset({"theory": claimed}))["verdict"].values
    shares = {verdict: count / trials for verdict, count in Counter(verdicts).most_common()}
    return shares, time.perf_counter() - start


def main() -> None:
    """Print the figures of docs/fitting.md."""
    print("| Curve | ρ | " + " | ".join(f"{n} seed{'s' * (n > 1)}" for n in SEEDS) + " |")
    print("|---" * (2 + len(SEEDS)) + "|")
    ratios = []
    for name in CASES:
        for rho in CORRELATIONS:
            scores = [score(name, seeds, rho) for seeds in SEEDS]
            cells = " | ".join(f"{s.coverage:.1%} ±{s.half_width:.3f}" for s in scores)
            print(f"| {name} | {rho:g} | {cells} |")
            if name == "clean":
                ratios += [s.against_t for s in scores]
    print(f"\nClean curves are at most {np.nanmax(ratios):.2f} times as wide as the t interval.")
    for exponent in (0.4, 0.5):
        shares, seconds = judged(exponent, 0.5, 10_000)
        verdicts = ", ".join(f"{share:.1%} {verdict}" for verdict, share in shares.items())
        print(f"10,000 curves of slope {exponent} against 0.5, in {seconds:.1f} s: {verdicts}.")


if __name__ == "__main__":
    main()
