"""A look at a function on scales finer than any transform's."""

import numpy as np

from eignet.arrays import Function
from eignet.series.base import Series
from eignet.spaces.sphere import lengths

_FINEST_STEP = 2.0**-16
_SCAN, _PLACES, _TRIALS = 1 << 15, 8, 128
_ORDER = 6  # Of the differences.


def smooth_up_close(function: Function, detail: Series, smoothness: float) -> bool:
    """Whether what a transform takes for this `smoothness` is only a narrow, smooth feature.

    It starts where `detail`, the finest part that the transform resolves, is largest, and follows
    the function's largest differences as their step h halves. At a true singularity they fall no
    faster than h^smoothness; at a smooth feature they fall like h⁶ once h is under its width.
    """
    space, rng = detail.space, np.random.default_rng(0)
    places = space.sample(_SCAN, rng)
    sizes = np.abs(detail(places))
    step, largest = 1 / detail.frequencies[-1], 0.0
    while step > _FINEST_STEP:
        best = places[np.argsort(sizes)[-_PLACES:]]
        places = space.nearby(np.repeat(best, _TRIALS, axis=0), 4 * step, rng)
        directions = rng.standard_normal(places.shape)
        directions *= step / lengths(directions)[:, None]
        line = [space.settle(places + (k - _ORDER / 2) * directions) for k in range(_ORDER + 1)]
        sizes = np.abs(np.diff([function(x) for x in line], _ORDER, axis=0)[0])
        # For a true singularity this never falls; a factor 16 allows for the search's bad luck.
        scaled = sizes.max() / step**smoothness
        if scaled < largest / 16:
            return True
        step, largest = step / 2, max(largest, scaled)
    return False
