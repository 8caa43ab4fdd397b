"""The ReLU^r kernel G_r of (4.1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import poch

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.differentiable import Regularity
from eignet.kernels.expansions import series_summer
from eignet.kernels.zonal import Summer, ZonalKernel
from eignet.spectral import gegenbauer
from eignet.spectral.filter import low_pass
from eignet.spectral.measures import SignedMeasure
from eignet.summation import PowerSum, Sides
from eignet.targets.base import Parity

MAX_POWER = 16
_SLOPE_SIDES: dict[Sides, Sides] = {"positive": "positive", "even": "odd", "odd": "even"}
_DEGREES = 4096
# On S², degrees at which a remainder may be cut, if past them it is under this share of all.
_CUTS = (128, 1e-8), (256, 1e-7)


class _Power(NamedTuple):
    """factor · t₊^s, factor · |t|^s or factor · sign(t)|t|^s."""

    factor: float
    s: float
    sides: Sides

    def spectrum(self, q: int, count: int) -> Array:
        """Ĝ(j) for j < count.

        Ĝ(0) and Ĝ(1) are moments of |t|, and Ĝ(j + 2) = Ĝ(j) (s − j)/(j + s + q + 1). Unlike
        the quotient of gamma functions that it comes from, that product never overflows.
        """
        shares = {"positive": (0.5, 0.5), "even": (1, 0), "odd": (0, 1)}[self.sides]
        spectrum = np.empty(count + 2)
        for parity, share in enumerate(shares):
            j, half = np.arange(parity, count, 2), (self.s + parity) / 2
            ratios = np.append(1, np.cumprod((self.s - j) / (j + self.s + q + 1)))
            spectrum[parity::2] = share * poch(0.5, half) / poch((q + 1) / 2, half) * ratios
        return self.factor * spectrum[:count] + 0.0  # Adding zero turns −0.0 into 0.0.

    def laplacian(self, q: int) -> list["_Power"]:
        factor, s, sides = self
        both = (
            _Power(factor * s * (s - 1), s - 2, sides),
            _Power(-factor * s * (s + q - 1), s, sides),
        )
        return [term for term in both if term.factor]

    def slope(self) -> "_Power":
        return _Power(self.factor * self.s, self.s - 1, _SLOPE_SIDES[self.sides])


def _sum_of(terms: Sequence[_Power], *others: Summer) -> Summer:
    def prepare(centers: Array, weights: Array) -> Function:
        sums = [(term.factor, PowerSum(centers, weights, term.s, term.sides)) for term in terms]
        parts = sums + [(1.0, other(centers, weights)) for other in others]
        return lambda x: np.asarray(sum(factor * part(x) for factor, part in parts))

    return prepare


@dataclass(frozen=True)
class ReLU(ZonalKernel):
    """t₊^r for whole r, and |t|^r otherwise. Its type is β = (q + 2r + 1)/2.

    Above degree r it sees only even degrees, or only odd ones if r is an even whole number.
    """

    r: float = 1

    def __post_init__(self) -> None:
        if not 0 < self.r <= MAX_POWER:
            raise InadmissibleError(f"ReLU needs 0 < r ≤ {MAX_POWER}, not r = {self.r:g}")

    @property
    def _term(self) -> _Power:
        return _Power(1.0, float(self.r), "even" if self.r % 1 else "positive")

    @property
    def parity(self) -> Parity:
        return "even" if self.r % 2 else "odd"

    @property
    def power(self) -> float:
        return self.r

    def coefficients(self, q: int, degrees: ArrayLike) -> Array:
        j = np.asarray(degrees)
        if q < 1 or (j < 0).any() or (j % 1).any():
            raise ValueError("coefficients need q ≥ 1 and whole degrees ≥ 0")
        return self._term.spectrum(q, int(j.max(initial=0)) + 1)[j.astype(np.int64)]

    def type(self, q: int) -> float:
        return (q + 2 * self.r + 1) / 2

    def regularity(self, q: int) -> Regularity:
        return Regularity(self.r, 1)

    def max_bandwidth(self, q: int) -> float:
        return np.inf

    def _require_order(self, order: float) -> None:
        if order >= self.r + 0.5:
            raise InadmissibleError(f"ReLU({self.r:g}) has derivatives of order < {self.r + 0.5:g}")

    def summer(self, q: int, order: int) -> Summer:
        self._require_order(order)
        terms = [self._term]
        for _ in range(order // 2):
            terms = [part for term in terms for part in term.laplacian(q)]
        return _sum_of([term.slope() for term in terms] if order % 2 else terms)

    def bessel_summer(self, q: int, order: float) -> Summer:
        self._require_order(order)
        return _bessel_summer(self, q, order)

    def profile(self, q: int, t: Array) -> Array:
        base = np.abs(t) if self.r % 1 else np.maximum(t, 0)
        return base if self.r == 1 else base**self.r

    def spikes(self, centers: Array, weights: Array) -> None:
        return None

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        """With the lift (4.2): F(x) = Σ weights·G_r(x·input_weights + biases) on R^q."""
        lifted = {"input_weights": centers[:, :-1], "biases": centers[:, -1]}
        return {"centers": centers, "r": np.float64(self.r), **lifted}

    def mean_square(self, q: int, measure: SignedMeasure) -> float:
        return float(self._term._replace(s=2 * self.r).spectrum(q, 1)[0])


@lru_cache(maxsize=32)
def _bessel_summer(kernel: ReLU, q: int, order: float) -> Summer:
    """(I − Δ)^(a/2) G_r, as a multiple of |t|^(r−a) and a remainder two orders smoother.

    The series alone converges too slowly at the kink. The remainder's does not. On S², a multiple
    of |t|^(r−a+2) is split off too, which leaves few enough degrees for spherical harmonics.
    """
    frequencies = gegenbauer.degree_frequencies(q, np.arange(_DEGREES))
    whole = kernel.coefficients(q, np.arange(_DEGREES)) * (1 + frequencies**2) ** (order / 2)
    odd, s = kernel.parity == "odd", kernel.r - order
    if q == 2 and s <= 4:
        for cut, share in _CUTS:
            terms, rest = _split_off(q, whole, {s: _DEGREES // 2, s + 2: cut}, 1e-4, odd=odd)
            if (np.abs(rest[cut:]) <= share * np.abs(whole[cut:])).all():
                return _sum_of(terms, series_summer(q, rest[:cut]))
    # From the sixth power on, the series converges quickly as it is.
    terms, rest = _split_off(q, whole, {s: _DEGREES // 2}, 2e-3, odd=odd) if s < 6 else ([], whole)
    return _sum_of(terms, series_summer(q, rest * low_pass(frequencies / _DEGREES)))


def _split_off(
    q: int, spectrum: Array, matched: dict[float, int], step: float, *, odd: bool
) -> tuple[list[_Power], Array]:
    """Multiples of some powers, and the rest of a spectrum, which vanishes at each power's degree.

    The degrees given are even; for odd powers the next ones are taken. Where a power t^s is a
    polynomial, the singularity is t^s log|t|: a difference of the powers s ± `step`.
    """
    degrees = [degree + odd for degree in matched.values()]
    groups = []
    for s, degree in zip(matched, degrees, strict=True):
        powers = [s - step, s + step] if abs(math.remainder(s - odd, 2)) < step / 2 else [s]
        units = [_Power(1.0, power, "odd" if odd else "even") for power in powers]
        groups.append([u._replace(factor=1 / u.spectrum(q, degree + 1)[degree]) for u in units])
    spectra = np.array([sum(unit.spectrum(q, len(spectrum)) for unit in group) for group in groups])
    factors = np.linalg.solve(spectra[:, degrees].T, spectrum[degrees])
    terms = [
        unit._replace(factor=factor * unit.factor)
        for factor, group in zip(factors, groups, strict=True)
        for unit in group
    ]
    return terms, spectrum - factors @ spectra
