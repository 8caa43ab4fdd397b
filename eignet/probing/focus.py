"""Points drawn about known peaks, at every scale, for multiple importance sampling."""

import numpy as np

from eignet.arrays import Array, Indices
from eignet.probing.search import Peaks
from eignet.spaces.base import Continuum, strata

_SCALES, _MOST_FACES = 40, 32
_NEGLIGIBLE = 0.002  # A share of the integral.


class Focus:
    """A mixture of the uniform laws on nested balls about peaks, and about the faces near them.

    `peaks` are those of a function whose integral is about `mean`, or more. A ball gets few points
    if it is too small to matter even when the peak fills it.
    """

    def __init__(self, space: Continuum, peaks: Peaks, mean: float) -> None:
        faces = space.faces_near(peaks.points)[:_MOST_FACES]
        heights = np.append(peaks.heights, np.full(len(faces), peaks.heights.max()))
        self._space, self._centers = space, np.vstack([peaks.points, faces])
        # From one ball to the next, the radius halves, or in many dimensions falls by less.
        dims = np.minimum(np.isfinite(self._centers).sum(axis=1), space.dim)
        ratios = 0.5 ** np.clip(3 / dims, 1 / 16, 1)
        self._radii = np.power.outer(ratios, np.arange(_SCALES, 0, -1))
        measures = np.array(list(map(space.ball_measures, self._centers, self._radii)))
        self._measures = np.maximum(measures, 1e-300)
        bounds = heights[:, None] * measures
        prior = np.minimum(bounds / max(_NEGLIGIBLE * mean, 1e-100), 1) * (measures <= 0.5)
        self._prior = self._shares = prior / prior.sum()
        self.unseen = float(bounds[: len(peaks.points), 0].max())
        """How much of the integral a peak could hold within the smallest ball about it."""

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Indices]:
        """Points in the order of their balls, and the number of each one's ball."""
        ends = self._shares.cumsum()
        balls = np.searchsorted(ends / ends[-1], strata(count, rng), side="right")
        owners, radii = balls // _SCALES, self._radii.ravel()[balls]
        parts = [
            self._space.sample_balls(self._centers[owner], radii[owners == owner], rng)
            for owner in np.unique(owners)
        ]
        return np.vstack(parts), balls

    def density(self, points: Array) -> Array:
        """The mixture's density with respect to the space's measure."""
        total = np.zeros(len(points))
        densities = self._shares / self._measures
        for center, radii, nested in zip(self._centers, self._radii, densities, strict=True):
            within = np.append(nested[::-1].cumsum()[::-1], 0)
            total += within[np.searchsorted(radii, self._space.distances(points, center))]
        return total

    def adapt(self, balls: Indices, terms: Array) -> None:
        """Favour the balls whose points gave the largest terms, which lowers the variance."""
        squares = np.bincount(balls, terms**2, self._shares.size).reshape(self._shares.shape)
        if (optimal := np.sqrt(self._shares * squares)).any():
            self._shares = 0.25 * self._prior + 0.75 * optimal / optimal.sum()
