"""Powers of lanes: by products for multiples of 1/2, and otherwise from a float's bits."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

import numpy as np
from numpy.polynomial import chebyshev

from eignet.arrays import Array
from eignet.summation.compiling import inlined
from eignet.summation.lanes import (
    Lanes,
    aligned,
    any_lane,
    from_bits,
    full,
    magnitude,
    splat,
    to_bits,
    where,
)
from eignet.summation.roots import square_root
from eignet.summation.shuffles import gather, pick
from eignet.summation.tiles import Activation

Sides = Literal["positive", "even", "odd"]

MAX_POWER = 128

_MIRRORS = {"positive": 0, "even": 1, "odd": -1}
_MANTISSA = 2**52 - 1
_ONE = 1023 << 52
# The exponents from 2⁻¹⁵ to 2⁰ are the sixteen that share their first seven bits with 1.
_FIRST_BITS = 127 << 56
# The rows of a fractional power's table. The last runs on for all 2,048 exponents.
_RECIPROCALS, _CELL_POWERS, _POLYNOMIAL, _USUAL_SCALES, _SCALES = range(5)
_COLUMNS = 32


@dataclass(frozen=True, eq=False)
class Power:
    """φ(t) = t^exponent for t > 0, 0 for t = 0, and mirror·|t|^exponent for t < 0."""

    exponent: float
    mirror: int
    activation: Activation
    table: Array

    @property
    def whole(self) -> bool:
        """Whether φ is a polynomial on each side."""
        return self.exponent.is_integer()


@lru_cache(maxsize=256)
def power_of(exponent: float, sides: Sides) -> Power:
    """Prepare a power for the hot loops."""
    if not -1 < exponent <= MAX_POWER:
        raise ValueError(f"the power must be above -1 and at most {MAX_POWER}, not {exponent}")
    if sides not in _MIRRORS:
        raise ValueError(f"sides must be one of {', '.join(_MIRRORS)}, not {sides!r}")
    mirror = _MIRRORS[sides]
    if exponent >= 0 and (2 * exponent).is_integer():
        return Power(exponent, mirror, _by_products(int(2 * exponent), mirror), aligned(1, 1))
    polynomial = _near_one(exponent)
    table = aligned(_SCALES + 2048 // _COLUMNS, _COLUMNS)
    table[_RECIPROCALS, :16] = 16 / np.arange(16.5, 32)
    table[_CELL_POWERS, :16] = table[_RECIPROCALS, :16] ** -exponent
    table[_POLYNOMIAL, : len(polynomial)] = polynomial
    scales = table[_SCALES:].reshape(-1)
    with np.errstate(over="ignore", under="ignore"):
        scales[1:] = np.exp2(np.arange(-1022.0, 1025)) ** exponent
    table[_USUAL_SCALES, :16] = scales[1008:1024]
    return Power(exponent, mirror, _fractional(len(polynomial) - 1, mirror), table)


def binomials(exponent: float, count: int) -> Array:
    """Return the first Taylor coefficients of (1 + z)^exponent."""
    m = np.arange(count - 1)
    return np.cumprod(np.r_[1.0, (exponent - m) / (m + 1)], dtype=np.float64)


def _near_one(exponent: float) -> Array:
    """Return the coefficients of a polynomial within 2e-15 of (1 + z)^exponent for |z| ≤ 1/32."""
    units = 32.0 ** np.arange(48)
    series = chebyshev.poly2cheb(binomials(exponent, 48) / units)
    # Few degrees are on offer, since each is compiled separately. The first serves up to 6.
    count = next(n for n in (8, 12, _COLUMNS) if np.abs(series[n:]).sum() < 2e-15)
    return np.asarray(chebyshev.cheb2poly(series[:count]) * units[:count], dtype=float)


@cache
def _by_products(halves: int, mirror: int) -> Activation:
    @inlined
    def by_products(t: Lanes, table: Array) -> Lanes:
        value = size = magnitude(t) if mirror else where(t > 0.0, t, 0.0)
        if halves & 1:
            value = square_root(size)
        elif halves == 0:
            value = where(size > 0.0, 1.0, 0.0)
        for _ in range((halves - 1) // 2):
            value *= size
        return where(t < 0.0, 0.0 - value, value) if mirror < 0 else value

    return by_products


@cache
def _fractional(degree: int, mirror: int) -> Activation:
    @inlined
    def fractional(t: Lanes, table: Array) -> Lanes:
        # |t| = 2^e · c · (1 + z), where c is the middle of one of 16 cells and |z| < 1/32.
        # Subnormal numbers count as zero.
        bits = to_bits(t)
        if any_lane(bits & _FIRST_BITS != _ONE & _FIRST_BITS):
            scale = gather(table, _SCALES, bits >> 52 & 2047)
        else:
            scale = pick(table, _USUAL_SCALES, bits >> 52)
        z = from_bits(bits & _MANTISSA | _ONE) * pick(table, _RECIPROCALS, bits >> 48) - 1.0
        value = splat(table, _POLYNOMIAL, degree)
        for m in range(degree):
            value = value * z + splat(table, _POLYNOMIAL, degree - 1 - m)
        value *= scale * pick(table, _CELL_POWERS, bits >> 48)
        if mirror > 0:
            return value
        return where(t < 0.0, 0.0 - value if mirror else full(0.0), value)

    return fractional
