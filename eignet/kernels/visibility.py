"""Whether a target has parts that a zonal kernel cannot see."""

import numpy as np
from scipy import fft

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.spaces.sphere import tangent
from eignet.spectral.gegenbauer import frequency_degrees
from eignet.targets.base import Target, has_parity

_NEGLIGIBLE = 1e-9


def check_visible(seen: Array, target: Target) -> None:
    """Raise `InadmissibleError` if the target has degrees j with `seen[j]` false.

    Past its end, `seen` is taken to repeat its last two entries.
    """
    possible = has_parity(np.arange(len(seen), dtype=np.float64), target.parity) > 0
    if seen[possible].all():
        return
    if target.expandable:
        degrees = frequency_degrees(target.space.dim, target.series.frequencies)
        energies: Array = np.bincount(degrees, target.series.coefficients**2).astype(float)
        visible = seen
        # Rounding at a cusp leaves a trace in every degree, far under any error within reach.
        allowed = 1e-4 * target.energy_from(target.max_bandwidth)
    else:
        # On a great circle, degree j shows as the frequencies j, j − 2, …, so a frequency
        # is explained by any degree of its parity at or above it.
        energies, allowed = _energies_on_circles(target), 0
        visible = np.array([seen[j::2].any() for j in range(len(seen))])
    j = np.arange(len(energies))
    folded = np.where(j < len(seen), j, len(seen) - 2 + (j - len(seen)) % 2)
    hidden = energies * (visible[folded] == 0)
    if hidden.sum() > max(allowed, _NEGLIGIBLE**2 * energies.sum()):
        share = np.sqrt(hidden.sum() / energies.sum())
        first = np.flatnonzero(hidden > 1e-6 * hidden.max())[:3]
        raise InadmissibleError(
            f"the kernel cannot see {share:.2g} of the target's norm (degrees "
            f"{', '.join(map(str, first))}, …), so errors would level off there: {_advice(seen)}"
        )


def _advice(seen: Array) -> str:
    even, odd = (bool(seen[parity::2][-1]) for parity in (0, 1))
    if even == odd:
        return "take another kernel"
    return f"make the target {'even, f(−x) = f(x)' if even else 'odd, f(−x) = −f(x)'}"


def _energies_on_circles(target: Target) -> Array:
    space, rng = target.space, np.random.default_rng(0)
    first = space.sample(32, rng)
    second = space.settle(tangent(space.sample(32, rng), first))
    angles = np.arange(256)[:, None, None] * (2 * np.pi / 256)
    points = np.cos(angles) * first + np.sin(angles) * second
    values = target(points.reshape(-1, space.dim + 1)).reshape(256, 32)
    return np.asarray((np.abs(fft.rfft(values, axis=0)) ** 2).sum(axis=1))
