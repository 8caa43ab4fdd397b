"""Training points, which check a fit at fresh points and crowd where it misses."""

import copy
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array, Function
from eignet.kernels.base import Kernel, Vectors
from eignet.rule import Rule
from eignet.spaces.cells import Cells, chart_of
from eignet.targets.base import Target

# For each p, how much larger the L^p residual may be at fresh points than at the training points.
# A narrow spike shows in L⁴ long before it shows in L².
_TOLERATED = {2: 1.25, 4: 1.5}
_ROUNDING = 1e-11  # A residual under this share of the target cannot miss.
_CHECK_SHARE = 1 / 64  # Of the residual's L⁴ integral, the most that one fresh point may stand for.
_FEWEST_POINTS = 64  # A residual that rests on fewer training points is refined, miss or not.
_MOST_REFITS = 5
_ROOM = 1 << 14  # Refining may add this many points, or double them if that is more.


class Samples(NamedTuple):
    """Points, the shares of the measure that they stand for, and the target's values there."""

    points: Array
    weights: Array
    values: Array

    def part(self, rows: slice) -> "Samples":
        """The samples in these rows."""
        return Samples(self.points[rows], self.weights[rows], self.values[rows])

    def vectors(self, kernel: Kernel) -> Vectors:
        """The target and the neurons at the points, scaled so that sums are integrals."""
        roots, features = np.sqrt(self.weights), kernel.features(self.points)
        return Vectors(roots * self.values, lambda centers: features(centers) * roots)


class Training:
    """The points at which one run of a fitted method sees its target.

    Call `draw`, fit to `samples`, and fit again for as long as `refine` returns true. Then
    `unresolved` says whether the last fit still misses. A data-defined space has no fresh points.
    """

    samples: Samples

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self._target, self._rng = target, rng
        # Seeded from a copy, so that a check which passes leaves the method's draws as they are.
        self._fresh = np.random.default_rng(copy.deepcopy(rng).integers(2**63, size=2))
        chart = chart_of(target.space)
        self._cells = Cells.whole(chart) if chart else None
        self._count = self._refits = 0
        self.refined = False
        self.unresolved = ""

    def draw(self, count: int) -> None:
        """Take new `samples`: about `count` even points, and more wherever a fit has missed."""
        self._count = count
        if self._cells is not None:
            self._cells = self._cells.evenly_split(count)
        if self._cells is not None and self.refined:
            self._take(self._cells.rule(self._fresh))
        else:
            self._take(self._target.space.training(count, self._rng))

    @property
    def finest_spacing(self) -> float:
        """The least distance between neighbouring points, as a share of the space's width."""
        return 1.0 if self._cells is None else float(self._cells.widths.min())

    def refine(self, network: Function) -> bool:
        """Check a network at fresh points. If it misses, take better `samples` and return true."""
        if self._cells is None:
            return False

        def residual(x: Array) -> Array:
            return self._target(x) - network(x)

        most = self._count + max(self._count, _ROOM)
        cells, powers = self._cells.split_under(
            lambda x: residual(x) ** 4, _CHECK_SHARE, most + _ROOM // 4, self._fresh
        )
        points, weights, values = self.samples
        fresh = powers ** (1 / 4)
        seen = np.abs(values - network(points)) + _ROUNDING * np.abs(values)
        excess = {
            p: (cells.volumes @ fresh**p) ** (1 / p) / ((weights @ seen**p) ** (1 / p) + 1e-100)
            for p in _TOLERATED
        }
        misses = any(excess[p] > _TOLERATED[p] for p in _TOLERATED)
        parts = weights * seen**2
        rests_on_few = parts.sum() ** 2 < _FEWEST_POINTS * (parts @ parts)
        if (misses or rests_on_few) and self._refits < _MOST_REFITS:
            self._cells, _ = cells.split_under(
                lambda x: residual(x) ** 2, 4 / self._count, most, self._fresh
            )
            self._refits, self.refined = self._refits + 1, True
            self.draw(self._count)
            return True
        self._refits, self.unresolved = 0, ""
        if misses:
            self.unresolved = (
                f"the fit's residual is {max(excess.values()):.2g} times larger between its "
                f"{len(points):,} training points than at them, even after refining"
            )
        return False

    def _take(self, rule: Rule) -> None:
        self.samples = Samples(*rule, self._target(rule.points))
