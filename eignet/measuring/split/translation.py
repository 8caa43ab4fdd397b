"""The split for translation networks on tori.

The stand-in is the network with its activation cut to a few harmonics: a sum of waves e^(ik·x).
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import fft

from eignet.arrays import Array, Complex, Function, Indices
from eignet.kernels.translation import Translation
from eignet.measuring.split.base import (
    Leftover,
    Multiplier,
    Split,
    StandIn,
    energy_from,
    energy_past_series,
    squared_gains,
)
from eignet.network import Network
from eignet.spectral.fourier import FourierBasis
from eignet.spectral.lattice import labels_of
from eignet.summation import periodic_sum
from eignet.summation.periodic import cosine_and_sine, run_starts
from eignet.targets.base import Target

_LAST_HARMONIC = 6
_MOST_PRODUCTS = 81  # Of one harmonic from each factor of a neuron.
_MOST_TERMS = 1 << 20  # Of the target. Higher waves are left to the points.


@dataclass(frozen=True, eq=False)
class _Waves:
    """Re Σ amplitudes[j] e^(i modes[j]·x)."""

    modes: Indices
    amplitudes: Complex

    @cached_property
    def squares(self) -> Array:
        return np.asarray(np.einsum("ij,ij->i", self.modes, self.modes, dtype=np.float64))

    @cached_property
    def labels(self) -> Indices:
        return labels_of(self.modes)

    def only(self, rows: Indices) -> _Waves:
        return _Waves(self.modes[rows], self.amplitudes[rows])

    def times(self, factors: Array | Complex) -> _Waves:
        return _Waves(self.modes, self.amplitudes * factors)

    def oriented(self) -> _Waves:
        """The same function, by the one of each ±k that has a positive label."""
        signs = np.sign(self.labels)
        amplitudes = self.amplitudes.real + 1j * signs * self.amplitudes.imag
        return _Waves(self.modes * signs[:, None], amplitudes)

    def energies(self, operator: Multiplier) -> Array:
        """Of each wave of an `oriented` sum, under the operator."""
        means = np.where(self.squares > 0, 0.5, 1) * np.abs(self.amplitudes) ** 2
        return np.asarray(means * squared_gains(operator, self.squares))

    def __call__(self, x: Array) -> Array:
        shifts, sizes = -np.angle(self.amplitudes)[:, None], np.abs(self.amplitudes)
        cosine, _, _ = cosine_and_sine()
        return periodic_sum([cosine], self.modes, shifts, sizes, x)

    def derivative(self, order: int) -> Function:
        even = self.times((-self.squares) ** (order // 2))
        if order % 2 == 0:
            return even
        return lambda x: np.stack([even.times(1j * k)(x) for k in self.modes.T], axis=1)

    def bessel(self, order: float) -> Function:
        return self.times((1 + self.squares) ** (order / 2))


def _joined(sums: list[_Waves]) -> _Waves:
    """The sum of them all, oriented, and with each mode once."""
    modes, amplitudes = [one.modes for one in sums], [one.amplitudes for one in sums]
    every = _Waves(np.vstack(modes), np.concatenate(amplitudes)).oriented()
    _, firsts, which = np.unique(every.labels, return_index=True, return_inverse=True)
    totals = np.zeros(len(firsts), dtype=np.complex128)
    np.add.at(totals, which, every.amplitudes)
    return _Waves(every.modes[firsts], totals)


def _products_of_harmonics(kernel: Translation) -> dict[tuple[int, ...], complex]:
    """The c_n of a neuron's Re Σ c_n e^(in·t), over the low n of one of each ±n."""
    angles = np.arange(4096) * (2 * np.pi / 4096)
    harmonics = fft.fft(kernel.activation.table(0)(angles), norm="forward")
    sizes = np.abs(harmonics[: _LAST_HARMONIC + 1])
    kept = np.flatnonzero(sizes > 1e-6 * sizes.max()).tolist()
    while len(signed := sorted({*kept, *(-n for n in kept)})) ** kernel.q > _MOST_PRODUCTS:
        kept.pop()
    zero = (0,) * kernel.q
    products = {
        n: complex(harmonics[list(n)].prod()) * (1 if n == zero else 2)
        for n in itertools.product(signed, repeat=kernel.q)
        if n >= zero
    }
    return products or {zero: 0j}


class TranslationSplit(Split):
    """For a `Translation` kernel, and a target with a Fourier series."""

    def __init__(self, kernel: Translation, target: Target, operator: Multiplier) -> None:
        series, self._operator, self._q = target.series.explicit(), operator, kernel.q
        assert isinstance(series.basis, FourierBasis)
        self._products = _products_of_harmonics(kernel)
        is_whole = len(series.coefficients) <= _MOST_TERMS and not target.tail
        self._reach = np.inf if is_whole else float(series.frequencies[:_MOST_TERMS][-1])
        count = int(series.frequencies.searchsorted(self._reach))

        amplitudes = series.basis.amplitudes(series.coefficients[:count])
        self._target = _Waves(series.basis.modes(count).astype(np.int64), amplitudes).oriented()
        self._by_label = np.argsort(self._target.labels)
        self._sorted_labels = self._target.labels[self._by_label]
        later = energy_from(target, operator, count) + energy_past_series(target, operator)
        self._energies_from = np.append(self._target.energies(operator), later)[::-1].cumsum()[::-1]

        center = np.zeros((1, target.space.dim + kernel.q))
        center[0, : kernel.q] = 1
        neuron = Network(kernel, center, [1.0])
        self.leftover = Leftover.of(
            target.space, operator(neuron), operator(self._waves_of(neuron))
        )

    def _waves_of(self, part: Network) -> _Waves:
        modes, turns = part.centers[:, : -self._q], np.exp(-1j * part.centers[:, -self._q :].T)
        # Neighbours that share a mode are summed at once.
        runs = run_starts(modes)
        distinct, sums = modes[runs].astype(np.int64), []
        for n, harmonic in self._products.items():
            powers = (turn**power for turn, power in zip(turns, n, strict=True) if power)
            totals = np.add.reduceat(reduce(np.multiply, powers, part.weights), runs)
            waves = _Waves(distinct * np.resize(n, modes.shape[1]), harmonic * totals)
            # The margin keeps out a wave whose frequency rounds to just under the reach.
            sums.append(waves.only(np.flatnonzero(waves.squares < self._reach**2 - 0.5)))
        return _joined(sums)

    def stand_in(self, parts: Iterable[Network]) -> StandIn | None:
        waves = None
        for part in parts:
            if (part.centers[:, : -self._q] % 1).any():
                return None
            added = self._waves_of(part)
            waves = added if waves is None else _joined([waves, added])
        assert waves is not None
        places = self._sorted_labels.searchsorted(waves.labels).clip(max=len(self._by_label) - 1)
        shared = self._sorted_labels[places] == waves.labels
        rows = self._by_label[places[shared]]
        gaps = self._target.only(np.arange(rows.max(initial=0) + 1))
        gaps.amplitudes[rows] -= waves.amplitudes[shared]
        parts_of_error = gaps, waves.only(np.flatnonzero(~shared))
        known = sum(part.energies(self._operator).sum() for part in parts_of_error)
        return StandIn(float(known + self._energies_from[len(gaps.modes)]), self._operator(waves))
