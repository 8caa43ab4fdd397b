"""Activations with the period 2π."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import fft

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.kernels.activation import elementwise, slope_of
from eignet.spectral.decay import NOISE, kink_order
from eignet.summation import PeriodicTable

_SAMPLES = 1 << 18


class PeriodicActivation:
    """A continuous function of period 2π whose first harmonic is not zero, as (3.14) demands."""

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self._function = elementwise(function)
        angles = np.arange(_SAMPLES) * (2 * np.pi / _SAMPLES)
        values = self._function(angles)
        size = np.abs(values).max()
        between = angles[::64] + 0.1
        if (
            np.abs(self._function(between - 2 * np.pi) - self._function(between)).max()
            > 1e-9 * size
        ):
            raise InadmissibleError("the activation must have the period 2π: apply it to cos(t)")
        harmonics = fft.rfft(values, norm="forward")[:1024]
        self._harmonics = np.where(np.abs(harmonics) > NOISE * size / 100, harmonics, 0)
        self.first = complex(self._harmonics[1])
        if abs(self.first) <= 1e-8 * size:
            raise InadmissibleError("its first harmonic Ĝ(1) is 0, which Theorem 3.5 excludes")
        self.mean_square = float((values**2).mean())
        self.smoothness = kink_order(self._harmonics)
        if self.smoothness < 0.05:
            raise InadmissibleError("the activation must be continuous, but it has a jump")
        self._tables = {0: PeriodicTable(self._function)}

    def two_sided(self) -> dict[int, complex]:
        """The non-zero Fourier coefficients, of which a smooth activation has few."""
        if self.smoothness < np.inf:
            raise InadmissibleError("an activation with a kink has only the orders a = 0 and a = 1")
        positive = {int(n): complex(self._harmonics[n]) for n in np.flatnonzero(self._harmonics)}
        return positive | {-n: c.conjugate() for n, c in positive.items()}

    def table(self, order: int) -> PeriodicTable:
        """The derivative of this order."""
        if order not in self._tables:
            if order == 1:
                self._tables[order] = PeriodicTable(slope_of(self._function))
            else:
                terms = self.two_sided().items()
                self._tables[order] = PeriodicTable(
                    lambda t: np.real(
                        sum(c * (1j * n) ** order * np.exp(1j * n * t) for n, c in terms)
                    )
                )
        return self._tables[order]
