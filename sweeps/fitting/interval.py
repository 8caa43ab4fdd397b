"""The half-width of a slope's 95% interval, from the seeds and from the misfit of the line."""

import numpy as np

from eignet.arrays import Array
from sweeps.fitting.curves import Curves

LEVEL = 0.975
MISFIT_LEVEL = 0.95
"""Residuals count as misfit beyond this quantile of what the seeds' scatter would leave."""


def _residual_squares(y: Array, inside: Array, weights: Array) -> Array:
    """Of the lines through y (c, k, n), summed over k and n."""
    inside = inside[..., None]
    centred = inside * (y - (inside * y).sum(axis=1, keepdims=True) / inside.sum(axis=1)[:, None])
    offsets = weights / (weights**2).sum(axis=1, keepdims=True)
    squares: Array = ((centred - offsets[..., None] * (weights[:, None] @ y)) ** 2).sum(axis=(1, 2))
    return squares


def half_widths(curves: Curves, inside: Array, weights: Array) -> tuple[Array, Array]:
    """The part that more seeds would remove, and the part that they would not.

    With every seed at every size, the first is the t interval on the per-seed slopes, which
    holds however a seed's errors are correlated across sizes. With one seed it is the ordinary
    least-squares interval, which assumes that they are independent.
    """
    from scipy.special import fdtri, stdtrit  # Slow to import, and `show` seldom fits.

    points = inside.sum(axis=1)
    leverage = (weights**2).sum(axis=1)
    residual = _residual_squares(curves.y[..., None], inside, weights)
    lone = stdtrit(points - 2, LEVEL) * np.sqrt(residual / (points - 2) * leverage)

    counts = curves.counts
    repeated = inside * (counts > 1)
    spare = np.maximum(counts - 1, 1)
    of_mean = curves.deviations / np.sqrt(counts * spare)[..., None]
    variance = ((weights[:, None] @ of_mean) ** 2).sum(axis=(1, 2))
    # A size with one seed shows no scatter, so it borrows that of the others.
    pooled = (repeated * (curves.deviations**2).sum(axis=2)).sum(axis=1)
    pooled /= np.maximum((repeated * spare).sum(axis=1), 1)
    variance += pooled * (weights**2 * (counts == 1)).sum(axis=1)
    share = weights**2 / counts
    freedom = share.sum(axis=1) / (share / spare).sum(axis=1)
    noise = stdtrit(freedom, LEVEL) * np.sqrt(variance)

    explained = _residual_squares(of_mean, inside, weights)
    explained *= fdtri(points - 2, (points - 2) * freedom, MISFIT_LEVEL)
    excess = np.maximum(residual - explained, 0) / (points - 2)
    # Wiggles are smooth: they average out as a third as many independent points would, at best.
    inflation = np.maximum(points / 3, 2)
    misfit = stdtrit(np.minimum(points - 2, 8), LEVEL) * np.sqrt(excess * leverage * inflation)

    has_seeds = seeds(curves, inside) > 1
    return np.where(has_seeds, noise, lone), np.where(has_seeds, misfit, 0)


def seeds(curves: Curves, inside: Array) -> Array:
    """The number of seeds that at least half of the fitted sizes have."""
    counts = np.sort(inside * curves.counts, axis=1)
    middle = -((inside.sum(axis=1).astype(int) + 1) // 2)
    typical: Array = counts[np.arange(len(counts)), middle]
    return typical
