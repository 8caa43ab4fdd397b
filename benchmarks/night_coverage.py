"""Whether intervals and verdicts stay honest when nights choose the cells, and when to stop.

The choices and the fits are the nights' own. Only the cells are simulated: their errors follow a
known law, and their times a power of the size.
"""

import contextlib
import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from benchmarks.coverage import CASES
from benchmarks.pipeline import project
from benchmarks.timing import print_table
from storage import Status
from sweeps.fitting.reduction import reduce_results
from sweeps.isolation.runner import Runners
from sweeps.loading import load_spec
from sweeps.operations.nightly.entries import CurveEntries, entries_for, labels_for
from sweeps.operations.nightly.prospects import Prospects
from sweeps.operations.nightly.rounds import choose
from sweeps.results import Results
from sweeps.spec.model import NightlyTable
from sweeps.studies.resolving import studies_of
from sweeps.studies.study import axes_of

STUDIES = 1000
GRID = "M = { from = 256, to = 4096, factor = 2 }\nseed = { count = 3 }"
MAX_SIZE = 2**20
POINTS_A_DOUBLING = 8
"""Of the grid on which a seed's noise is drawn."""


class Setting(NamedTuple):
    """How the simulated cells behave."""

    curve: str = "clean"
    sigma: float = 0.1
    rho: float = 0
    """The correlation of a seed's noise at sizes a factor of 2 apart."""
    cost_growth: float = 1
    width: float = 1
    """The spec's. At 1, the verdict alone decides when a curve is left."""
    true_share: float = 1
    """The true exponent over the claimed one."""


class Score(NamedTuple):
    """Shares of the studies. Any round may be a night's last, so each counts as a morning."""

    coverage: float
    worst_coverage: float
    """Of any morning."""
    slower: float
    worst_slower: float
    """Of any morning."""
    ever_slower: float
    """On some morning."""
    definite: float


def mornings(setting: Setting, studies: int) -> Iterator[xr.Dataset]:
    """The exponents after each round, of so many studies that are each one curve."""
    grid, model = f"study = {{ count = {studies} }}\n{GRID}", "def run(study, M, seed): ..."
    with project(grid, model) as folder, contextlib.closing(Runners()) as runners:
        (study,) = studies_of(load_spec(folder / "s.toml"), runners)
    table = NightlyTable(width=setting.width, max_size=MAX_SIZE)
    claim = xr.Dataset({"theory": CASES[setting.curve].exponent / setting.true_share})
    results = Results.blank(axes_of(study), {})
    results.group.attrs["size"] = "M"
    entries = results.untried()
    while True:
        _compute(setting, results, np.flatnonzero(entries))
        yield (exponents := reduce_results(results.group.to_dataset(), claim))
        curves = Prospects(CurveEntries(study, results, {}), exponents, table).curves()
        if not (choices := choose({"x": curves}, math.inf, 1).get("x")):
            return
        results = results.widened(labels_for(study, results, {}, choices))
        entries = entries_for(study, results, {}, choices)


def _compute(setting: Setting, results: Results, cells: np.ndarray) -> None:
    case, variables = CASES[setting.curve], results.group.variables
    at = studies, sizes, seeds = np.unravel_index(cells, variables["error"].values.shape)
    size, noise = results.axes["M"][sizes].astype(float), np.empty(len(cells))
    points = np.round(POINTS_A_DOUBLING * np.log2(size / 256)).astype(int)
    for seed in np.unique(seeds):
        drawn, ours = _noise(int(seed), len(results.axes["study"]), setting.rho), seeds == seed
        noise[ours] = drawn[points[ours], studies[ours]]
    variables["error"].values[at] = case.curve(size, case.exponent) * np.exp(setting.sigma * noise)
    variables["seconds"].values[at] = 0.1 * (size / 256) ** setting.cost_growth
    variables["status"].values[at] = Status.DONE


@functools.lru_cache(maxsize=128)
def _noise(seed: int, studies: int, rho: float) -> np.ndarray:
    """(points, studies): one seed's standard normal noise, AR(1) across sizes."""
    points = POINTS_A_DOUBLING * int(math.log2(MAX_SIZE / 256)) + 1
    noise = np.random.default_rng(seed).standard_normal((points, studies))
    near = rho ** (1 / POINTS_A_DOUBLING)
    for i in range(1, points):
        noise[i] = near * noise[i - 1] + math.sqrt(1 - near**2) * noise[i]
    return noise


def score(setting: Setting, studies: int = STUDIES) -> Score:
    """Simulate nights until nothing is left. A declined fit counts as a miss."""
    true, fits = CASES[setting.curve].exponent, list(mornings(setting, studies))
    coverage = [float(((fit.low <= true) & (true <= fit.high)).mean()) for fit in fits]
    slower = np.array([fit.verdict.values == "slower" for fit in fits])
    definite = float((fits[-1].verdict != "inconclusive").mean())
    return Score(
        coverage[-1],
        min(coverage),
        slower[-1].mean(),
        slower.mean(axis=1).max(),
        slower.any(axis=0).mean(),
        definite,
    )


SETTINGS = [
    *(
        Setting(sigma=sigma, rho=rho, cost_growth=growth)
        for sigma in (0.1, 0.3)
        for rho in (0, 0.8)
        for growth in (1, 2)
    ),
    Setting(width=0.02),
    Setting("s = 0.2, clean"),
    Setting("s = 0.2, clean", sigma=0.3, rho=0.8),
    Setting(true_share=0.7),
    Setting(sigma=0.3, true_share=0.7),
]
BENT = [
    Setting(name, width=0.02) for name in ("head of slope 0", "floor, added", "factor 1 + 512/M")
]
"""Curves that follow their power law only far past the spec's sizes. Each takes many seeds."""


def main() -> None:
    columns = ["curve", "σ", "ρ", "cost ∝ M^", "width", "true / claimed"]
    columns += ["covered", "at worst", "slower", "at worst", "ever", "definite"]
    for settings, studies in ((SETTINGS, STUDIES), (BENT, STUDIES // 10)):
        rows = ([*one, *(f"{x:.1%}" for x in score(one, studies))] for one in settings)
        print_table(columns, rows)
