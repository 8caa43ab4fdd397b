"""How well each shape explains a curve, given the scatter of its seeds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array, Indices
from sweeps.fitting.curves import Curves
from sweeps.fitting.shapes import Shapes, anchor_points, shapes

CORRELATIONS = (0.0, 0.3, 0.6, 0.8, 0.95)
"""Candidates for the correlation of one seed's log errors at neighbouring sizes."""

WIGGLE_PRIOR = 0.2
ROUNDING = 1e-18
"""A variance of log errors that only rounding explains."""


@dataclass(frozen=True)
class Evidence:
    """Every shape, fitted to c curves. Slopes are per unit of u."""

    shapes: Shapes
    u: Array
    anchors: Indices
    heads: Array
    floors: Array
    weight: Array
    """(c, fits): posterior probability. Each shape is fitted twice: see `weigh`."""
    slope: Array
    """(c, fits): s."""
    amplitude: Array
    """(c, fits): b."""
    variance: Array
    """(c, fits): of the mean curve about the shape."""

    @property
    def head(self) -> Indices:
        return np.tile(self.shapes.head, 2)

    @property
    def floor(self) -> Indices:
        return np.tile(self.shapes.floor, 2)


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
    """Of that correlation, on the k − 1 contrasts."""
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


def _regress(
    family: Shapes, heads: Array, floors: Array, y: Array, rho: Array
) -> tuple[Array, Array, Array, Array]:
    """Generalised least squares: s, b, the residual sum of squares and the information on b."""
    heads, floors, y = (_whiten(values, rho) for values in (heads, floors, y[:, None]))
    h, f = family.head, family.floor
    ff = (floors**2).sum(axis=2)[:, f]
    fy = (floors @ y.mT)[:, f, 0]
    hf = (heads @ floors.mT)[:, h, f]
    shared = hf / ff
    information = np.maximum((heads**2).sum(axis=2)[:, h] - shared * hf, 1e-30)
    along = (heads @ y.mT)[:, h, 0] - shared * fy
    amplitude = along / information
    total = (y**2).sum(axis=2)
    squares = np.maximum(total - fy**2 / ff - amplitude * along, 1e-13 * total + ROUNDING)
    return amplitude * shared - fy / ff, amplitude, squares, information


def weigh(curves: Curves, floorless: NDArray[np.bool_], latest: Indices) -> Evidence:
    """Fit every shape under two accounts of what is left over.

    Either the seeds' scatter explains the residuals, or the curve itself wiggles about the
    shape, smoothly and by an unknown amount. The second account keeps the wiggles of a nearly
    deterministic curve from passing for a head or a floor.
    """
    x, y = curves.x, curves.y
    k = x.shape[1]
    u = (x - x[:, :1]) / (x[:, -1:] - x[:, :1])
    anchors = anchor_points(u)
    family = shapes(anchors.shape[1])
    heads, floors = family.regressors(u, anchors)
    rho, seed_variance, seed_freedom = _seed_noise(curves)
    noise, freedom = seed_variance[:, None], seed_freedom[:, None]
    spread = np.ptp(y, axis=1, keepdims=True) ** 2 + ROUNDING
    sharpness = family.floors.sharpness[family.floor]
    knots = family.heads.knots[family.head]
    overdue = anchors[:, np.ceil(knots).astype(int)] > latest[:, None]
    lateness = np.maximum(knots / (anchors.shape[1] - 1) - 1 / 3, 0)

    fits = []
    for wiggles in (False, True):
        if wiggles:
            rho = np.maximum(rho, np.exp(-6 / max(k - 1, 9)))
        slope, amplitude, squares, information = _regress(family, heads, floors, y, rho)
        if wiggles:
            variance = np.maximum(squares / (k - 2), noise)
            score = (k - 2) * np.log(variance) + squares / variance - 2 * np.log(WIGGLE_PRIOR)
        else:
            variance = (freedom * noise + squares) / (freedom + k - 2)
            score = (freedom + k - 2) * np.log(variance) - freedom * np.log(noise) + k - 2
        score += _log_determinant(rho, k)[:, None]
        # The price of a head's amplitude, whose prior is normal and as wide as the whole fall.
        score += np.log1p(spread * information / variance) + amplitude**2 / spread
        # A long, steep head looks like a floor, which is the likelier of the two.
        score += 40 * lateness * (amplitude > 0)
        # And one that leaves next to no slope behind it is a floor by another name.
        is_floor = (knots >= 2) & (amplitude > 7 * np.maximum(slope, 0)) & ~floorless[:, None]
        score[is_floor | overdue] = np.inf
        # A floor stops a falling curve, and no more gently than by adding a constant.
        barred = floorless[:, None] | (slope <= 0) | (slope > 1.25 * sharpness)
        score[barred & (family.floor > 0)] = np.inf
        fits.append((family.log_prior - score / 2, slope, amplitude, variance))

    log_weight, slope, amplitude, variance = (np.hstack(parts) for parts in zip(*fits, strict=True))
    weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))
    weight /= weight.sum(axis=1, keepdims=True)
    return Evidence(family, u, anchors, heads, floors, weight, slope, amplitude, variance)
