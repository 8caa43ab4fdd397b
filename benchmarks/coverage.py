"""How often the fitted interval holds the true exponent: `python -m benchmarks.coverage`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from eignet.arrays import Array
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
    "floor at 2¹², added": Case(lambda m, s: m**-s + 2 ** (-12 * s)),
    "s = 0.75, floor at 2¹⁸, added": Case(lambda m, s: m**-s + 2 ** (-18 * s), 0.75),
    "s = 1.5, floor at 2¹³, added": Case(lambda m, s: m**-s + 2 ** (-13 * s), 1.5),
    "s = 0.25, floor added": Case(lambda m, s: m**-s + 2 ** (-15 * s), 0.25),
    "factor 1 + 16/√M": Case(lambda m, s: m**-s * (1 + 16 / np.sqrt(m))),
    "flat": Case(lambda m, s: m**-s, 0),
    "s = 0.2, clean": Case(lambda m, s: m**-s, 0.2),
}


class Score(NamedTuple):
    """What the intervals of many trials came to."""

    coverage: float
    half_width: float
    """The median."""
    against_t: float
    """That median over the one of the t interval on per-seed slopes through all sizes."""
    floors: float
    """The share of trials that were given a floor."""
    exponentials: float
    """The share that were called faster than any power."""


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
    half_width = float(np.nanmedian(fits["high"] - fits["low"]) / 2)
    coverage = float(np.mean((fits["low"] <= case.exponent) & (case.exponent <= fits["high"])))
    laws = [float(np.mean(fits["model"] == law)) for law in ("power+floor", "exponential")]
    if seeds == 1:
        return Score(coverage, half_width, np.nan, *laws)
    x = np.log(SIZES) - np.log(SIZES).mean()
    slopes = x @ np.log(errors) / (x @ x)
    plain = stdtrit(seeds - 1, 0.975) * np.median(slopes.std(axis=1, ddof=1)) / np.sqrt(seeds)
    return Score(coverage, half_width, half_width / plain, *laws)


def main() -> None:
    """Print the figures of docs/fitting.md."""
    print("| Curve | ρ | " + " | ".join(f"{n} seed{'s' * (n > 1)}" for n in SEEDS), end="")
    print(" | Given a floor, 5 seeds |")
    print("|---" * (3 + len(SEEDS)) + "|")
    ratios, exponentials = {"clean": [], "s = 0.2, clean": []}, []
    for name in CASES:
        for rho in CORRELATIONS:
            scores = [score(name, seeds, rho) for seeds in SEEDS]
            cells = " | ".join(f"{s.coverage:.1%} ±{s.half_width:.3f}" for s in scores)
            print(f"| {name} | {rho:g} | {cells} | {scores[SEEDS.index(5)].floors:.1%} |")
            exponentials += [s.exponentials for s in scores]
            if name in ratios:
                ratios[name] += [s.against_t for s in scores]
    print()
    for name, widths in ratios.items():
        print(f"{name}: at most {np.nanmax(widths):.2f} times as wide as the t interval.")
    print(f"At most {max(exponentials):.2%} of an entry's curves are called exponential.")


if __name__ == "__main__":
    main()
