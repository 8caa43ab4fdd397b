"""The splits for kernels whose networks have coefficients in the space's explicit basis."""

from abc import abstractmethod
from collections.abc import Iterable

import numpy as np

from eignet.arrays import Array
from eignet.kernels.expansions import moments
from eignet.kernels.svd import SVD
from eignet.kernels.zonal import ZonalKernel
from eignet.measuring.split.base import (
    Leftover,
    Multiplier,
    Split,
    StandIn,
    energy_from,
    energy_past_series,
    squared_gains,
)
from eignet.measuring.split.neurons import leftover_past_degree_two, spectrum_of
from eignet.network import Network
from eignet.probing.probes import Tabulated
from eignet.series.base import BasisSeries
from eignet.spaces.sphere import lengths
from eignet.spectral.gegenbauer import degree_frequencies, frequency_degrees
from eignet.targets.base import Target


class _BasisSplit(Split):
    """The stand-in is the network's projection on the first `count` functions of the basis."""

    def __init__(self, target: Target, operator: Multiplier, count: int) -> None:
        series, basis = target.series, target.space.basis
        last = basis.frequencies(count)[-1]
        terms = max(int(series.frequencies.searchsorted(last * (1 + 1e-12), side="right")), 1)
        # The first `count` functions may end within the last frequency.
        explicit = series.having(series.coefficients[:terms]).explicit().coefficients
        explicit = np.pad(explicit, (0, max(count - len(explicit), 0)))
        gains = squared_gains(operator, basis.frequencies(len(explicit)) ** 2)
        self._operator, self._gains = operator, gains[:count]
        self._series = BasisSeries(target.space, basis, explicit[:count])
        self.unprojected_energy = float(gains[count:] @ explicit[count:] ** 2)
        self.unprojected_energy += energy_from(target, operator, terms)
        self._past_series = energy_past_series(target, operator)

    @abstractmethod
    def _coefficients(self, part: Network) -> Array:
        """The first `count` of a network."""

    def _suits(self, part: Network) -> bool:
        return True

    def stand_in(self, parts: Iterable[Network]) -> StandIn | None:
        coefficients = np.zeros(len(self._gains))
        for part in parts:
            if not self._suits(part):
                return None
            coefficients += self._coefficients(part)
        within = float(self._gains @ (self._series.coefficients - coefficients) ** 2)
        known, series = within + self.unprojected_energy + self._past_series, self._series
        return StandIn(known, lambda x: self._operator(series.having(coefficients))(x))


class ExactSplit(_BasisSplit):
    """For an `SVD` kernel, whose networks are finite series, so that nothing is left over."""

    is_exact = True
    leftover = Leftover(0.0, 0.0, 1.0)

    def __init__(self, kernel: SVD, target: Target, operator: Multiplier) -> None:
        super().__init__(target, operator, kernel.terms)
        self._kernel = kernel

    def _coefficients(self, part: Network) -> Array:
        return self._kernel.expansion(part.centers, part.weights).coefficients


class HarmonicSplit(_BasisSplit):
    """For a zonal kernel on S¹ or S², and any target. It follows the given number of `degrees`."""

    def __init__(
        self, kernel: ZonalKernel, target: Target, operator: Multiplier, degrees: int
    ) -> None:
        q = target.space.dim
        count = target.space.basis.count(float(degree_frequencies(q, degrees - 0.5)))
        super().__init__(target, operator, count)
        self._spectrum = spectrum_of(kernel, q)[frequency_degrees(q, self._series.frequencies)]
        self.leftover = leftover_past_degree_two(kernel, q, operator)
        self.projected = Tabulated(target.space, operator(self._series))

    def _coefficients(self, part: Network) -> Array:
        sums = moments(self._series.basis, part.centers, part.weights, len(self._spectrum))
        return self._spectrum * sums

    def _suits(self, part: Network) -> bool:
        return bool(np.abs(lengths(part.centers) - 1).max() < 1e-14)
