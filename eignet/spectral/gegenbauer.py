"""Gegenbauer polynomials P_j of S^q, normalised by P_j(1) = 1.

*Amplitudes* multiply P_j. *Coefficients* multiply the orthonormal √d_j P_j.
"""

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Indices
from eignet.spectral.triangular import padded_length, triangular_sums
from eignet.summation import compiled

_BLOCK = 256


def degree_frequencies(q: int, degrees: ArrayLike) -> Array:
    """λ_j = √(j (j + q − 1))."""
    j = np.asarray(degrees, dtype=np.float64)
    return np.sqrt(j * (j + q - 1))


def frequency_degrees(q: int, frequencies: Array) -> Indices:
    """The j of each λ_j."""
    return np.rint(np.hypot(frequencies, (q - 1) / 2) - (q - 1) / 2).astype(np.int64)


def root_multiplicities(q: int, count: int) -> Array:
    """√d_j for j < count. The d_j themselves overflow in high dimensions."""
    j = np.arange(1.0, count)
    binomials = np.cumprod(np.sqrt((j + q - 1) / j))
    return np.append(1.0, binomials * np.sqrt((2 * j + q - 1) / (j + q - 1)))


def gegenbauer_sum(q: int, amplitudes: Array, u: Array) -> Array:
    """Σ_j amplitudes[j] P_j(1 − u), for u in [0, 2]."""
    flat = np.ascontiguousarray(u, dtype=np.float64).ravel()
    total: Array = _recurrence(float(q), np.ascontiguousarray(amplitudes), flat)
    return total.reshape(u.shape)


def differentiate(q: int, amplitudes: Array) -> Array:
    """The amplitudes, on S^(q+2), of the derivative in t."""
    squares = degree_frequencies(q, np.arange(len(amplitudes))) ** 2
    return np.append((amplitudes * squares / q)[1:], 0.0)


@compiled(fastmath={"contract"})
def _recurrence(q: float, amplitudes: Array, u: Array) -> Array:
    # Reinsch's form steps by P_j − P_(j−1), which stays accurate as t → 1. Points with t < 0
    # are reflected, so that it does at the other pole too.
    total = np.empty(len(u))
    near, side = np.zeros(_BLOCK), np.ones(_BLOCK)
    value, rise, partial = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, len(u), _BLOCK):
        size = min(_BLOCK, len(u) - start)
        for i in range(size):
            here = u[start + i]
            near[i], side[i] = min(here, 2 - here), 1.0 if here <= 1 else -1.0
            value[i], rise[i], partial[i] = 1 - near[i], -near[i], amplitudes[0]
        for j in range(1, len(amplitudes)):
            keep, pull, amplitude = j / (j + q - 1), (2 * j + q - 1) / (j + q - 1), amplitudes[j]
            odd, even = amplitude * (j & 1), amplitude * (1 - (j & 1))
            for i in range(size):
                partial[i] += (even + odd * side[i]) * value[i]
                rise[i] = keep * rise[i] - pull * near[i] * value[i]
                value[i] += rise[i]
        for i in range(size):
            total[start + i] = partial[i]
    return total


def from_cosines(q: int, cosines: Array) -> Array:
    """The coefficients on S^q of Σ_m cosines[m] cos(mθ).

    Each P_n of S^d is a combination of P_n and P_(n−2) of S^(d+2). Climbing by that identity
    keeps tiny coefficients accurate relative to their size, which quadrature would not.
    """
    amplitudes = cosines.copy() if q % 2 else _legendre_amplitudes(cosines)
    n = np.arange(2.0, len(cosines))
    for d in range(2 - q % 2, q, 2):
        moved = amplitudes[2:] * (n * (n - 1) / (d * (2 * n + d - 1)))
        amplitudes[2:] += moved
        amplitudes[:-2] -= moved
    return amplitudes / root_multiplicities(q, len(cosines))


def _legendre_amplitudes(cosines: Array) -> Array:
    """From Chebyshev to Legendre, by a matrix that is Toeplitz times Hankel entry by entry."""
    count = len(cosines)
    j = np.arange(1.0, 2 * padded_length((count + 1) // 2) + 2)
    whole = np.sqrt(np.pi) * np.append(1, np.cumprod((j - 0.5) / j))  # Γ(j + 1/2) / Γ(j + 1)
    toeplitz = whole[:-1] / (2 * j)  # at (m − n)/2 − 1
    hankel = 1 / (j * whole[1:] * (2 * j + 1))  # at (m + n)/2 − 1
    degrees = np.arange(count)
    amplitudes = cosines * np.sqrt(np.pi) / (2 * whole[:count])
    amplitudes[0] = cosines[0]
    for parity in (0, 1):
        scaled = (degrees * cosines)[parity::2]
        if scaled.any():
            sums = triangular_sums(scaled, toeplitz, hankel[parity:])
            amplitudes[parity::2] -= (degrees[parity::2] + 0.5) * sums
    return np.asarray(amplitudes)
