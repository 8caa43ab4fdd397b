"""Errors that fall and then rise again, as when rounding takes over."""

from dataclasses import replace

import numpy as np

from sweeps.fitting.curves import Curves, Flags, between, slope_weights

LEAST_FALL, LEAST_RISE = np.log(10), np.log(3)
"""How far the log error must fall, and then rise."""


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
    rises &= errors[:, -1] - least > LEAST_RISE + 4 * curves.standard_errors.max(axis=1)
    held = rises[:, None] & (np.arange(k) > lowest[:, None])
    return replace(curves, y=np.where(held, least[:, None] - curves.log_factor, curves.y)), rises
