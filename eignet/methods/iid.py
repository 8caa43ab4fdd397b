"""Networks of independent, identically distributed neurons (Theorems 3.1 to 3.5)."""

import copy
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from eignet.arrays import Array
from eignet.kernels.base import Kernel
from eignet.methods.bandwidths import LeastExpectedError
from eignet.methods.prediction import (
    blends,
    gaussian_ratio,
    is_plain_l2,
    sums_under,
)
from eignet.network import DrawnNetwork, Network, part_size
from eignet.operators import IDENTITY, Operator
from eignet.series.base import Series
from eignet.series.ridges import RidgeSeries
from eignet.series.zonal import ZonalSeries
from eignet.spaces.base import require_basis
from eignet.spectral.measures import SignedMeasure
from eignet.targets.base import Target
from eignet.theory import NAN, Rate

_NOISE_MARGIN, _NOISE_MARGIN_UNDER_AN_OPERATOR = 2, 8
"""In norms other than plain L², the noise lies within this factor of the size foreseen."""


class Sampling(LeastExpectedError):
    """Draws M neurons from |ν|/V and gives them the weights ±V/M. Then exactly

        E ‖f − network‖₂² = ‖f − P‖₂² + (V ∫ ‖G(·, y)‖₂² d|ν| − ‖P‖₂²) / M,

    and N minimises that over 2^(i/16), or over the paper's 2^n if `dyadic`.
    """

    max_size = 1 << 30

    _latest: tuple[float, SignedMeasure] | None = None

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
