"""Points that crowd at the poles and the equator of S², for multiple importance sampling."""

import numpy as np

from eignet.arrays import Array, Indices
from eignet.spaces.base import strata

_NEAR_THE_EQUATOR = 0.35


class Latitudes:
    """A mixture of two laws of the latitude φ about the first of three orthonormal `axes`.

    One is uniform, and the other has a density in proportion to 1/(|φ| + `width`)².
    """

    unseen = 0.0
    """The law reaches every latitude, so nothing hides from it."""

    def __init__(self, axes: Array, width: float) -> None:
        self._axes, self._width = axes, width / (np.pi / 2)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Indices]:
        """Points that are stratified in each law, and the law of each."""
        near = int(_NEAR_THE_EQUATOR * count)
        shares, width = strata(near, rng), self._width
        parts = np.append(width * shares / (1 + width - shares), strata(count - near, rng))
        phi, turn = np.pi / 2 * parts * rng.choice([-1, 1], count), rng.uniform(0, 2 * np.pi, count)
        local = np.column_stack(
            [np.sin(phi), np.cos(phi) * np.cos(turn), np.cos(phi) * np.sin(turn)]
        )
        return local @ self._axes, (np.arange(count) >= near).astype(np.int64)

    def density(self, points: Array) -> Array:
        """With respect to the uniform measure, under which |φ| has the density cos φ."""
        height, *others = self._axes @ points.T
        cosine, width = np.hypot(*others), self._width
        near = width * (1 + width) / (np.arctan2(np.abs(height), cosine) / (np.pi / 2) + width) ** 2
        return np.asarray((1 + _NEAR_THE_EQUATOR * (near - 1)) / (np.pi / 2 * cosine))

    def adapt(self, laws: Indices, terms: Array) -> None:
        """The shares of the two laws are fixed."""
