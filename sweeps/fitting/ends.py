"""What the end of a curve can hide: a floor under a rise, and an exponential above a floor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eignet.arrays import Array, Indices
from sweeps.fitting.curves import Curves, Flags, between, slope_weights

LEAST_FALL, LEAST_RISE = np.log(10), np.log(3)
CLEARANCE = 20
"""An error is clear of a floor if it lies above it by so many times the floor's uncertainty."""


def _standard_errors(curves: Curves) -> Array:
    """(c, k): of the mean log error; 0 with one seed."""
    return np.asarray(np.linalg.norm(curves.errors_of_mean, axis=2))


def without_final_rise(curves: Curves, allowed: Flags) -> tuple[Curves, Flags]:
    """Hold errors that fall and then rise for good, as rounding makes them, at their least.

    They then end on a sharp floor. Also says which curves these are.
    """
    errors, k = curves.y + curves.log_factor, curves.x.shape[1]
    lowest = errors.argmin(axis=1)
    least = errors.min(axis=1)
    # Two later sizes must rise by themselves too, or one lucky error would end the curve.
    later = between(np.minimum(lowest + 1, k - 2), np.array(k - 1), k)
    rises = allowed & (lowest < k - 2) & ((slope_weights(curves.x, later) * errors).sum(axis=1) > 0)
    rises &= errors[:, 0] - least > LEAST_FALL
    rises &= errors[:, -1] - least > LEAST_RISE + 4 * _standard_errors(curves).max(axis=1)
    held = rises[:, None] & (np.arange(k) > lowest[:, None])
    return replace(curves, y=np.where(held, least[:, None] - curves.log_factor, curves.y)), rises


def above_floors(curves: Curves, floors: Array, fewest: int) -> Iterator[tuple[Indices, Curves]]:
    """What is left of the errors once the last is subtracted, where they are clear of it.

    `floors` are the levels that an earlier fit found. How far the last error lies from those, from
    the two errors before it and from its seeds says how well the floor is known. Yields the curves
    with `fewest` clear sizes, in groups of one length, with their places among the `curves`.
    """
    errors, last = np.exp(curves.y + curves.log_factor), curves.last_errors
    doubt = np.abs(last - floors) + np.ptp(errors[:, -3:], axis=1)
    doubt += last * (2 * _standard_errors(curves).max(axis=1) + 1e-12)
    excess = errors - last[:, None]
    lengths = np.cumprod(excess > CLEARANCE * doubt[:, None], axis=1).sum(axis=1)
    # Over a short fall, noise can pass for an exponential, so the floor must be known precisely.
    lengths[(np.ptp(curves.y, axis=1) < LEAST_FALL) & (doubt > 1e-3 * last)] = 0
    for length in np.unique(lengths[lengths >= fewest]):
        which = np.flatnonzero(lengths == length)
        part, left = curves.select(which, slice(length)), excess[which, :length]
        deviations = part.deviations * (errors[which, :length] / left)[..., None]
        yield which, replace(part, y=np.log(left) - part.log_factor, deviations=deviations)
