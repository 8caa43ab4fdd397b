"""A power law that approaches a floor gradually: error^p = E^p + (C · size^−s)^p.

The floor is added if p = 1, and added in quadrature if p = 2. With a declared κ the power
law carries the logarithm, and the floor does not.
"""

from dataclasses import dataclass

import numpy as np

from eignet.arrays import Array
from sweeps.fitting.curves import Curves

STARTING_SLOPES = np.geomspace(1.05, 30, 8)
"""First guesses of the slope, as multiples of the curve's whole fall in log error."""
GAUSS_NEWTON_STEPS = 12


@dataclass(frozen=True)
class FloorLaws:
    """m such laws for each of c curves, fitted to the log errors by least squares."""

    log_floor: Array
    """(c, m): log E."""
    level: Array
    """(c, m): the log of the power law at the first size."""
    slope: Array
    """(c, m): s, per unit of u."""
    values: Array
    """(c, m, k): the law at every size, in the terms of `Curves.y`."""
    power_share: Array
    """(c, m, k): the part of error^p that the power law makes up."""
    jacobian: Array
    """(c, m, 3, k): of `values`, by `log_floor`, `level` and `slope`."""


def fit_floor_laws(curves: Curves, powers: Array, inside: Array) -> FloorLaws:
    """Fit a law for each of the `powers` p (m,), on its points `inside` (c, m, k)."""
    parameters = _first_guess(curves, powers, inside)
    y = curves.y[:, None]
    values, share = _evaluate(curves, powers, parameters)
    length = np.ones(parameters.shape[:2])
    for _ in range(GAUSS_NEWTON_STEPS):
        # Gauss–Newton. A step that does not help is refused, and shortened for the next try.
        residual = inside * (y - values)
        jacobian = _jacobian(curves, share) * inside[:, :, None]
        step = np.linalg.solve(gram(jacobian), jacobian @ residual[..., None])[..., 0]
        step /= np.maximum(np.abs(step[..., :1]) / 2, 1)
        trial = parameters + length[..., None] * step
        new_values, new_share = _evaluate(curves, powers, trial)
        better = (inside * (y - new_values) ** 2).sum(axis=2) <= (residual**2).sum(axis=2)
        length = np.where(better, 1, length / 4)
        parameters = np.where(better[..., None], trial, parameters)
        values = np.where(better[..., None], new_values, values)
        share = np.where(better[..., None], new_share, share)
    log_floor, level, slope = np.moveaxis(parameters, 2, 0)
    return FloorLaws(log_floor, level, slope, values, share, _jacobian(curves, share))


def gram(columns: Array) -> Array:
    """Inner products of (…, n, k), kept invertible where a column vanishes or repeats."""
    products = columns @ columns.mT
    identity = np.eye(columns.shape[-2])
    return np.asarray(products * (1 + 1e-12 * identity) + 1e-18 * identity)


def _evaluate(curves: Curves, powers: Array, parameters: Array) -> tuple[Array, Array]:
    """The `values` and the `power_share` of `FloorLaws`, for these parameters (c, m, 3)."""
    log_floor, level, slope = np.moveaxis(parameters, 2, 0)[..., None]
    p = powers[:, None]
    floor = log_floor - curves.log_factor[:, None]
    excess = p * (level - slope * curves.u[:, None] - floor)
    above_floor = np.maximum(excess, 0) + np.log1p(np.exp(-np.abs(excess)))
    return floor + above_floor / p, -np.expm1(-above_floor)


def _jacobian(curves: Curves, share: Array) -> Array:
    return np.stack([1 - share, share, -share * curves.u[:, None]], axis=2)


def _first_guess(curves: Curves, powers: Array, inside: Array) -> Array:
    """The best of some slopes. Given one, E^p and C^p follow linearly from relative errors."""
    y, u, p = curves.y[:, None], curves.u[:, None], powers[:, None]
    lowest = (curves.y + curves.log_factor).min(axis=1)[:, None]
    highest = curves.y.max(axis=1)[:, None]
    fall = np.ptp(curves.y, axis=1)[:, None] + 1e-6
    floor = inside * np.exp(p * (lowest[..., None] - y - curves.log_factor[:, None]))
    floor_squares, floor_sum = (floor**2).sum(axis=2) + 1e-100, floor.sum(axis=2)
    guesses, misfits = [], []
    for multiple in STARTING_SLOPES:
        slope = np.broadcast_to(multiple * fall, floor_sum.shape)
        exponent = p * (highest[..., None] - slope[..., None] * u - y)
        power = inside * np.exp(np.clip(exponent, -100, 100))
        power_squares, power_sum = (power**2).sum(axis=2), power.sum(axis=2)
        cross = (floor * power).sum(axis=2)
        determinant = floor_squares * power_squares * (1 + 1e-12) - cross**2
        e = np.maximum((floor_sum * power_squares - power_sum * cross) / determinant, 0.01)
        c = np.maximum((power_sum - e * cross) / power_squares, 1e-100)
        guesses.append([lowest + np.log(e) / powers, highest + np.log(c) / powers, slope])
        misfits.append(
            e * (e * floor_squares - 2 * floor_sum + 2 * c * cross)
            + c * (c * power_squares - 2 * power_sum)
        )
    best = np.argmin(misfits, axis=0)[None, None]
    guess: Array = np.take_along_axis(np.array(guesses), best, axis=0)[0]
    return guess.transpose(1, 2, 0)
