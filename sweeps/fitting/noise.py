"""Two models of a curve's residuals, and how likely a fit is under each.

A score is −2 log likelihood, up to a constant that all fits of one curve share.
"""

from dataclasses import dataclass

import numpy as np

from eignet.arrays import Array, Indices
from sweeps.fitting.curves import Curves

CORRELATIONS = (0.0, 0.3, 0.6, 0.8, 0.95)
"""Candidates for the correlation of one seed's log errors at neighbouring sizes."""

SYSTEMATIC_PRIOR = 0.2
"""The prior weight of systematic residuals, where those from the seeds' scatter have 1."""

ROUNDING = 1e-18
"""A variance of log errors that only rounding explains."""


@dataclass(frozen=True)
class NoiseModel:
    """The residuals of c curves, as a first-order autoregressive process, AR(1), across sizes.

    Either the seeds' scatter explains them, or they are systematic: the mean curve itself departs
    from its law, smoothly and by an unknown amount. Without that second model, any small
    oscillation of a nearly deterministic curve would pass for a head or a floor.
    """

    curves: Curves
    correlation: Array
    """(c,)."""
    seed_variance: Array
    """(c, 1): of the mean over seeds."""
    seed_freedom: Array
    """(c, 1): the degrees of freedom of that variance."""
    is_systematic: bool

    def whiten(self, values: Array) -> Array:
        """Make the residuals of (c, m, k) independent, and remove the level."""
        return _whiten(values, self.correlation)

    def score(self, squares: Array) -> tuple[Array, Array]:
        """The scores and residual variances of fits with these whitened sums of squares (c, m)."""
        k = self.curves.x.shape[1]
        noise, freedom = self.seed_variance, self.seed_freedom
        if self.is_systematic:
            variance = np.maximum(squares / (k - 2), noise)
            score = (k - 2) * np.log(variance) + squares / variance - 2 * np.log(SYSTEMATIC_PRIOR)
        else:
            variance = (freedom * noise + squares) / (freedom + k - 2)
            score = (freedom + k - 2) * np.log(variance) - freedom * np.log(noise) + k - 2
        return score + _log_determinant(self.correlation, k)[:, None], variance


@dataclass(frozen=True)
class Regression:
    """Fits (c, m) of log error = a − slope · trend + amplitude · bend."""

    score: Array
    slope: Array
    amplitude: Array
    variance: Array


def models(curves: Curves) -> tuple[NoiseModel, NoiseModel]:
    """The model in which the seeds' scatter explains the residuals, and the systematic one."""
    k = curves.x.shape[1]
    rho, variance, freedom = _seed_noise(curves)
    smooth = np.maximum(rho, np.exp(-6 / max(k - 1, 9)))
    return (
        NoiseModel(curves, rho, variance[:, None], freedom[:, None], is_systematic=False),
        NoiseModel(curves, smooth, variance[:, None], freedom[:, None], is_systematic=True),
    )


def regress(
    model: NoiseModel, trends: Array, bends: Array, trend: Indices, bend: Indices
) -> Regression:
    """Generalised least squares on m pairs of the `trends` and `bends`, each (c, ·, k).

    `trend` and `bend`, both (m,), say which are paired. A bend of zeros costs nothing.
    """
    curves = model.curves
    trends, bends, y = (model.whiten(values) for values in (trends, bends, curves.y[:, None]))
    tt = (trends**2).sum(axis=2)[:, trend]
    ty = (trends @ y.mT)[:, trend, 0]
    bt = (bends @ trends.mT)[:, bend, trend]
    shared = bt / tt
    information = np.maximum((bends**2).sum(axis=2)[:, bend] - shared * bt, 1e-30)
    along = (bends @ y.mT)[:, bend, 0] - shared * ty
    amplitude = along / information
    squares = (y**2).sum(axis=2) - ty**2 / tt - amplitude * along
    score, variance = model.score(np.maximum(squares, rounding_squares(curves)))
    score += amplitude_penalty(curves, amplitude, information / variance)
    return Regression(score, amplitude * shared - ty / tt, amplitude, variance)


def rounding_squares(curves: Curves) -> Array:
    """(c, 1): the sum of squares under which rounding decides which fit is the better."""
    return np.asarray(1e-12 * curves.y.shape[1] * curves.y.var(axis=1, keepdims=True) + ROUNDING)


def amplitude_penalty(curves: Curves, amplitude: Array, precision: Array) -> Array:
    """What a fitted amplitude adds to the score. Its prior is normal, and as wide as the fall."""
    spread = np.ptp(curves.y, axis=1, keepdims=True) ** 2 + ROUNDING
    return np.asarray(np.log1p(spread * precision) + amplitude**2 / spread)


def probabilities(scores: Array) -> Array:
    """(c, m): posterior probabilities, from scores that include −2 log prior."""
    weight: Array = np.exp((scores.min(axis=1, keepdims=True) - scores) / 2)
    weight /= weight.sum(axis=1, keepdims=True)
    return weight


def _whiten(values: Array, rho: Array) -> Array:
    """Undo AR(1) correlation along the last axis of (c, m, k), and remove the level."""
    rho = rho[:, None, None]
    scale = 1 / np.sqrt(1 - rho**2)
    white = values.copy()
    white[..., 1:] = (values[..., 1:] - rho * values[..., :-1]) * scale
    level = np.where(np.arange(values.shape[-1]) == 0, 1, (1 - rho) * scale)
    level /= np.linalg.norm(level, axis=-1, keepdims=True)
    white -= (white @ level.mT) * level
    return white


def _log_determinant(rho: Array, k: int) -> Array:
    """The log determinant of the AR(1) correlation of k residuals, with their level removed."""
    level = np.log1p((k - 1) * (1 - rho) / (1 + rho))
    return np.asarray((k - 1) * np.log1p(-(rho**2)) + level)


def _seed_noise(curves: Curves) -> tuple[Array, Array, Array]:
    """The likeliest correlation, the variance of the mean curve, and its degrees of freedom."""
    count, k = curves.x.shape
    scaled = (curves.deviations / np.sqrt(curves.counts)[..., None]).mT
    freedom = (curves.counts - 1).mean(axis=1) * (k - 1)
    rhos = np.array(CORRELATIONS)
    squares = np.array([(_whiten(scaled, rho[None]) ** 2).sum(axis=(1, 2)) for rho in rhos])
    variance = squares / np.maximum(freedom, 1) + ROUNDING
    best = np.argmin((k - 1) * np.log(variance) + _log_determinant(rhos, k)[:, None], axis=0)
    best[variance[0] < 2 * ROUNDING] = 0
    return rhos[best], variance[best, np.arange(count)], freedom
