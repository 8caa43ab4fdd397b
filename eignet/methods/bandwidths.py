"""The bandwidth at which independent neurons have the least expected L² error."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array
from eignet.kernels.base import Kernel
from eignet.methods.prediction import (
    continued_sum,
    squared_bias,
)
from eignet.methods.spectral import SpectralMethod
from eignet.series.base import Series
from eignet.spectral.measures import SignedMeasure
from eignet.targets.base import Target
from eignet.theory import NAN

_STEPS_AN_OCTAVE = 16


class _Moments(NamedTuple):
    """The squared bias at one bandwidth, and the second moment and the energy of one neuron."""

    bias: float
    second: float
    energy: float

    @property
    def variance(self) -> float:
        return max(self.second - self.energy, 0)


class _Choice(NamedTuple):
    bandwidth: float
    error: float
    noise: float
    """The part of the error that is not bias."""


class LeastExpectedError(SpectralMethod):
    """Tries the bandwidths 2^(i/16), or the paper's 2^n if `dyadic`, for bias² + variance/M."""

    def __init__(self, kernel: Kernel, target: Target, *, dyadic: bool = False) -> None:
        super().__init__(kernel, target)
        self._choices: dict[int, _Choice] = {}
        self._stride = _STEPS_AN_OCTAVE if dyadic else 1
        self._moments: list[_Moments] = []
        self._tried: dict[tuple[float, bool], list[tuple[float, float, float]]] = {}

    @abstractmethod
    def _measure(self, polynomial: Series, *, fine: bool) -> SignedMeasure:
        """The ν to draw from, with P = ∫ G(·, y) dν(y)."""

    def _candidate(self, index: int) -> float:
        # The paper starts at N = 1. On a data-defined space, frequencies have the data's unit.
        first = self.source.series.frequencies[1] / 2 if self.target.space.finite else 1.0
        return float(first * 2 ** (index * self._stride / _STEPS_AN_OCTAVE))

    def _exact_moments(self, index: int) -> _Moments:
        while len(self._moments) <= index:
            bandwidth = self._candidate(len(self._moments))
            polynomial = self.source.series.filtered(bandwidth)
            measure = self._measure(polynomial, fine=False)
            second = measure.variation**2 * self.kernel.mean_square(self.q, measure)
            bias = squared_bias(self.source, bandwidth)
            self._moments.append(_Moments(bias, second, polynomial.energy))
        return self._moments[index]

    def _continued_moments(self, index: int, last: int) -> _Moments:
        """The moments past the `last` exact candidate, for a spectrum that is a power law."""
        end = self._exact_moments(last)
        half = self._exact_moments(last - _STEPS_AN_OCTAVE // self._stride)
        stretch, gamma = self._candidate(index) / self._candidate(last), self.source.smoothness()
        root = 0.5 if self._adds_modes else 1  # Of the second moment: V adds up, or else V² does.
        power = 2 * root * (self._threshold(self.kernel.type(self.q)) - gamma)
        second = continued_sum(half.second**root, end.second**root, stretch, power) ** (1 / root)
        bias = end.bias * stretch ** (-2 * gamma)
        return _Moments(bias, second, end.energy + end.bias - bias)

    def _candidates(self, limit: float, continued: bool) -> Iterator[tuple[float, float, float]]:
        """Each bandwidth that `_choose` may try, with its squared bias and a neuron's variance."""
        known = self._tried.setdefault((limit, continued), [])
        yield from known
        last = sum(bandwidth <= 2 * limit for bandwidth, _, _ in known) - 1
        for index in itertools.count(len(known)):
            if (bandwidth := self._candidate(index)) <= 2 * limit:
                moments, last = self._exact_moments(index), index
            elif continued:
                moments = self._continued_moments(index, max(last, 0))
            else:
                return
            known.append((bandwidth, moments.bias, moments.variance))
            yield known[-1]

    def _choose(self, size: float, limit: float, *, continued: bool = False) -> _Choice:
        """The best bandwidth up to 2·`limit`, or if `continued`, the best of all.

        The objective has many local minima, so every candidate is tried, until the variance
        alone is 16 times the best total, or the bias has fallen to a ten-thousandth of it.
        """
        best, least, noise, size = self._candidate(0), np.inf, np.inf, float(size)
        for bandwidth, bias, of_one_neuron in self._candidates(limit, continued):
            variance = of_one_neuron / size
            if bias + variance < least:
                best, least, noise = bandwidth, bias + variance, variance
            if variance > 16 * least or bias <= 1e-4 * least:
                break
        return _Choice(best, float(np.sqrt(least)), float(np.sqrt(noise)))

    def _followed(self, sizes: Array, limit: float) -> tuple[Array, Array, Array]:
        """The rule's bandwidths, errors and noise; NaN where the bandwidth cannot be followed."""
        source = self.source
        continued = source.homogeneous and bool(np.isfinite(self.kernel.type(self.q)))
        choices = np.array([self._choose(size, limit, continued=continued) for size in sizes])
        if not continued:
            choices[(choices[:, 0] > limit) | (choices[:, 1] <= source.noise)] = NAN
        return choices[:, 0], choices[:, 1], choices[:, 2]

    def _chosen(self, size: int) -> _Choice:
        if size not in self._choices:
            self._choices[size] = self._choose(size, self.max_bandwidth)
        return self._choices[size]

    def bandwidth(self, size: int) -> float:
        return self._chosen(size).bandwidth

    def _threshold(self, beta: float) -> float:
        """V grows like N^(threshold − γ), for a target that is equally rough everywhere."""
        return beta + (self.q / 2 if self._adds_modes else 0)

    @property
    @abstractmethod
    def _adds_modes(self) -> bool:
        """Whether V is a sum over the modes, with no cancelling between them."""
