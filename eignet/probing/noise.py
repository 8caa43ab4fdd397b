"""The rounding in a user's function, which may work in float32 or read a table of few digits."""

from typing import NamedTuple

import numpy as np
from scipy import special

from eignet.arrays import Function
from eignet.probing.probes import measuring_stream
from eignet.spaces.base import Space

_LINES, _ORDER = 256, 6
_SPACINGS = 2.0 ** np.arange(-18, -5, 2)  # The first is many steps of a float32 coordinate.
_FINEST_STEP = 2.0**-19


class Noise(NamedTuple):
    """The root mean squares of the rounding in a function's values, and of the values."""

    level: float
    scale: float

    @property
    def step(self) -> float:
        """A power of two that balances a central difference's truncation against this rounding."""
        balanced = np.cbrt(self.level / self.scale) / 2 if self.level else 0
        return float(2 ** np.round(np.log2(np.clip(balanced, _FINEST_STEP, 2.0**-6))))


def noise_of(space: Space, function: Function) -> Noise:
    """A function's rounding, from sixth differences along short lines, in which all else cancels.

    A coarsely rounded function is constant along a very short line, so each line is lengthened
    until most of its values differ. Where the function is truly constant, they never do.
    """
    rng = measuring_stream(0, 0)
    middles, places = space.sample(_LINES, rng), np.arange(_ORDER + 1) - _ORDER / 2
    scale = float(np.sqrt(np.mean(function(middles) ** 2)))
    levels = np.empty(0)
    for spacing in _SPACINGS:
        moves = space.displacement(middles, space.nearby(middles, spacing, rng))
        lines = space.settle(np.vstack([middles + place * moves for place in places]))
        values = function(lines).reshape(len(places), -1)
        varies = (np.diff(values, axis=0) != 0).mean(axis=0) > 0.5
        levels = np.append(levels, np.abs(np.diff(values[:, varies], _ORDER, axis=0)))
        if not len(middles := middles[~varies]):
            break
    # The largest few are left out: their lines may cross a jump, or bend at a face.
    kept = np.sort(levels)[: -_LINES // 16]
    variance = (kept**2).sum() / (_LINES * special.comb(2 * _ORDER, _ORDER))
    return Noise(float(np.sqrt(variance)) if scale else 0.0, scale)
