"""The half-width of a slope's 95% interval, from the seeds and from the misfit of the law."""

import numpy as np

from eignet.arrays import Array
from sweeps.fitting.curves import Curves

LEVEL = 0.975
"""The quantile at the upper end of a 95% interval."""

MISFIT_LEVEL = 0.95
"""Residuals count as misfit beyond this quantile of what the seeds' scatter would leave."""


def _residual_squares(y: Array, inside: Array, basis: Array) -> Array:
    """(c,): the sum of squares of y (c, k, n) that the orthonormal `basis` leaves unexplained."""
    y = inside[..., None] * y
    squares: Array = ((y - basis @ (basis.mT @ y)) ** 2).sum(axis=(1, 2))
    return squares


def half_widths(
    curves: Curves, inside: Array, weights: Array, residuals: Array, jacobian: Array
) -> tuple[Array, Array]:
    """Two parts of the half-width: what more seeds would remove, and what they would not.

    The law leaves `residuals` (c, k) and has the `jacobian` (c, parameters, k). A small change δ
    in the log errors moves its slope by Σ weights·δ.

    With every seed at every size, the first is the t interval on the per-seed slopes, which
    holds however a seed's errors are correlated across sizes. With one seed it is the ordinary
    least-squares interval, which assumes that they are independent.
    """
    from scipy.special import fdtri, stdtrit  # Slow to import, and `show` seldom fits.

    points = inside.sum(axis=1)
    spare_points = points - jacobian.shape[1]
    basis = np.linalg.qr((inside[:, None] * jacobian).mT).Q
    leverage = (weights**2).sum(axis=1)
    residual = (inside * residuals**2).sum(axis=1)
    one_seed = stdtrit(spare_points, LEVEL) * np.sqrt(residual / spare_points * leverage)

    counts = curves.counts
    repeated = inside * (counts > 1)
    spare = np.maximum(counts - 1, 1)
    of_mean = curves.errors_of_mean
    variance = ((weights[:, None] @ of_mean) ** 2).sum(axis=(1, 2))
    # A size with one seed shows no scatter, so it borrows that of the others.
    pooled = (repeated * (curves.deviations**2).sum(axis=2)).sum(axis=1)
    pooled /= np.maximum((repeated * spare).sum(axis=1), 1)
    variance += pooled * (weights**2 * (counts == 1)).sum(axis=1)
    share = weights**2 / counts
    freedom = share.sum(axis=1) / (share / spare).sum(axis=1)
    noise = stdtrit(freedom, LEVEL) * np.sqrt(variance)

    explained = _residual_squares(of_mean, inside, basis)
    explained *= fdtri(spare_points, spare_points * freedom, MISFIT_LEVEL)
    excess = np.maximum(residual - explained, 0) / spare_points
    misfit = misfit_factor(points, spare_points) * np.sqrt(excess * leverage)

    has_seeds = seeds(curves, inside) > 1
    return np.where(has_seeds, noise, one_seed), np.where(has_seeds, misfit, 0)


def misfit_factor(points: Array, spare_points: Array) -> Array:
    """The half-width from misfit, in units of the standard error that independent noise gives."""
    from scipy.special import stdtrit

    # Misfit varies smoothly, so it averages out at best like a third as many independent points.
    inflation = np.maximum(points / 3, 2)
    return np.asarray(stdtrit(np.minimum(spare_points, 8), LEVEL) * np.sqrt(inflation))


def seeds(curves: Curves, inside: Array) -> Array:
    """The number of seeds that at least half of the fitted sizes have."""
    counts = np.sort(inside * curves.counts, axis=1)
    middle = -((inside.sum(axis=1).astype(int) + 1) // 2)
    typical: Array = counts[np.arange(len(counts)), middle]
    return typical
