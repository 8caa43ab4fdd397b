"""A zonal kernel from any function of t."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.differentiable import Regularity
from eignet.kernels.zonal import Summer, ZonalKernel, tabulated
from eignet.spectral import gegenbauer
from eignet.spectral.cosines import chebyshev_angles, cosine_transform
from eignet.spectral.decay import NOISE, parity_decay_rates, without_noise
from eignet.spectral.kinks import kink_order, rounding_error
from eignet.summation import ZonalTable
from eignet.targets.base import Parity, Target, has_parity
from eignet.targets.own import checked

_SAMPLES, _COSINES, _DEGREES = 1 << 20, 1 << 16, 8192
_FITTED = 1024  # The type is read from degrees under this, which aliasing does not touch.
_TABULATED = 1024  # A table holds a series that ends before this degree to some 1e-8.

FEW_ORDERS = "an activation with a kink, or a very sharp bend, has only the orders a = 0 and a = 1"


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


def check_differences(order: float, *, bessel: bool, rounded: bool) -> None:
    """Raise `InadmissibleError` unless `slope_of` gives this order, for want of a short series."""
    if bessel or order > 1:
        raise InadmissibleError(FEW_ORDERS)
    if order and rounded:
        raise InadmissibleError(
            "the activation's values are too coarsely rounded for a derivative: use float64"
        )


class Activation(ZonalKernel):
    """G(x·y) for a vectorised `function` on [−1, 1]. Its spectrum and type are computed."""

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self._function = elementwise(function)

    @cached_property
    def _spectrum(self) -> tuple[Array, float]:
        """The cosine coefficients of G(cos θ), and the share of the largest that is rounding."""
        values = self._function(np.cos(chebyshev_angles(_SAMPLES)))
        cosines = cosine_transform(values)[:_COSINES]
        if not cosines.any():
            raise InadmissibleError("the activation is zero on [−1, 1]")
        return cosines, rounding_error(values[::16]) / np.abs(cosines).max()

    @cached_property
    def _cosines(self) -> Array:
        share = self._noise if self._rounded else 1e-15
        return np.trim_zeros(without_noise(self._spectrum[0], share), "b")

    @property
    def _rounded(self) -> bool:
        """Whether the function's values are coarser than float64 allows."""
        return self._spectrum[1] > NOISE

    @property
    def _noise(self) -> float:
        """Coefficients under this share of the largest tell nothing."""
        return max(self._spectrum[1], NOISE)

    @property
    def _floor(self) -> float:
        return self._noise * float(np.abs(self._cosines).max())

    @cached_property
    def _tops(self) -> list[int]:
        """The last even and odd degree that stand above rounding; −1 for none."""
        seen = np.flatnonzero(np.abs(self._cosines) > self._floor)
        return [int(seen[seen % 2 == parity].max(initial=-1)) for parity in (0, 1)]

    @cached_property
    def _polynomial(self) -> bool:
        """Whether the series stops short, rather than fading into rounding."""
        sizes = np.abs(self._cosines)
        return len(sizes) < _FITTED and bool(sizes[-1] > 1000 * self._noise * sizes.max())

    @cached_property
    def parity(self) -> Parity:
        """Where the two parities fall at different rates, the slower one."""
        rates = parity_decay_rates(np.abs(self._spectrum[0]), self._floor)
        if np.min(rates) < np.inf:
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
        """β: infinite if the spectrum falls faster than every power, NaN if it has not settled."""
        if not np.isfinite(self._kink_order):
            return self._kink_order
        sizes = np.abs(self.coefficients(q, np.arange(_FITTED)))
        even, odd = parity_decay_rates(sizes, shift=(q - 1) / 2)
        beta = {"even": even, "odd": odd, "both": float(np.max([even, odd]))}[self.parity]
        return beta if beta < np.inf else np.nan  # A kink has a finite type, seen here or not.

    def no_guarantee(self, target: Target) -> str:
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
    def _kink_order(self) -> float:
        return kink_order(self._spectrum[0], self._floor)

    def regularity(self, q: int) -> Regularity:
        return Regularity(self._kink_order, 1)

    def max_bandwidth(self, q: int) -> float:
        return float(gegenbauer.degree_frequencies(q, len(_orthonormal(self, q)) + 1))

    def seen(self, q: int) -> Array:
        seen = _orthonormal(self, q) != 0
        # Past the rounding floor a degree is out of reach, but not unseen.
        later = [
            not self._polynomial and 2 * top >= min(max(self._tops), _FITTED) for top in self._tops
        ]
        return np.append(seen, np.roll(later, len(seen)))

    def _ends_before(self, degree: int) -> bool:
        """Whether it is smooth, with a series that reaches rounding error before this degree."""
        return self._kink_order == np.inf and max(self._tops) < degree

    @cached_property
    def _table(self) -> ZonalTable:
        return ZonalTable(lambda u: self.profile(1, 1 - u), 256)

    def check_order(self, order: float, *, bessel: bool) -> None:
        if not self._ends_before(_DEGREES):
            check_differences(order, bessel=bessel, rounded=self._rounded)

    def summer(self, q: int, order: int) -> Summer:
        if order == 0 and self._ends_before(_TABULATED):
            return tabulated(self._table)
        if order > 0 and self._ends_before(_DEGREES):
            return super().summer(q, order)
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
    orthonormal = without_noise(gegenbauer.from_cosines(q, kernel._cosines), kernel._noise)
    return np.trim_zeros(orthonormal[:_DEGREES], "b")
