"""Recognising convergence faster than any power.

Such a curve steepens for ever on logarithmic axes, whereas a power law's head steepens and then
settles. So laws in exp(−c · size^θ) are weighed against power laws with a head, on the stretch
where the curve does most of its falling.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eignet.arrays import Array, Indices
from sweeps.fitting import noise
from sweeps.fitting.curves import Curves, Flags, between, slope_weights
from sweeps.fitting.shapes import CORNER, Bends, anchor_points, ramps

ORDERS = np.array([1 / 3, 1 / 2, 2 / 3, 0.85, 1, 1.2, 1.5, 2])
"""Candidates for θ."""
ORDER_PRIOR = np.array([0.05, 0.15, 0.05, 0.05, 0.5, 0.08, 0.06, 0.06])
HEAD_DECAYS = np.array([0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3])
"""Powers of the size by which a head may die away."""
PROBABILITY = 0.8
"""How probable an exponential must be to be recognised."""
STEEP_EXPONENT = 4
"""The scale of the Cauchy prior on a power law's exponent."""
FEWEST_SIZES = 4
LEAST_FALL = np.log(10)
LEAST_STEEPENING = 0.5
"""The least rise in slope between the halves of the stretch. A power of log size gives less."""
HEAD_SHARE = 0.15
"""The share of the whole fall in log error that is left out before the stretch."""
CLEARANCE = 20
"""An error is clear of a floor if it lies above it by so many times the floor's uncertainty."""


@dataclass(frozen=True)
class Stretches:
    """For each curve, the first and last point of its fall, and the law of that."""

    start: Indices
    stop: Indices
    order: Array
    """The likeliest θ, or NaN if the curve is not faster than any power."""


def find_exponentials(curves: Curves, allowed: Flags) -> Stretches:
    """Find the `allowed` curves that fall faster than any power, until they end or meet a floor."""
    count, k = curves.x.shape
    stop = _last_above_floor(curves)
    points = np.arange(k)
    fall = np.ptp(curves.y, axis=1, keepdims=True)
    # The first point does not set the height of the head, since it may be an outlier.
    top = curves.y[:, 1:].max(axis=1, keepdims=True)
    in_head = (curves.y >= top - HEAD_SHARE * fall) & (points <= stop[:, None] - FEWEST_SIZES)
    start = (in_head * points).max(axis=1)

    order = np.full(count, np.nan)
    long_enough = np.flatnonzero(allowed & (stop - start + 1 >= FEWEST_SIZES))
    steepens = _steepens(curves.select(long_enough), start[long_enough], stop[long_enough])
    steepening = long_enough[steepens]
    for first, last in set(zip(start[steepening], stop[steepening], strict=True)):
        alike = steepening[(start[steepening] == first) & (stop[steepening] == last)]
        order[alike] = _likeliest_order(curves.select(alike, slice(first, last + 1)))
    return Stretches(start, stop, order)


def above_floors(curves: Curves, floors: Array) -> Iterator[tuple[Indices, Curves]]:
    """What is left of the errors once the last is subtracted, where they are clear of it.

    `floors` are the levels that an earlier fit found. How far the last error lies from those, from
    the two errors before it and from its seeds says how well the floor is known. Yields the curves
    with enough clear sizes, in groups of one length, with their places among the `curves`.
    """
    errors, last = np.exp(curves.y + curves.log_factor), curves.last_errors
    uncertainty = np.abs(last - floors) + np.ptp(errors[:, -3:], axis=1)
    uncertainty += last * (2 * curves.standard_errors.max(axis=1) + 1e-12)
    excess = errors - last[:, None]
    lengths = np.cumprod(excess > CLEARANCE * uncertainty[:, None], axis=1).sum(axis=1)
    # Over a short fall, noise can pass for an exponential, so the floor must be known precisely.
    lengths[(np.ptp(curves.y, axis=1) < LEAST_FALL) & (uncertainty > 1e-3 * last)] = 0
    for length in np.unique(lengths[lengths >= FEWEST_SIZES]):
        which = np.flatnonzero(lengths == length)
        part, left = curves.select(which, slice(length)), excess[which, :length]
        deviations = part.deviations * (errors[which, :length] / left)[..., None]
        yield which, replace(part, y=np.log(left) - part.log_factor, deviations=deviations)


def _last_above_floor(curves: Curves) -> Indices:
    """The last point that is well above the least error, if the curve flattens after it."""
    x, y = curves.x, curves.y
    rows, k = np.arange(len(x)), x.shape[1]
    margin = np.minimum(np.log(10), np.ptp(y, axis=1) / 5)
    last = np.maximum(np.argmax(y <= (y.min(axis=1) + margin)[:, None], axis=1) - 1, 1)
    # The slope after that point is compared with the slope over as large a fall before it.
    higher = (y >= (y[rows, last] + margin)[:, None]) & (np.arange(k) < last[:, None])
    earlier = (higher * np.arange(k)).max(axis=1)
    before = (y[rows, earlier] - y[rows, last]) / (x[rows, last] - x[rows, earlier])
    after = (y[rows, last] - y[:, -1]) / (x[:, -1] - x[rows, last])
    # The step onto a floor may itself be steep, so the points after it are judged alone too.
    has_tail = last < k - 2
    tail = np.minimum(last + 1, k - 2)
    in_tail = (y[rows, tail] - y[:, -1]) / (x[:, -1] - x[rows, tail])
    flattens = (after < 0.75 * before) | (has_tail & (in_tail < 0.2 * before))
    stop: Indices = np.where(flattens, last, k - 1)
    return stop


def _steepens(curves: Curves, start: Indices, stop: Indices) -> Flags:
    """Whether the stretch falls far, and clearly faster in its second half."""
    rows, k = np.arange(len(start)), curves.x.shape[1]
    centre = (curves.x[rows, start] + curves.x[rows, stop]) / 2
    middle = np.clip(np.abs(curves.x - centre[:, None]).argmin(axis=1), start + 1, stop - 1)
    early, late = (
        -(slope_weights(curves.x, between(first, last, k)) * curves.y).sum(axis=1)
        for first, last in ((start, middle), (middle, stop))
    )
    falls_far = curves.y[rows, start] - curves.y[rows, stop] > LEAST_FALL
    return np.asarray(falls_far & (early > 0) & (late > 1.15 * early + LEAST_STEEPENING))


def _likeliest_order(curves: Curves) -> Array:
    """θ for each curve, or NaN where a power law with a head is not much less likely."""
    u, span = curves.u[:, None], curves.span[..., None]
    anchors = anchor_points(curves.u)
    knots = np.arange(0, anchors.shape[1] - 1.9, 0.25)
    bends = Bends(
        np.concatenate([[0], np.tile(knots, 3)]),
        np.concatenate([[CORNER], np.repeat([CORNER, 12.0, 6.0], len(knots))]),
    )
    corners = ramps(bends, curves.u, np.take_along_axis(curves.u, anchors, axis=1), -1)
    decays = np.exp(-HEAD_DECAYS[:, None] * span * u)
    growths = np.exp(ORDERS[:, None] * span * (u - 1))
    heads, growths = np.hstack([corners, decays]), growths / np.ptp(growths, axis=2, keepdims=True)

    # In turn: a power law with each head, each exponential, and each exponential times a power.
    powers, orders = heads.shape[1], np.arange(len(ORDERS))
    trend = np.concatenate([np.zeros(powers, int), 1 + orders, 1 + orders])
    bend = np.concatenate([np.arange(powers), np.zeros_like(orders), np.full_like(orders, powers)])
    prior = np.concatenate(
        [[0.3], np.full(powers - 1, 0.4 / (powers - 1)), *[0.15 * ORDER_PRIOR] * 2]
    )
    scores = []
    for model in noise.models(curves):
        fit = noise.regress(model, np.hstack([u, growths]), np.hstack([heads, u]), trend, bend)
        rises = (trend > 0) & (fit.slope <= 0)
        steepness = np.log1p((fit.slope / curves.span / STEEP_EXPONENT) ** 2) * (trend == 0)
        scores.append(np.where(rises, np.inf, fit.score + 2 * steepness - 2 * np.log(prior)))
    weight = noise.probabilities(np.hstack(scores))
    by_order = weight @ (np.tile(trend, len(scores))[:, None] == 1 + orders)
    return np.where(by_order.sum(axis=1) > PROBABILITY, ORDERS[by_order.argmax(axis=1)], np.nan)
