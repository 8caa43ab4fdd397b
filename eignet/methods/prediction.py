"""The error of a spectral method, foreseen as the bias of σ_N f plus a noise term."""

from collections.abc import Callable
from functools import cache

import numpy as np

from eignet.arrays import Array, Function
from eignet.operators import Multiplication, Operator, without_factors
from eignet.probing.norms import integral_norm, norm
from eignet.probing.probes import Magnitudes, Tabulated, magnitudes_of
from eignet.series.base import BasisSeries, Series
from eignet.series.zonal import ZonalSeries
from eignet.targets.base import Target

_CHEAP_BANDWIDTH = 256
"""Up to this bandwidth, L^p norms are measured even where no network is to be built."""


def is_plain_l2(p: float, operator: Operator) -> bool:
    """Whether this is the norm that an expected curve describes."""
    return p == 2 and operator.order == 0 and not isinstance(operator, Multiplication)


def _filtered_out(series: Series, bandwidth: float) -> float:
    """The energy that σ_N takes from the frequencies under N."""
    kept = series.filtered(bandwidth).coefficients
    lost = series.coefficients[: len(kept)] - kept
    return float(lost @ lost)


def squared_bias(target: Target, bandwidth: float) -> float:
    """‖f − σ_N f‖₂², for a bandwidth N within the series."""
    return _filtered_out(target.series, bandwidth) + target.energy_from(bandwidth)


def continued_sum(at_half: float, at_end: float, stretch: float, power: float) -> float:
    """A sum over the frequencies up to `stretch`·N, given its values up to N/2 and up to N.

    Each further octave adds 2^power times what the last one added, as in any power law.
    """
    octaves = np.log2(stretch) if abs(power) < 1e-9 else (stretch**power - 1) / (1 - 2**-power)
    return float(at_end + (at_end - at_half) * octaves)


def sums_under(
    total: Callable[[float], float], bandwidths: Array, end: float, power: float
) -> Array:
    """A `total` over the frequencies under each bandwidth, continued as a power law past `end`."""
    exact = cache(total)

    def at(bandwidth: float) -> float:
        if bandwidth <= end:
            return exact(bandwidth)
        return continued_sum(exact(end / 2), exact(end), bandwidth / end, power)

    return _for_each(at, bandwidths)


def biases(
    target: Target, bandwidths: Array, p: float, operator: Operator, *, end: float, needed: float
) -> Array:
    """‖U(f − σ_N f)‖_p for each N; 0 where it is only rounding error.

    Past the bandwidth `end` it goes on as the power law of a target that is equally rough
    everywhere. Past the bandwidth `needed`, norms other than L² are measured only while that is
    cheap. From there, such a target keeps their ratio to the L² norm, and any other gives NaN.
    """
    order, frequencies = operator.order, target.series.frequencies
    operated = target.series.times((1 + frequencies**2) ** (order / 2))
    energies_from = np.append(np.cumsum(operated.coefficients[::-1] ** 2)[::-1], 0)

    def in_l2(bandwidth: float) -> float:
        if bandwidth > end:
            return in_l2(end) * float((bandwidth / end) ** (order - target.smoothness()))
        if squared_bias(target, bandwidth) <= target.noise**2:
            return 0.0
        above = energies_from[np.searchsorted(frequencies, bandwidth)] + target.tail_energy(order)
        return float(np.sqrt(_filtered_out(operated, bandwidth) + above))

    values = _for_each(in_l2, bandwidths)
    if p == 2 and not isinstance(operator, Multiplication):
        return values
    most = _most_measured(needed, end)
    measured = np.where(values > 0, np.minimum(bandwidths, most), np.nan)
    if not target.homogeneous:
        measured[bandwidths > most] = np.nan

    def bias(of: Operator, bandwidth: float) -> Function:
        exact, near = of(target), of(target.series.filtered(bandwidth))
        return lambda x: exact(x) - near(x)

    def ratio(bandwidth: float) -> float:
        if target.homogeneous and isinstance(target.series, BasisSeries):  # Its phases are random.
            return float(gaussian_ratio(target.space.dim, bandwidth, p))
        zonal = not isinstance(operator, Multiplication)
        in_lp = _norm(target, bias(operator, bandwidth), p, bandwidth, maybe_zonal=zonal)
        unmultiplied = bias(without_factors(operator), bandwidth)
        return in_lp / max(_norm(target, unmultiplied, 2, bandwidth, maybe_zonal=True), 1e-300)

    return np.where(values > 0, values * _for_each(ratio, measured), values)


def ratios_to_l2(
    series_at: Callable[[float], Series],
    target: Target,
    bandwidths: Array,
    p: float,
    *,
    end: float,
    needed: float,
) -> Array:
    """The L^p norm over the L² norm of a series that is made from σ_N f, for each N.

    It is measured as far as `biases` are, and is held constant from there.
    """

    def ratio(bandwidth: float) -> float:
        series = series_at(bandwidth)
        in_lp = _norm(target, series, p, bandwidth, maybe_zonal=True)
        return in_lp / max(float(np.sqrt(series.energy)), 1e-300)

    return _for_each(ratio, np.minimum(bandwidths, _most_measured(needed, end)))


def _most_measured(needed: float, end: float) -> float:
    return min(max(needed, _CHEAP_BANDWIDTH), end)


def _for_each(function: Callable[[float], float], bandwidths: Array) -> Array:
    """The function at each bandwidth but NaN, called once for each distinct one."""
    distinct, places = np.unique(bandwidths, return_inverse=True)
    return np.array([np.nan if np.isnan(n) else function(float(n)) for n in distinct])[places]


def gaussian_ratio(q: int, bandwidth: Array | float, p: float) -> Array:
    """About the L^p norm over the L² norm of a Gaussian field with this bandwidth.

    Its sup norm is that of independent Gaussians, one for each cube whose side is a radian of
    phase, or for a bandwidth near 0, one for each of the lowest modes.
    """
    with np.errstate(invalid="ignore"):  # A bandwidth that is not known is NaN.
        log_count = np.logaddexp(np.log(2 * (q + 1)), q * np.log(2 * np.pi * bandwidth + 1e-300))
    return np.asarray((2 * log_count) ** max(1 / 2 - 1 / p, 0))


def _norm(
    target: Target, function: Function, p: float, bandwidth: float, *, maybe_zonal: bool
) -> float:
    """The L^p norm of a function that is made from the target, and so may be zonal if that is."""
    space = target.space
    if maybe_zonal and isinstance(target.series, ZonalSeries):
        # A function of the polar angle needs no search, and the probes are stratified in it.
        if p == np.inf:
            return float(magnitudes_of(function(space.landmarks(int(16 * bandwidth) + 1024))).max())
        return integral_norm(Magnitudes(Tabulated(space, function)), p).value
    found = norm(space, function, p, bandwidth=bandwidth).value
    if p == np.inf and target.poles is not None:
        return max(found, float(magnitudes_of(function(target.poles)).max()))
    return found


def blends(bias: Array, noise: Array, margin: float) -> list[Array]:
    """Bias and noise together, with the least and the greatest factor that the noise may have.

    Where the two are of a size, the slopes are nearly those of each term alone. A term that is
    negligible even then has no say.
    """
    return [np.hypot(bias, noise / margin), np.hypot(bias, noise * margin)]
