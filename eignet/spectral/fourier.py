"""The real Fourier basis of a torus."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft

from eignet.arrays import Array, Complex, Function, Indices
from eignet.errors import InadmissibleError
from eignet.rule import Rule
from eignet.spectral import lattice, nufft
from eignet.spectral.basis import Basis
from eignet.spectral.measures import SignedMeasure, cells_per_turn, draw_phases, grid_measure
from eignet.summation import compiled

_SAMPLES_AN_AXIS = {1: 1 << 17, 2: 1024, 3: 144}
_ROOT_TWO = np.sqrt(2)


def trigonometric_sum(modes: lattice.Modes, amplitudes: Complex) -> Function:
    """x ↦ Re Σ_k amplitudes[k] e^(ik·x). Modes may repeat."""
    low, high = np.array([(k.min(), k.max()) for k in modes.T]).T
    shape = tuple(int(side) for side in high - low + 1)
    if len(shape) > 3 or np.prod(shape, dtype=float) > max(1 << 24, 4 * len(modes)):
        sizes, phases = np.abs(amplitudes), np.angle(amplitudes)
        return lambda x: np.concatenate(
            [
                np.cos(block @ modes.T + phases) @ sizes
                for block in np.array_split(x, 1 + len(x) * len(modes) // 2**20)
            ]
        )
    box = np.zeros(shape, dtype=np.complex128)
    places = np.zeros(len(modes), dtype=np.int64)
    for k, start, side in zip(modes.T, low, shape, strict=True):
        places *= side
        places += k - start
    np.add.at(box.reshape(-1), places, amplitudes)
    return nufft.real_sum(box, low.tolist())


def _interleave(sums: Complex, count: int) -> Array:
    """Real coefficients from the sums against e^(ik·x), k = 0 first."""
    return np.append(sums[0].real, _ROOT_TWO * sums[1:].view(np.float64))[:count]


@dataclass(frozen=True)
class FourierBasis(Basis):
    """1, then √2 cos k·x and √2 sin k·x for one k of each pair ±k, in order of |k|."""

    dim: int

    def _nonzero_modes(self, count: int) -> lattice.Modes:
        return lattice.first_modes(self.dim, count)

    def modes(self, count: int) -> lattice.Modes:
        """The distinct k of the first `count` functions, 0 first."""
        return np.vstack([np.zeros(self.dim, dtype=np.int32), self._nonzero_modes(count // 2)])

    def amplitudes(self, coefficients: Array) -> Complex:
        """The c_k for which the series is Re Σ c_k e^(ik·x), over `modes`."""
        amplitudes = np.zeros(len(coefficients) // 2 + 1, dtype=np.complex128)
        parts = amplitudes.view(np.float64)
        parts[0] = coefficients[0]
        np.multiply(coefficients[1:], _ROOT_TWO, out=parts[2 : len(coefficients) + 1])
        return np.conjugate(amplitudes, out=amplitudes)

    @property
    def _side(self) -> int:
        if self.dim not in _SAMPLES_AN_AXIS:
            raise InadmissibleError(f"no Fourier transform is practical on T^{self.dim}, past T^3")
        return _SAMPLES_AN_AXIS[self.dim]

    @property
    def band(self) -> float:
        return self._side * 3 // 8

    def count(self, bandwidth: float) -> int:
        return 1 + 2 * len(lattice.modes_under(self.dim, bandwidth))

    def frequencies(self, count: int) -> Array:
        frequencies = np.zeros(count | 1)
        lengths = np.sqrt(lattice.squared_lengths(self._nonzero_modes(count // 2)))
        frequencies[1::2] = frequencies[2::2] = lengths
        return frequencies[:count]

    def matrix(self, x: Array, count: int) -> Array:
        waves = np.exp(1j * (x @ self._nonzero_modes(count // 2).T)).view(np.float64)
        return np.hstack([np.ones((len(x), 1)), _ROOT_TWO * waves[:, : count - 1]])

    def synthesis(self, coefficients: Array) -> Function:
        return trigonometric_sum(self.modes(len(coefficients)), self.amplitudes(coefficients))

    def adjoint(self, weights: Array, x: Array, count: int) -> Array:
        if self.dim > 3:
            return weights @ self.matrix(x, count)
        modes = self.modes(count)
        reach = int(np.abs(modes).max())
        box = nufft.to_modes(weights, x, (2 * reach + 1,) * self.dim)
        return _interleave(box[tuple((modes + reach).T)], count)

    def gradient(self, coefficients: Array) -> Function:
        modes, amplitudes = self.modes(len(coefficients)), self.amplitudes(coefficients)
        partials = [trigonometric_sum(modes, 1j * k * amplitudes) for k in modes.T]
        return lambda x: np.stack([partial(x) for partial in partials], axis=1)

    def arrays(self, count: int) -> dict[str, Any]:
        return {"modes": self.modes(count)}

    def rule(self) -> Rule:
        side = self._side
        return Rule.even(
            np.indices((side,) * self.dim).reshape(self.dim, -1).T * (2 * np.pi / side)
        )

    def _transform(self, weighted: Array, points: Array) -> Array:
        sums = fft.ifftn(weighted.reshape((self._side,) * self.dim), norm="forward")
        count = self.count(self.band)
        return _interleave(sums[tuple(self.modes(count).T)], count)

    def density_measure(self, coefficients: Array, *, fine: bool) -> SignedMeasure:
        modes, amplitudes = self.modes(len(coefficients)), self.amplitudes(coefficients)
        reach = int(np.abs(modes).max())
        side = fft.next_fast_len(cells_per_turn(reach, self.dim, fine=fine))
        box = np.zeros((side,) * self.dim, dtype=np.complex128)
        box[tuple(modes.T)] = amplitudes * np.exp(1j * np.pi / side * modes.sum(axis=1))
        return grid_measure(fft.ifftn(box, norm="forward").real, lambda cube: 2 * np.pi * cube)

    def absolute_means(self, count: int) -> Array:
        return np.append(1.0, np.full(count - 1, 2 * _ROOT_TWO / np.pi))

    def draw_modes(self, modes: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
        k = self.modes(int(modes.max()) + 1).take((modes + 1) >> 1, axis=0)
        phases, signs = draw_phases(len(modes), rng)
        points = points_with_phase(k, phases + np.pi / 2 * (1 - (modes & 1)), rng)
        return points, np.where(modes == 0, 1.0, signs)


def points_with_phase(k: lattice.Modes, phases: Array, rng: np.random.Generator) -> Array:
    """Points x, uniform among those with k·x = phase (mod 2π); any point where k = 0."""
    points = rng.uniform(0, 2 * np.pi, k.shape)
    _move_to_phase(points, np.ascontiguousarray(k, dtype=np.int32), phases)
    return points


@compiled
def _move_to_phase(points: Array, k: lattice.Modes, phases: Array) -> None:
    """Move each point along the axis on which its k is longest."""
    turn = 2 * np.pi
    for i in range(len(points)):
        axis, shortfall = 0, phases[i]
        for j in range(k.shape[1]):
            shortfall -= k[i, j] * points[i, j]
            if abs(k[i, j]) > abs(k[i, axis]):
                axis = j
        if k[i, axis]:
            moved = points[i, axis] + (shortfall - turn * np.floor(shortfall / turn)) / k[i, axis]
            points[i, axis] = moved - turn * np.floor(moved / turn)


@dataclass(frozen=True)
class ThinnedFourierBasis(FourierBasis):
    """Some 256 modes from each octave under 1024, for tori whose modes are too many to list."""

    @property
    def _chosen(self) -> lattice.Modes:
        return lattice.thinned_modes(self.dim, 10, 256)

    def _nonzero_modes(self, count: int) -> lattice.Modes:
        return self._chosen[:count]

    def count(self, bandwidth: float) -> int:
        return 1 + 2 * int((np.linalg.norm(self._chosen, axis=1) < bandwidth).sum())
