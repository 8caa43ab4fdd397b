"""Real spherical harmonics on S²."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import fft, special

from eignet.arrays import Array, Complex, Function, Indices
from eignet.rule import Rule
from eignet.spectral import nufft
from eignet.spectral.basis import Basis
from eignet.spectral.cosines import chebyshev_angles, cos_and_sin
from eignet.spectral.fourier import points_with_phase
from eignet.spectral.gegenbauer import degree_frequencies
from eignet.spectral.measures import SignedMeasure, cells_per_turn, draw_phases, grid_measure
from eignet.summation import compiled

_BAND, _LATITUDES = 512, 768
_BANDS = 2048  # A harmonic's latitude is drawn from this many bands of constant density.
_BLOCK = 512


@compiled(fastmath={"contract"})
def _legendre(m: int, degrees: int, cosine: Array, sine: Array) -> Array:
    """Row j − m is the factor in θ of the harmonics of degree j and order m, for j < degrees."""
    rows = np.empty((degrees - m, len(cosine)))
    size = 2.0 if m else 1.0
    for i in range(1, m + 1):
        size *= (2 * i + 1) / (2 * i)
    for i in range(len(cosine)):
        first = math.sqrt(size) * sine[i] ** m
        rows[0, i] = first if abs(first) > 1e-280 else 0.0  # Subnormal numbers are slow.
    back = 0.0
    for j in range(m + 1, degrees):
        step = math.sqrt((4 * j * j - 1) / (j * j - m * m))
        row, last, earlier = rows[j - m], rows[j - m - 1], rows[max(j - m - 2, 0)]
        for i in range(len(cosine)):
            row[i] = step * (cosine[i] * last[i] - back * earlier[i])
        back = 1 / step
    return rows


def _slots(m: int, degrees: int) -> tuple[Indices, Indices]:
    """Where the cosine and the sine harmonics of order m stand. For m = 0 they coincide."""
    starts = np.arange(m, degrees) ** 2
    return starts + max(2 * m - 1, 0), starts + 2 * m


def _degrees(count: int) -> int:
    return math.isqrt(count - 1) + 1


def _angles(x: Array) -> Array:
    theta = np.arctan2(np.hypot(x[:, 0], x[:, 1]), x[:, 2])
    return np.stack([theta, np.arctan2(x[:, 1], x[:, 0])], axis=1)


def _points(theta: Array, phi: Array) -> Array:
    (height, radius), (cosine, sine) = cos_and_sin(theta), cos_and_sin(phi)
    return np.stack([radius * cosine, radius * sine, height], axis=1)


def _rings(coefficients: Array, theta: Array) -> Complex:
    """F[i, m], with which the series is Re Σ_m F[i, m] e^(imφ) on the ring at theta[i]."""
    degrees = _degrees(len(coefficients))
    padded = np.pad(coefficients, (0, degrees**2 - len(coefficients)))
    cosine, sine = np.cos(theta), np.sin(theta)
    rings = np.empty((len(theta), degrees), dtype=np.complex128)
    for m in range(degrees):
        even, odd = padded[np.stack(_slots(m, degrees))] @ _legendre(m, degrees, cosine, sine)
        rings[:, m] = even - 1j * odd * (m > 0)
    return rings


def _full_turn(degrees: int) -> Array:
    """Continued past the poles, a harmonic is a trigonometric polynomial in θ as well."""
    return np.arange(2 * degrees) * (np.pi / degrees)


def _double_fourier(coefficients: Array) -> Complex:
    rings = _rings(coefficients, _full_turn(_degrees(len(coefficients))))
    return np.asarray(fft.fftshift(fft.fft(rings, axis=0, norm="forward"), axes=0))


def _of_angles(box: Complex) -> Function:
    return nufft.real_sum(box, (-box.shape[1], 0))


@cache
def _northern_bands() -> tuple[Array, Array]:
    """cos θ and sin θ at the middles of the bands north of the equator."""
    theta = chebyshev_angles(_BANDS)[: _BANDS // 2]
    return np.cos(theta), np.sin(theta)


@compiled
def _draw_latitudes(factors: Array, sine: Array, runs: Indices, theta: Array, signs: Array) -> None:
    """Turn uniform numbers `theta` into angles from |factor| sin θ, and take its sign into `signs`.

    Each run is a row of `factors`, and a start and a stop among the points. The factors are those
    of `_legendre` on the northern bands: odd rows change sign in the south.
    """
    half = _BANDS // 2
    chances, masses, bands = np.empty(half + 1), np.empty(_BLOCK), np.empty(_BLOCK, np.uint64)
    for run in range(len(runs)):
        row, first, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        chances[0] = total = 0.0
        for band in range(half):
            total += abs(factors[row, band]) * sine[band]
            chances[band + 1] = total
        for start in range(first, stop, _BLOCK):
            shares, sides = theta[start : min(start + _BLOCK, stop)], signs[start:]
            for i in range(len(shares)):
                masses[i], bands[i] = 2 * total * min(shares[i], 1 - shares[i]), 0
            step = half // 2
            while step:  # All points bisect together, so that none waits for a branch.
                for i in range(len(shares)):
                    bands[i] += np.uint64(step * (chances[bands[i] + np.uint64(step)] < masses[i]))
                step //= 2
            for i in range(len(shares)):
                band, south = int(np.int64(bands[i])), 1.0 * (shares[i] > 0.5)
                within = (masses[i] - chances[band]) / max(
                    chances[band + 1] - chances[band], 1e-300
                )
                shares[i] = abs(south * _BANDS - band - within) * (np.pi / _BANDS)
                sides[i] *= math.copysign(1.0, factors[row, band]) * (1 - 2 * south * (row & 1))


@lru_cache(maxsize=4)
def _absolute_means(degrees: int) -> Array:
    cosine, sine = _northern_bands()
    means = np.empty(degrees**2)
    for m in range(degrees):
        factor = (2 if m else np.pi) / _BANDS
        means[np.stack(_slots(m, degrees))] = (
            np.abs(_legendre(m, degrees, cosine, sine)) @ sine * factor
        )
    return means


@dataclass(frozen=True)
class SphericalHarmonics(Basis):
    """By degree j, then as 1, cos φ, sin φ, cos 2φ, … about the axis x[2].

    That axis is not the targets' pole x[0], so a zonal target has modes of every other order.
    """

    @property
    def band(self) -> float:
        return _BAND

    def count(self, bandwidth: float) -> int:
        return math.ceil(math.sqrt(bandwidth**2 + 0.25) - 0.5) ** 2

    def frequencies(self, count: int) -> Array:
        return degree_frequencies(2, np.floor(np.sqrt(np.arange(count))))

    def matrix(self, x: Array, count: int) -> Array:
        degrees, (theta, phi) = _degrees(count), _angles(x).T
        cosine, sine = np.cos(theta), np.sin(theta)
        values = np.empty((degrees**2, len(x)))
        for m in range(degrees):
            (even, odd), rows = _slots(m, degrees), _legendre(m, degrees, cosine, sine)
            values[odd] = rows * np.sin(m * phi)
            values[even] = rows * np.cos(m * phi)
        return values[:count].T

    def synthesis(self, coefficients: Array) -> Function:
        series = _of_angles(_double_fourier(coefficients))
        return lambda x: series(_angles(x))

    def adjoint(self, weights: Array, x: Array, count: int) -> Array:
        degrees, angles = _degrees(count), _angles(x)
        shifted = weights * np.exp(1j * (degrees // 2) * angles[:, 1])
        box = nufft.to_modes(shifted, angles, (2 * degrees, degrees))
        rings = fft.fft(fft.ifftshift(box, axes=0), axis=0, norm="forward")
        theta = _full_turn(degrees)
        cosine, sine = np.cos(theta), np.sin(theta)
        sums = np.empty(degrees**2)
        for m in range(degrees):
            (even, odd), rows = _slots(m, degrees), _legendre(m, degrees, cosine, sine)
            sums[odd] = rows @ rings[:, m].imag.copy()
            sums[even] = rows @ rings[:, m].real.copy()
        return sums[:count]

    def gradient(self, coefficients: Array) -> Function:
        box = _double_fourier(coefficients)
        k, m = np.arange(-box.shape[1], box.shape[1])[:, None], np.arange(box.shape[1])
        by_theta, by_phi = _of_angles(1j * k * box), _of_angles(1j * m * box)

        def at(x: Array) -> Array:
            angles = _angles(x)
            angles[:, 0] = np.clip(angles[:, 0], 1e-7, np.pi - 1e-7)  # sin θ divides below.
            theta, phi = angles.T
            south, east = by_theta(angles), by_phi(angles) / np.sin(theta)
            eastward = _points(np.full_like(phi, np.pi / 2), phi + np.pi / 2)
            return np.asarray(
                south[:, None] * _points(theta + np.pi / 2, phi) + east[:, None] * eastward
            )

        return at

    def rule(self) -> Rule:
        heights, weights = special.roots_legendre(_LATITUDES)
        longitudes = 2 * _LATITUDES
        theta = np.repeat(np.arccos(heights), longitudes)
        points = _points(theta, np.tile(_full_turn(_LATITUDES), _LATITUDES))
        return Rule(points, np.repeat(weights / (2 * longitudes), longitudes))

    def density_measure(self, coefficients: Array, *, fine: bool) -> SignedMeasure:
        degrees = _degrees(len(coefficients))
        turn = cells_per_turn(degrees, 2, fine=fine)
        theta = chebyshev_angles(turn // 2)
        rings = _rings(coefficients, theta) * np.exp(1j * np.pi / turn * np.arange(degrees))
        values = fft.ifft(rings, turn, norm="forward").real
        return grid_measure(
            values * (np.pi / 2 * np.sin(theta))[:, None],
            lambda cube: _points(np.pi * cube[:, 0], 2 * np.pi * cube[:, 1]),
        )

    def absolute_means(self, count: int) -> Array:
        return _absolute_means(max(32, 1 << (_degrees(count) - 1).bit_length()))[:count]

    def draw_modes(self, modes: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
        starts = np.append(0, np.flatnonzero(modes[1:] != modes[:-1]) + 1)
        stops = np.append(starts[1:], len(modes))
        degree = np.sqrt(modes[starts]).astype(np.int64)
        slot = modes[starts] - degree**2
        order = (slot + 1) // 2
        phases, signs = draw_phases(len(modes), rng)
        phases += np.repeat(np.pi / 2 * (slot % 2 == 0), stops - starts)
        orders = np.repeat(order.astype(np.int32), stops - starts)
        phi = points_with_phase(orders[:, None], phases, rng)
        signs[orders == 0] = 1
        theta = rng.random(len(modes))
        cosine, sine = _northern_bands()
        runs = np.column_stack([degree - order, starts, stops])
        for m in np.unique(order).tolist():
            its_runs = runs[order == m]
            factors = _legendre(m, m + int(its_runs[-1, 0]) + 1, cosine, sine)
            _draw_latitudes(factors, sine, its_runs, theta, signs)
        return _points(theta, phi[:, 0]), signs
