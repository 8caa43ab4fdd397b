"""What every split does: it finds a stand-in for a network, whose error is known exactly."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array, Function
from eignet.network import Network
from eignet.operators import Bessel, Derivative
from eignet.probing.probes import Tabulated, magnitudes_of, probes
from eignet.spaces.base import Space
from eignet.targets.base import Target

Multiplier = Derivative | Bessel
"""An operator that in L² multiplies each frequency by a number."""


def squared_gains(operator: Multiplier, squared_frequencies: Array) -> Array:
    """By what the operator multiplies the energy at each frequency λ, given λ²."""
    shift = 1 if isinstance(operator, Bessel) else 0
    return np.asarray((shift + squared_frequencies) ** operator.order)


class StandIn(NamedTuple):
    """A function A that holds most of a network, under the operator U."""

    squared_error: float
    """‖U(f − A)‖², exactly."""
    function: Function
    """U A."""


class Leftover(NamedTuple):
    """What a stand-in leaves of one neuron of weight 1, under the operator."""

    energy: float
    share: float
    """Of the neuron's energy."""
    kurtosis: float
    """Its mean fourth power over `energy`²: about 1 over the share of the space that it fills."""

    @classmethod
    def of(cls, space: Space, neuron: Function, stand_in: Function) -> "Leftover":
        """From the two functions, under the operator, at the first probes."""
        points, weights = probes(space, 0)
        values = neuron(points)
        whole, rest = magnitudes_of(values), magnitudes_of(values - stand_in(points))
        energy = float(weights @ rest**2)
        if energy <= 1e-24 * (total := float(weights @ whole**2)):
            return cls(0.0, 0.0, 1.0)
        return cls(energy, energy / total, float(weights @ (rest**2 / energy) ** 2))


class Split(ABC):
    """Finds stand-ins for the networks of one kernel, against one target and under one operator."""

    leftover: Leftover

    is_exact = False
    """Whether the stand-in is the whole network, so that no points are needed."""

    projected: Tabulated | None = None
    """If the stand-in is an orthogonal projection of the network: U of the target's."""

    unprojected_energy = 0.0
    """The energy of U(f − that projection), up to the end of the target's series."""

    @abstractmethod
    def stand_in(self, parts: Iterable[Network]) -> StandIn | None:
        """That of the sum of these networks, read once. None if their centres do not suit."""


@lru_cache(maxsize=1)  # A target can hold a gigabyte, and a sweep takes them one at a time.
def _known_energies(target: Target) -> dict[tuple[Multiplier, int], float]:
    return {}


def energy_from(target: Target, operator: Multiplier, term: int) -> float:
    """The energy of U f in the terms of its series from this one to the last."""
    known, series = _known_energies(target), target.series
    if (operator, term) not in known:
        gains = squared_gains(operator, series.frequencies[term:] ** 2)
        known[operator, term] = float(gains @ series.coefficients[term:] ** 2)
    return known[operator, term]


def energy_past_series(target: Target, operator: Multiplier) -> float:
    """The energy of U f that its values have and its series lacks, as for a closed form.

    Each further octave has the same share of the energy of the one before it.
    """
    if target.omitted_tail is not None:
        return 0.0
    frequencies = target.series.frequencies
    last_octave = energy_from(target, operator, int(frequencies.searchsorted(frequencies[-1] / 2)))
    share = 4.0 ** (operator.order - target.smoothness(2))
    return float(last_octave * share / (1 - share))
