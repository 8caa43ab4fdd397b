"""Which sizes to fit, and how much a bend that remains among them could tilt the slope."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array, Indices
from sweeps.fitting.curves import Curves, slope_weights
from sweeps.fitting.evidence import Evidence, weigh

FEWEST_SIZES = 3
HEAD_PROBABILITY, FLOOR_PROBABILITY = 0.5, 0.7
"""How probable each must be for sizes to be left out. The largest sizes say most of the limit."""


@dataclass(frozen=True)
class Windows:
    """For each curve, its first and last fitted point, and the allowance for bends."""

    start: Indices
    stop: Indices
    below: Array
    above: Array

    def inside(self, k: int) -> Array:
        """(c, k): 1 for the points fitted."""
        return _mask(self.start, self.stop, k)


def _mask(start: Indices, stop: Indices, k: int) -> Array:
    points = np.arange(k)
    return ((points >= start[..., None]) & (points <= stop[..., None])).astype(float)


def whole(curves: Curves) -> Windows:
    """Every size, taken as it is."""
    count, k = curves.x.shape
    return Windows(np.zeros(count, int), np.full(count, k - 1), np.zeros(count), np.zeros(count))


def search(curves: Curves, floorless: NDArray[np.bool_], latest: Indices) -> Windows:
    """Leave out the head and the floor of each curve, where the evidence shows one.

    No window starts after its curve's `latest` point.
    """
    k = curves.x.shape[1]
    if k <= FEWEST_SIZES:
        return whole(curves)
    evidence = weigh(curves, floorless, latest)
    start, stop = _cheapest(evidence, latest)
    weights = slope_weights(evidence.u, _mask(start, stop, k))[..., None]
    # By how much each shape's exponent exceeds the slope that the shape shows on the window.
    tilt = evidence.slope * (1 - (evidence.floors @ weights)[:, evidence.floor, 0])
    tilt += evidence.amplitude * (evidence.heads @ weights)[:, evidence.head, 0]
    tilt /= curves.x[:, -1:] - curves.x[:, :1]
    below, above = (
        2 * np.sqrt((evidence.weight * np.maximum(sign * tilt, 0) ** 2).sum(axis=1))
        for sign in (-1, 1)
    )
    return Windows(start, stop, below, above)


def _cheapest(evidence: Evidence, latest: Indices) -> tuple[Indices, Indices]:
    """The window with the least bias, under the likeliest shape, plus standard error."""
    count, k = evidence.u.shape
    rows = np.arange(count)
    ends = np.triu_indices(evidence.anchors.shape[1], FEWEST_SIZES - 1)
    start, stop = (evidence.anchors[:, side] for side in ends)
    weights = slope_weights(evidence.u[:, None], _mask(start, stop, k))

    has_head = (evidence.weight @ (evidence.head > 0) > HEAD_PROBABILITY)[:, None]
    has_floor = (evidence.weight @ (evidence.floor > 0) > FLOOR_PROBABILITY)[:, None]
    matches = ((evidence.head > 0) >= has_head) & ((evidence.floor > 0) >= has_floor)
    best = np.argmax(evidence.weight * matches, axis=1)
    slope, amplitude, variance = (
        values[rows, best, None]
        for values in (evidence.slope, evidence.amplitude, evidence.variance)
    )
    head, floor = evidence.head[best], evidence.floor[best]
    bias = np.abs(amplitude * (weights @ evidence.heads[rows, head, :, None])[..., 0])
    bias += np.abs(slope * (1 - (weights @ evidence.floors[rows, floor, :, None])[..., 0]))
    # No size is given up for less than a thousandth of the slope.
    scatter = np.maximum(variance, (1e-3 * slope) ** 2 / k)
    cost = bias + 2 * np.sqrt(scatter * (weights**2).sum(axis=2))
    # Three sizes leave almost nothing to judge the line by.
    cost += 0.05 * np.abs(slope) * (stop - start < FEWEST_SIZES)

    allowed = ((start == 0) | has_head) & ((stop == k - 1) | has_floor)
    allowed &= start <= latest[:, None]
    # Nor can they be told from a wiggle at the end of a long curve.
    allowed &= (stop - start >= FEWEST_SIZES) | (start == 0) | (k < 6)
    choice = np.argmin(np.where(allowed, cost, np.inf), axis=1)
    return start[rows, choice], stop[rows, choice]
