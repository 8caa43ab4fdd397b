"""Networks of independent, identically distributed neurons (Theorems 3.1 to 3.5)."""

from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array
from eignet.kernels.base import Kernel
from eignet.methods.base import SpectralMethod
from eignet.spectral.measures import Measure
from eignet.spectral.series import Series
from eignet.spectral.zonal import ZonalSeries
from eignet.targets.base import Target
from eignet.theory import NAN, Rate

_STEPS_AN_OCTAVE = 16


class _Choice(NamedTuple):
    bandwidth: float
    error: float


class Sampling(SpectralMethod):
    """Draws M neurons from |ν|/V and gives them the weights ±V/M. Then exactly

        E ‖f − network‖₂² = ‖f − P‖₂² + (V ∫ ‖G(·, y)‖₂² d|ν| − ‖P‖₂²) / M,

    and N minimises that over 2^(i/16), or over the paper's 2^n if `dyadic`.
    """

    def __init__(self, kernel: Kernel, target: Target, *, dyadic: bool = False) -> None:
        super().__init__(kernel, target)
        self._stride = _STEPS_AN_OCTAVE if dyadic else 1
        self._moments: list[tuple[float, float]] = []
        self._latest: tuple[float, Measure] | None = None

    @abstractmethod
    def _measure(self, polynomial: Series, *, fine: bool) -> Measure: ...

    @property
    def _reach(self) -> float:
        """The bandwidth up to which the expected curve is cheap to follow."""
        if self.kernel.depends_on_mode or self.target.space.finite:
            return np.inf
        return 1024 if self.q == 1 else self._reach_past_one_dimension

    @property
    @abstractmethod
    def _reach_past_one_dimension(self) -> float: ...

    def _candidate(self, index: int) -> float:
        # The paper starts at N = 1. On a data-defined space, frequencies have the data's unit.
        first = self.source.series.frequencies[1] / 2 if self.target.space.finite else 1.0
        return float(first * 2 ** (index * self._stride / _STEPS_AN_OCTAVE))

    def _bias_and_variance(self, index: int) -> tuple[float, float]:
        while len(self._moments) <= index:
            bandwidth, series = self._candidate(len(self._moments)), self.source.series
            polynomial = series.filtered(bandwidth)
            lost = series.coefficients[: len(polynomial.coefficients)] - polynomial.coefficients
            measure = self._measure(polynomial, fine=False)
            second = measure.variation**2 * self.kernel.mean_square(self.q, measure)
            bias = float(lost @ lost) + self.source.energy_from(bandwidth)
            self._moments.append((bias, max(second - polynomial.energy, 0)))
        return self._moments[index]

    def _choose(self, size: float, limit: float) -> _Choice:
        """The best bandwidth up to 2·`limit`.

        The objective has many local minima, so every candidate is tried, until the variance
        alone is 16 times the best total, or the bias has fallen to a ten-thousandth of it.
        """
        best, least, index = self._candidate(0), np.inf, 0
        while (bandwidth := self._candidate(index)) <= 2 * limit:
            bias, variance = self._bias_and_variance(index)
            if bias + variance / size < least:
                best, least = bandwidth, bias + variance / size
            if variance / size > 16 * least or bias <= 1e-4 * least:
                break
            index += 1
        return _Choice(best, float(np.sqrt(least)))

    def _chosen(self, size: int) -> _Choice:
        return self._choose(size, self.max_bandwidth)

    def bandwidth(self, size: int) -> float:
        return self._chosen(size).bandwidth

    def _expected_error(self, size: int) -> float:
        return self._chosen(size).error if self.source is self.target else NAN

    def expected_curve(self, sizes: Array) -> Array | None:
        """NaN from the size at which the bandwidth leaves the range that can be followed."""
        if self.source is not self.target:
            return None
        limit, errors = min(self.max_bandwidth, self._reach), np.full(len(sizes), NAN)
        for i, size in enumerate(sizes):
            choice = self._choose(size, limit)
            if choice.bandwidth <= limit and choice.error > self.source.noise:
                errors[i] = choice.error
        return errors

    def _discretise(
        self, polynomial: Series, size: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        bandwidth = self.bandwidth(size)
        if self._latest is None or self._latest[0] != bandwidth:
            self._latest = bandwidth, self._measure(polynomial, fine=True)
        measure = self._latest[1]
        points, weights = measure.draw(size, rng)
        weights *= measure.variation / size
        return points, weights

    def _rate(self, beta: float, gamma: float, p: float, a: float) -> Rate:
        rate = self._sampling_rate(beta, gamma, a)
        threshold = self._threshold(beta)
        if gamma > threshold and not self.target.space.finite:
            return replace(rate, limit=0.5 if a == 0 else NAN)
        if self.source.homogeneous:
            return replace(rate, limit=(gamma - a) / (2 * threshold))
        return rate

    @abstractmethod
    def _threshold(self, beta: float) -> float:
        """V grows like N^(threshold − γ), for a target that is equally rough everywhere."""


class Modewise(Sampling):
    """The proof of Theorem 3.1 to the letter: pairs (ℓ, y) from |ν| of (2.37).

    It needs an explicit basis, and attains exactly the rate of Theorem 3.2.
    """

    def __init__(self, kernel: Kernel, target: Target, *, dyadic: bool = False) -> None:
        super().__init__(kernel, target, dyadic=dyadic)
        self.source.space.basis.count(1)

    def _measure(self, polynomial: Series, *, fine: bool) -> Measure:
        return self.kernel.mode_measure(polynomial)

    @property
    def _reach_past_one_dimension(self) -> float:
        return 128 if self.q == 2 else 16

    def _threshold(self, beta: float) -> float:
        return self.q / 2 + beta


class MonteCarlo(Sampling):
    """The same with the modes summed first: y from |D_G P|, in any dimension.

    The modes then cancel, so V is smaller and the rate is γ/(2β) for γ ≤ β. A translation
    kernel depends on the mode, so for it the two methods are one.
    """

    def _measure(self, polynomial: Series, *, fine: bool) -> Measure:
        return self.kernel.summed_measure(polynomial, fine=fine)

    @property
    def _reach_past_one_dimension(self) -> float:
        if self.zonal and isinstance(self.source.series, ZonalSeries):
            return 1024
        return 32 if self.q == 2 else 6

    def _threshold(self, beta: float) -> float:
        return beta + (self.q / 2 if self.kernel.depends_on_mode else 0)
