"""The split for a zonal kernel and a target that is zonal, or a sum of ridges, in any dimension.

The stand-in is the network's projection on all of the degrees 1 and 2, which hold most of a
neuron, and on the target's own harmonic in each other degree under some K.
"""

from collections.abc import Iterable

import numpy as np

from eignet.arrays import Array
from eignet.kernels.zonal import ZonalKernel
from eignet.measuring.split.base import (
    Multiplier,
    Split,
    StandIn,
    energy_from,
    energy_past_series,
    squared_gains,
)
from eignet.measuring.split.neurons import LowDegrees, leftover_past_degree_two, spectrum_of
from eignet.network import Network
from eignet.probing.probes import Tabulated
from eignet.series.ridges import RidgeSeries
from eignet.spectral.gegenbauer import root_multiplicities
from eignet.summation.sphere_moments import sphere_moments
from eignet.targets.base import Target


class ZonalSplit(Split):
    """Follows the given number of `degrees`."""

    def __init__(
        self, kernel: ZonalKernel, target: Target, operator: Multiplier, degrees: int
    ) -> None:
        self._q = q = target.space.dim
        self._operator, whole = operator, target.series.coefficients
        # A short series goes on with zeros.
        self._series = target.series.having(np.pad(whole[:degrees], (0, degrees))[:degrees])
        self._shares: Array = np.ones((1, degrees))
        if isinstance(self._series, RidgeSeries):
            self._shares = self._series.shares[:, :degrees]
        self._roots, self._spectrum = root_multiplicities(q, degrees), spectrum_of(kernel, q)
        self._gains = squared_gains(operator, self._series.frequencies**2)

        # Ridge i is Σ_k amplitudes[i, k] P_k(x[i]).
        amplitudes = np.zeros((q + 1, degrees))
        amplitudes[: len(self._shares)] = self._shares * self._series.coefficients * self._roots
        self._low = LowDegrees(amplitudes[:, 1], self._traceless(np.diag(amplitudes[:, 2])))

        self.leftover = leftover_past_degree_two(kernel, q, operator)
        self.projected = Tabulated(target.space, operator(self._series))
        self.unprojected_energy = energy_from(target, operator, degrees)
        self._past_series = energy_past_series(target, operator)

    def _traceless(self, second: Array) -> Array:
        """The matrix of Σ w P_2(x·y) as a form in x, from Σ w y yᵀ."""
        q = self._q
        return np.asarray(((q + 1) * second - np.trace(second) * np.eye(q + 1)) / q)

    def stand_in(self, parts: Iterable[Network]) -> StandIn | None:
        found = [sphere_moments(part.centers, part.weights, *self._shares.shape) for part in parts]
        if any(moments is None for moments in found):
            return None
        zonal, first, second = (np.sum(each, axis=0) for each in zip(*found, strict=True))

        factors = self._spectrum[: len(self._roots)] * self._roots
        coefficients = factors * (self._shares * zonal).sum(axis=0)
        amplitudes = factors * self._roots
        low = LowDegrees(amplitudes[1] * first, amplitudes[2] * self._traceless(second))
        energies = (self._series.coefficients - coefficients) ** 2
        energies[1:3], coefficients[1:3] = (self._low - low).energies, 0

        known = float(self._gains @ energies) + self.unprojected_energy + self._past_series
        others, lowest = self._operator(self._series.having(coefficients)), self._operator(low)
        return StandIn(known, lambda x: others(x) + lowest(x))
