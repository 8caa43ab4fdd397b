"""Activations with the period 2π."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import fft

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.kernels.activation import FEW_ORDERS, check_differences, elementwise, slope_of
from eignet.spectral.decay import NOISE
from eignet.spectral.kinks import kink_order, rounding_error
from eignet.summation import PeriodicTable

_SAMPLES, _HARMONICS = 1 << 18, 1 << 14
_SUMMED = 1024  # Derivatives come from the series only if it ends before this harmonic.


class PeriodicActivation:
    """A continuous function of period 2π whose first harmonic is not zero, as (3.14) demands."""

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self._function = elementwise(function)
        angles = np.arange(_SAMPLES) * (2 * np.pi / _SAMPLES)
        values = self._function(angles)
        size = np.abs(values).max()
        between = angles[::64] + 0.1
        shifted = self._function(between - 2 * np.pi) - self._function(between)
        if np.abs(shifted).max() > 1e-4 * size:  # Room for a steep function in float32.
            raise InadmissibleError("the activation must have the period 2π: apply it to cos(t)")
        harmonics = fft.rfft(values, norm="forward")[:_HARMONICS]
        rounding = rounding_error(values[::2])
        self._rounded = rounding > NOISE * size
        floor = rounding if self._rounded else NOISE * size / 100
        self._harmonics = np.where(np.abs(harmonics) > floor, harmonics, 0)
        self.first = complex(self._harmonics[1])
        if abs(self.first) <= 1e-8 * size:
            raise InadmissibleError("its first harmonic Ĝ(1) is 0, which Theorem 3.5 excludes")
        self.mean_square = float((values**2).mean())
        self.smoothness = kink_order(harmonics, floor)
        if self.smoothness < 0.05:
            raise InadmissibleError("the activation must be continuous, but it has a jump")
        self._has_series = self.smoothness == np.inf and not self._harmonics[_SUMMED:].any()
        self._tables = {0: PeriodicTable(self._function)}

    def require_series(self) -> None:
        """Raise `InadmissibleError` unless it is smooth, with a short Fourier series."""
        if not self._has_series:
            raise InadmissibleError(FEW_ORDERS)

    def two_sided(self) -> dict[int, complex]:
        """The non-zero Fourier coefficients, of which a smooth activation has few."""
        self.require_series()
        positive = {int(n): complex(self._harmonics[n]) for n in np.flatnonzero(self._harmonics)}
        return positive | {-n: c.conjugate() for n, c in positive.items()}

    def table(self, order: int) -> PeriodicTable:
        """The derivative of this order."""
        if order not in self._tables:
            if order == 1 and not (self._rounded and self._has_series):
                check_differences(order, bessel=False, rounded=self._rounded)
                self._tables[order] = PeriodicTable(slope_of(self._function))
            else:
                terms = self.two_sided().items()
                self._tables[order] = PeriodicTable(
                    lambda t: np.real(
                        sum(c * (1j * n) ** order * np.exp(1j * n * t) for n, c in terms)
                    )
                )
        return self._tables[order]
