"""The L² error of a network, from that of a stand-in A and a sample of the rest B = network − A.

Under the operator, ‖f − network‖² = ‖f − A‖² + the mean of B·(B − 2C), where C = f − A. If A is an
orthogonal projection, C may lose its own projection, which B does not see. Either way the
estimate has no bias, whatever the weights, and its noise is in proportion to B.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array, Function
from eignet.measuring.split.base import Multiplier, Split, StandIn
from eignet.measuring.split.choice import plain_parts, split_for
from eignet.network import Network
from eignet.probing.norms import TOLERANCE, Measurement
from eignet.probing.probes import Tabulated, few_probes
from eignet.targets.base import Target

_TOLERANCE = TOLERANCE / 2
"""Points are added until two standard errors are under this share of the error."""

_FEWEST_POINTS, _MOST_POINTS = 64, 4096
_CHEAP_POINTS, _CHEAP_PAIRS = 512, 1 << 18
"""A small network gets more than the fewest points, as long as they cost next to nothing."""

_HUGE = 1 << 22
"""Past this size a network gets twice the fewest, as a second pass would have to draw it again."""

_POINTS_A_PEAK = 16
_POINTS_IF_CANCELLING = 1024

_CLOSE = 0.04
"""A stand-in that leaves under this share of the squared error has its peaks where that has."""


class SplitError(NamedTuple):
    """What a split finds."""

    norm: Measurement
    guide: Function | None = None
    """U of the stand-in, if that is a projection and leaves little of the error."""


def split_error(
    network: Network, target: Target, operator: Multiplier, truth: Tabulated
) -> SplitError | None:
    """‖U(f − network)‖₂, where `truth` is U f. None unless a split exists and needs few points."""
    split = split_for(network, target, operator)
    if split is None or (count := _first_count(split, len(network))) > _MOST_POINTS:
        return None
    sample = _Sample(network, target, operator, count)
    # One pass over the neurons serves both the stand-in and the first points.
    stand_in = split.stand_in(plain_parts(network) if split.is_exact else sample.parts())
    if stand_in is None:
        return None
    if split.is_exact:
        return SplitError(Measurement(float(np.sqrt(stand_in.squared_error)), 0.0))

    # If the neurons' leftovers add up to far less than independent ones would, they cancel. Then
    # the rest may lie in a few places, and a rounded spectrum may spoil the orthogonality.
    independent = split.leftover.energy * sample.squared_weights
    cancels = independent > 4 * stand_in.squared_error
    while True:
        square, spread, rest = _estimate(split, stand_in, sample, truth, orthogonal=not cancels)
        cancels = cancels or independent > 4 * square
        if not square > 0 or (cancels and not target.homogeneous):
            return None
        uncertainty = spread / square  # Two standard errors of its root.
        least = _POINTS_IF_CANCELLING if cancels else 0
        if uncertainty < _TOLERANCE and count >= least:
            is_close = split.projected is not None and max(rest, independent) < _CLOSE * square
            norm = Measurement(float(np.sqrt(square)), float(uncertainty))
            return SplitError(norm, stand_in.function if is_close else None)
        # The new points replace the old ones, so that the choice of their number adds no bias.
        count = _power_of_two(max(1.25 * count * (uncertainty / _TOLERANCE) ** 2, least))
        if count > _MOST_POINTS:
            return None
        sample = _Sample(network, target, operator, count)
        deque(sample.parts(), maxlen=0)


def _power_of_two(least: float) -> int:
    return 1 << int(np.ceil(np.log2(least if least < 2**30 else 2**30)))


def _first_count(split: Split, size: int) -> int:
    """Enough points for neurons that do not cancel, and for any peaks that theirs may have."""
    _, share, kurtosis = split.leftover
    for_peaks = kurtosis * min((share / _TOLERANCE) ** 2, _POINTS_A_PEAK)
    fewest = 2 * _FEWEST_POINTS if size > _HUGE else _FEWEST_POINTS
    return _power_of_two(max(fewest, min(_CHEAP_PAIRS / size, _CHEAP_POINTS), for_peaks))


class _Sample:
    """The network under the operator at `count` points, once its `parts` have been gone through."""

    def __init__(self, network: Network, target: Target, operator: Multiplier, count: int) -> None:
        self._network, self._operator = network, operator
        self.rule = few_probes(target.space, count)
        self.values: Array | float = 0.0
        self.squared_weights = 0.0

    def parts(self) -> Iterator[Network]:
        for part in plain_parts(self._network):
            self.values = self.values + self._operator(part)(self.rule.points)
            self.squared_weights += float(np.einsum("i,i", part.weights, part.weights))
            yield part


def _estimate(
    split: Split, stand_in: StandIn, sample: _Sample, truth: Tabulated, *, orthogonal: bool
) -> tuple[float, float, float]:
    """The squared error, its standard error, and the mean of B²."""
    points, weights = sample.rule
    near, exact = stand_in.function(points), truth.at_few_probes(len(points))
    rest, partner, unseen = sample.values - near, exact - near, 0.0
    if split.projected is not None:
        beyond = exact - split.projected.at_few_probes(len(points))
        partner = beyond if orthogonal else partner
        # Points that miss where the target's high degrees lie would miss the network's as well.
        unseen = max(split.unprojected_energy - 3 * float(weights @ _products(beyond, beyond)), 0)
    terms = weights * _products(rest, rest - 2 * partner)
    variance = (np.diff(terms) ** 2).sum() / 2  # Neighbouring strata stand in for replicates.
    square, spread = stand_in.squared_error + terms.sum(), np.sqrt(variance) + unseen
    return float(square), float(spread), float(weights @ _products(rest, rest))


def _products(first: Array, second: Array) -> Array:
    """Of numbers, or the inner products of vectors."""
    return np.asarray((first * second).reshape(len(first), -1).sum(axis=1))
