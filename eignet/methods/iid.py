"""Networks of independent, identically distributed neurons (Theorems 3.1 to 3.5)."""

import copy
import itertools
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array
from eignet.kernels.base import Kernel
from eignet.methods.prediction import (
    blends,
    continued_sum,
    gaussian_ratio,
    is_plain_l2,
    squared_bias,
    sums_under,
)
from eignet.methods.spectral import SpectralMethod
from eignet.network import DrawnNetwork, Network, part_size
from eignet.operators import IDENTITY, Operator
from eignet.series.base import Series
from eignet.series.ridges import RidgeSeries
from eignet.series.zonal import ZonalSeries
from eignet.spaces.base import require_basis
from eignet.spectral.measures import SignedMeasure
from eignet.targets.base import Target
from eignet.theory import NAN, Rate

_STEPS_AN_OCTAVE = 16

_NOISE_MARGIN, _NOISE_MARGIN_UNDER_AN_OPERATOR = 2, 8
"""In norms other than plain L², the noise lies within this factor of the size foreseen."""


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


class Sampling(SpectralMethod):
    """Draws M neurons from |ν|/V and gives them the weights ±V/M. Then exactly

        E ‖f − network‖₂² = ‖f − P‖₂² + (V ∫ ‖G(·, y)‖₂² d|ν| − ‖P‖₂²) / M,

    and N minimises that over 2^(i/16), or over the paper's 2^n if `dyadic`.
    """

    max_size = 1 << 30

    def __init__(self, kernel: Kernel, target: Target, *, dyadic: bool = False) -> None:
        super().__init__(kernel, target)
        self._choices: dict[int, _Choice] = {}
        self._stride = _STEPS_AN_OCTAVE if dyadic else 1
        self._moments: list[_Moments] = []
        self._tried: dict[tuple[float, bool], list[tuple[float, float, float]]] = {}
        self._latest: tuple[float, SignedMeasure] | None = None

    @abstractmethod
    def _measure(self, polynomial: Series, *, fine: bool) -> SignedMeasure:
        """The ν to draw from, with P = ∫ G(·, y) dν(y)."""

    @property
    def _reach(self) -> float:
        """The bandwidth up to which the expected curve is cheap to follow."""
        if self.kernel.depends_on_mode or self.target.space.finite:
            return np.inf
        return 1024 if self.q == 1 else self._reach_past_one_dimension

    @property
    @abstractmethod
    def _reach_past_one_dimension(self) -> float:
        """The `_reach` on a continuum of dimension 2 or more."""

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

    def largest_size(self) -> int:
        sizes = 2.0 ** np.arange(self.max_size.bit_length())
        bandwidths = self._followed(sizes, min(self.max_bandwidth, self._reach))[0]
        return int(sizes[bandwidths <= self.max_bandwidth].max(initial=1))

    def expected_error(self, size: int) -> float:
        return self._chosen(size).error if self.source is self.target else NAN

    def expected_curve(self, sizes: Array) -> Array | None:
        """The root-mean-square L² errors. NaN past the series, unless that is a power law."""
        if self.source is not self.target:
            return None
        return self._followed(sizes, min(self.max_bandwidth, self._reach))[1]

    def predicted_curves(
        self, sizes: Array, p: float = 2, operator: Operator = IDENTITY, *, largest: int = 1
    ) -> Array:
        """In L², the expected curve. Otherwise the bias in that norm, and the noise."""
        needed = self._chosen(largest).bandwidth
        limit = min(self.max_bandwidth, max(self._reach, needed))
        bandwidths, errors, noise = self._followed(sizes, limit)
        if is_plain_l2(p, operator):
            return errors[None]
        # A mean of neurons of one continuous kernel has its energy in the lowest degrees, whatever
        # the bandwidth N. Neurons that depend on the mode spread it over all those under N.
        if self.kernel.depends_on_mode:
            noise = noise * self._gain_of_modes(bandwidths, max(operator.order, 0), limit)
            noise = noise * gaussian_ratio(self.q, bandwidths, p)
        else:
            noise = noise * gaussian_ratio(self.q, 0, p)
        bias = self.biases(bandwidths, p, operator, end=limit, needed=needed)
        margin = _NOISE_MARGIN if is_plain_l2(2, operator) else _NOISE_MARGIN_UNDER_AN_OPERATOR
        return np.array(blends(bias, noise, margin))

    def _gain_of_modes(self, bandwidths: Array, order: float, end: float) -> Array:
        """The root mean square of λ^order over the modes of the neurons drawn at each bandwidth."""
        growth = self._threshold(self.kernel.type(self.q)) - self.source.smoothness()

        def moment(power: float) -> Array:
            def at(bandwidth: float) -> float:
                polynomial = self.source.series.filtered(bandwidth)
                weights = (1 + polynomial.frequencies**2) ** (power / 2)
                return float(np.abs(polynomial.coefficients) @ weights)

            return sums_under(at, bandwidths, end, growth + power)

        return np.sqrt(moment(2 * order) / moment(0)) if order else np.ones_like(bandwidths)

    def _measure_to_draw_from(self, polynomial: Series, size: int) -> SignedMeasure:
        bandwidth = self.bandwidth(size)
        if self._latest is None or self._latest[0] != bandwidth:
            self._latest = bandwidth, self._measure(polynomial, fine=True)
        return self._latest[1]

    def discretise(
        self, polynomial: Series, size: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        measure = self._measure_to_draw_from(polynomial, size)
        points, weights = measure.draw(size, rng)
        weights *= measure.variation / size
        return points, weights

    @cached_property
    def _center_width(self) -> int:
        rng = np.random.default_rng(0)
        return int(self.kernel.random_centers(self.target.space, 2, rng, spread=False).shape[1])

    def _network(self, polynomial: Series, size: int, rng: np.random.Generator) -> Network:
        """The network of `discretise`, which past one part is drawn only when it is needed."""
        draws_its_own_way = type(self).discretise is not Sampling.discretise
        if draws_its_own_way or size <= part_size(self._center_width):
            return super()._network(polynomial, size, rng)
        measure, start = self._measure_to_draw_from(polynomial, size), copy.deepcopy(rng)
        # Whoever uses the generator next must not get the numbers that this network will draw.
        rng.bit_generator.state = type(rng.bit_generator)(rng.integers(2**63, size=4)).state

        def draw() -> Iterator[tuple[Array, Array]]:
            for points, signs in measure.chunks(size, copy.deepcopy(start)):
                yield self.kernel.adopt(points, signs * (measure.variation / size))

        return DrawnNetwork(
            self.kernel,
            draw,
            size=size,
            width=self._center_width,
            total_variation=measure.variation,
        )

    def proved_rate(self, beta: float, gamma: float, p: float, a: float) -> Rate:
        rate = self.sampling_rate(beta, gamma, a)
        threshold = self._threshold(beta)
        if gamma > threshold and not self.target.space.finite:
            return replace(rate, limit=0.5 if a == 0 else NAN)
        if self.source.homogeneous:
            return replace(rate, limit=(gamma - a) / (2 * threshold))
        return rate

    def _threshold(self, beta: float) -> float:
        """V grows like N^(threshold − γ), for a target that is equally rough everywhere."""
        return beta + (self.q / 2 if self._adds_modes else 0)

    @property
    @abstractmethod
    def _adds_modes(self) -> bool:
        """Whether V is a sum over the modes, with no cancelling between them."""


class Modewise(Sampling):
    """The proof of Theorem 3.1 to the letter: pairs (ℓ, y) from |ν| of (2.37).

    It needs an explicit basis, and attains exactly the rate of Theorem 3.2.
    """

    def __init__(self, kernel: Kernel, target: Target, *, dyadic: bool = False) -> None:
        super().__init__(kernel, target, dyadic=dyadic)
        require_basis(self.source.space)

    def _measure(self, polynomial: Series, *, fine: bool) -> SignedMeasure:
        return self.kernel.mode_measure(polynomial)

    @property
    def _reach_past_one_dimension(self) -> float:
        return 128 if self.q == 2 else 16

    @property
    def _adds_modes(self) -> bool:
        return True


class MonteCarlo(Sampling):
    """Independent neurons with y from |D_G P|: the modes summed first, in any dimension.

    The modes then cancel, so the total variation V is smaller than for `Modewise`, and the rate is
    γ/(2β) for γ ≤ β. A translation kernel depends on the mode, so for it the two methods are one.
    """

    def _measure(self, polynomial: Series, *, fine: bool) -> SignedMeasure:
        return self.kernel.summed_measure(polynomial, fine=fine)

    @property
    def _reach_past_one_dimension(self) -> float:
        if self.zonal and isinstance(self.source.series, ZonalSeries | RidgeSeries):
            return 1024
        return 32 if self.q == 2 else 6

    @property
    def _adds_modes(self) -> bool:
        return self.kernel.depends_on_mode
