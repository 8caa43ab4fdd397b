"""A zonal kernel from any function of t."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.base import Regularity
from eignet.kernels.zonal import Summer, ZonalKernel, tabulated
from eignet.spectral import gegenbauer
from eignet.spectral.cosines import chebyshev_angles, cosine_transform
from eignet.spectral.decay import kink_order, parity_decay_rates, without_noise
from eignet.summation import ZonalTable
from eignet.targets.base import Parity, Target, has_parity
from eignet.targets.own import checked

_SAMPLES, _COSINES, _DEGREES = 1 << 20, 1 << 16, 8192
_FITTED = 1024  # The type is read from degrees under this, which aliasing does not touch.


def elementwise(function: Callable[[Array], Any]) -> Function:
    """A user's activation, checked, for arrays of any shape."""
    flat = checked(function, "activation")
    return lambda t: flat(t.ravel()).reshape(t.shape)


def slope_of(function: Function, reach: float = np.inf) -> Function:
    """The derivative by central differences, never looking outside [−reach, reach]."""

    def slope(t: Array) -> Array:
        low, high = np.maximum(t - 1e-6, -reach), np.minimum(t + 1e-6, reach)
        return np.asarray((function(high) - function(low)) / (high - low))

    return slope


class Activation(ZonalKernel):
    """G(x·y) for a vectorised `function` on [−1, 1]. Its spectrum and type are computed."""

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self._function = elementwise(function)

    @cached_property
    def _cosines(self) -> Array:
        values = self._function(np.cos(chebyshev_angles(_SAMPLES)))
        cosines = cosine_transform(values)[:_COSINES]
        if not cosines.any():
            raise InadmissibleError("the activation is zero on [−1, 1]")
        return np.trim_zeros(
            np.where(np.abs(cosines) > 1e-15 * np.abs(cosines).max(), cosines, 0), "b"
        )

    @cached_property
    def _tops(self) -> list[int]:
        """The last even and odd degree that stand above rounding; −1 for none."""
        seen = np.flatnonzero(without_noise(self._cosines))
        return [int(seen[seen % 2 == parity].max(initial=-1)) for parity in (0, 1)]

    @cached_property
    def _polynomial(self) -> bool:
        """Whether the series stops short, rather than fading into rounding."""
        sizes = np.abs(self._cosines)
        return len(sizes) < _FITTED and bool(sizes[-1] > 1e-9 * sizes.max())

    @property
    def parity(self) -> Parity:
        """Where the two parities fall at different rates, the slower one."""
        rates = parity_decay_rates(np.abs(self._low_cosines))
        if min(rates) < np.inf:
            if abs(rates[0] - rates[1]) < 0.25:
                return "both"
            return "even" if rates[0] < rates[1] else "odd"
        even, odd = self._tops
        if 2 * min(even, odd) >= max(even, odd):
            return "both"
        return "even" if even > odd else "odd"

    def coefficients(self, q: int, degrees: ArrayLike) -> Array:
        """Ĝ(j); 0 where it is lost to rounding, and past degree 8191."""
        orthonormal = _orthonormal(self, q)
        spectrum = np.append(orthonormal / gegenbauer.root_multiplicities(q, len(orthonormal)), 0)
        return np.asarray(spectrum[np.minimum(degrees, len(orthonormal))])

    def type(self, q: int) -> float:
        """β, or infinity if the spectrum falls faster than every power."""
        sizes = np.abs(self.coefficients(q, np.arange(_FITTED)))
        even, odd = parity_decay_rates(sizes, (q - 1) / 2)
        return {"even": even, "odd": odd, "both": max(even, odd)}[self.parity]

    def doubt(self, target: Target) -> str:
        q = target.space.dim
        j = np.arange(16, _FITTED)
        sizes = np.abs(self.coefficients(q, j)) * has_parity(j.astype(float), target.parity)
        j, sizes = j[sizes > 0], sizes[sizes > 0]
        if j.max(initial=0) < 16 * q:
            return "the kernel's spectrum reaches rounding error too soon to be sure of β"
        levels = np.log(sizes) + self.type(q) * np.log(j + (q - 1) / 2)
        if levels.min() < np.median(levels) - np.log(10):
            return "the kernel's spectrum dips far under j^−β, which (2.44) does not allow"
        return ""

    @cached_property
    def _low_cosines(self) -> Array:
        return without_noise(self._cosines)[:_FITTED]

    def regularity(self, q: int) -> Regularity:
        return Regularity(kink_order(self._low_cosines), 1)

    def max_bandwidth(self, q: int) -> float:
        return float(gegenbauer.degree_frequencies(q, len(_orthonormal(self, q)) + 1))

    def seen(self, q: int) -> Array:
        seen = _orthonormal(self, q) != 0
        # Past the rounding floor a degree is out of reach, but not unseen.
        later = [
            not self._polynomial and 2 * top >= min(max(self._tops), _FITTED) for top in self._tops
        ]
        return np.append(seen, np.roll(later, len(seen)))

    @cached_property
    def _analytic(self) -> bool:
        return self.regularity(1).order == np.inf

    @cached_property
    def _table(self) -> ZonalTable:
        return ZonalTable(lambda u: self.profile(1, 1 - u), 256)

    def check_order(self, order: float, *, bessel: bool) -> None:
        if (bessel or order > 1) and not self._analytic:
            raise InadmissibleError("an activation with a kink has only the orders a = 0 and a = 1")

    def summer(self, q: int, order: int) -> Summer:
        if self._analytic:
            return super().summer(q, order) if order else tabulated(self._table)
        self.check_order(order, bessel=False)
        function = slope_of(self._function, 1) if order else self._function

        def prepare(centers: Array, weights: Array) -> Function:
            # No table would hold a kink at an unknown place, so call the function, in blocks.
            def block(x: Array) -> Array:
                return function(np.clip(x @ centers.T, -1, 1)) @ weights

            rows = max(1, (1 << 15) // len(centers))
            return lambda x: np.concatenate(
                [block(x[i : i + rows]) for i in range(0, len(x), rows)]
            )

        return prepare

    def bessel_summer(self, q: int, order: float) -> Summer:
        self.check_order(order, bessel=True)
        return super().bessel_summer(q, order)

    def profile(self, q: int, t: Array) -> Array:
        return self._function(np.clip(t, -1, 1))


@lru_cache(maxsize=64)
def _orthonormal(kernel: Activation, q: int) -> Array:
    """Ĝ(j) √d_j, up to the last that stands above rounding."""
    return np.trim_zeros(without_noise(gegenbauer.from_cosines(q, kernel._cosines))[:_DEGREES], "b")
