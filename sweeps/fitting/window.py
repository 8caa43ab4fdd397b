"""Which power law to fit on which sizes, and how far other candidates' exponents lie from it."""

from dataclasses import dataclass, fields

import numpy as np

from eignet.arrays import Array, Indices
from sweeps.fitting.candidates import Candidates, candidates
from sweeps.fitting.curves import Curves, Flags, between, slope_weights
from sweeps.fitting.noise import probabilities
from sweeps.fitting.shapes import anchor_points

FEWEST_SIZES = 3
HEAD_PROBABILITY, FLOOR_PROBABILITY = 0.5, 0.8
"""How probable a head and a floor must be to be recognised.

A floor needs more, because it discounts the largest sizes, which say most about the limit.
"""
TAIL = 0.025
"""The probability that a 95% interval leaves out on each side."""
NORMAL_POINTS = np.linspace(-2.5, 2.5, 11)
NORMAL_WEIGHTS = np.exp(-(NORMAL_POINTS**2) / 2) / np.exp(-(NORMAL_POINTS**2) / 2).sum()
"""A standard normal distribution, on a grid."""


@dataclass(frozen=True)
class Windows:
    """For each curve, its first and last fitted point, its floor, and the allowance for bends."""

    start: Indices
    stop: Indices
    floor_power: Array
    """The p of a gradual floor, infinity for a sharp one, and 0 for none."""
    sharp_floor: Array
    """The level of a sharp floor, or NaN."""
    below: Array
    above: Array
    """With `below`, how far the exponents of other likely candidates lie from the fitted one."""

    def select(self, which: Indices) -> "Windows":
        """The windows of some of the curves."""
        return Windows(*(getattr(self, field.name)[which] for field in fields(self)))


def whole(curves: Curves) -> Windows:
    """Windows that hold every size, with no floor and no allowance for bends."""
    count, k = curves.x.shape
    zeros = np.zeros(count)
    start, stop = np.zeros(count, int), np.full(count, k - 1)
    return Windows(start, stop, zeros, np.full(count, np.nan), zeros, zeros)


def search(curves: Curves, floorless: Flags, latest_start: Indices) -> Windows:
    """Recognise the head and the floor of each curve, where the evidence shows one.

    A head and a sharp floor are left out. A gradual floor stays in, to be fitted. No window
    starts after the point `latest_start` of its curve, and a `floorless` curve gets no floor.
    """
    count, k = curves.x.shape
    if k <= FEWEST_SIZES:
        return whole(curves)
    found = candidates(curves, floorless, latest_start)
    weight = probabilities(found.score)
    best = _likeliest(found, weight)
    rows = np.arange(count)
    floor_power, knot = found.floor_power[best], found.knot[rows, best]
    sharp = np.isinf(floor_power)
    gradual = (floor_power > 0) & ~sharp
    start, stop = _most_accurate(curves, found, best, latest_start)
    start, stop = np.where(gradual, knot, start), np.where(gradual, k - 1, stop)

    # By how much each candidate's exponent exceeds the one that the fit would find in it.
    weights = slope_weights(curves.u, between(start, stop, k))[..., None]
    seen = found.slope * (found.trends @ weights)[:, found.trend, 0]
    seen -= found.amplitude * (found.heads @ weights)[:, found.head, 0]
    excess = found.slope - np.where(gradual[:, None], found.slope[rows, best, None], seen)
    # The interval of a fitted floor has the uncertainty of its own slope already.
    spread = np.where(gradual[:, None], 0, np.sqrt(found.slope_variance))
    below, above = _allowances(excess, spread, weight) / curves.span[:, 0]

    level = np.full(count, np.nan)
    on_floor = np.arange(k) >= knot[sharp, None]
    errors = np.where(on_floor, (curves.y + curves.log_factor)[sharp], np.nan)
    level[sharp] = np.exp(np.nanmedian(errors, axis=1))
    return Windows(start, stop, floor_power, level, below, above)


def _allowances(excess: Array, spread: Array, weight: Array) -> Array:
    """(2, c): how far the candidates' slopes lie below and above the fit's, but for each `TAIL`.

    A candidate has the probability `weight`. Its slope exceeds the fit's by a normal amount, with
    the mean `excess` and the standard deviation `spread`. All three are (c, m).
    """
    # Few shapes on their grid may suit a precise curve, and then the tails come out too short.
    least = [
        2 * np.sqrt((weight * np.maximum(side, 0) ** 2).sum(axis=1)) for side in (-excess, excess)
    ]
    uncertain = spread.any(axis=0)
    points = excess[:, uncertain, None] + spread[:, uncertain, None] * NORMAL_POINTS
    points = np.maximum(points, np.minimum(excess[:, uncertain, None], 0))  # A floor only flattens.
    shares = weight[:, uncertain, None] * NORMAL_WEIGHTS
    excess = np.hstack([excess[:, ~uncertain], points.reshape(len(excess), -1)])
    weight = np.hstack([weight[:, ~uncertain], shares.reshape(len(excess), -1)])
    order = np.argsort(excess, axis=1)
    cumulative = np.take_along_axis(weight, order, axis=1).cumsum(axis=1)
    rows = np.arange(len(excess))
    low, high = (excess[rows, order[rows, (cumulative < q).sum(axis=1)]] for q in (TAIL, 1 - TAIL))
    return np.maximum([-low, high], least)


def _likeliest(found: Candidates, weight: Array) -> Indices:
    """Decide on a floor, then on its form, then on a head; and give the best such candidate."""
    forms, form = np.unique(found.floor_power, return_inverse=True)
    by_form = weight @ (form[:, None] == np.arange(len(forms)))
    has_floor = 1 - by_form[:, 0] > FLOOR_PROBABILITY
    chosen = np.where(has_floor, 1 + by_form[:, 1:].argmax(axis=1), 0)
    weight = weight * (form == chosen[:, None])
    has_head = weight @ found.has_head > HEAD_PROBABILITY * weight.sum(axis=1)
    best: Indices = np.argmax(weight * (found.has_head == has_head[:, None]), axis=1)
    return best


def _most_accurate(
    curves: Curves, found: Candidates, best: Indices, latest_start: Indices
) -> tuple[Indices, Indices]:
    """The window whose slope has the least bias, under the `best` candidate, plus noise."""
    count, k = curves.x.shape
    rows = np.arange(count)
    anchors = anchor_points(curves.u)
    ends = np.triu_indices(anchors.shape[1], FEWEST_SIZES - 1)
    start, stop = (anchors[:, side] for side in ends)
    weights = slope_weights(curves.u[:, None], between(start, stop, k))

    slope, amplitude, variance = (
        values[rows, best, None] for values in (found.slope, found.amplitude, found.variance)
    )
    head, trend = found.heads[rows, found.head[best]], found.trends[rows, found.trend[best]]
    bias = np.abs(amplitude * (weights @ head[..., None])[..., 0])
    bias += np.abs(slope * (1 - (weights @ trend[..., None])[..., 0]))
    # No size is given up for less than a thousandth of the slope.
    scatter = np.maximum(variance, (1e-3 * slope) ** 2 / k)
    cost = bias + 2 * np.sqrt(scatter * (weights**2).sum(axis=2))
    # Three sizes leave almost nothing to judge the line by, unless the curve is seen to settle.
    penalty_for_three = np.where(found.settles[best, None], 0.02, 0.05)
    cost += penalty_for_three * np.abs(slope) * (stop - start < FEWEST_SIZES)

    allowed = (start == 0) | found.has_head[best, None]
    allowed &= (stop < k - 1) == (found.floor_power[best, None] > 0)
    allowed &= start <= latest_start[:, None]
    # On a long curve, three sizes after a head may follow a local oscillation, not the limit.
    allowed &= (stop - start >= FEWEST_SIZES) | (start == 0) | (k < 6)
    choice = np.argmin(np.where(allowed, cost, np.inf), axis=1)
    return start[rows, choice], stop[rows, choice]
