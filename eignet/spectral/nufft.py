"""Trigonometric sums between scattered angles and a box of modes, in 1 to 3 dimensions."""

import math
from collections.abc import Sequence

import finufft
import numpy as np
from scipy import fft

from eignet.arrays import Array, Complex, Function, Indices
from eignet.summation import compiled

_LARGE = 2_000_000
_WINDOW = 16  # Grid cells along each axis.
_CHUNK = 1024


def _accuracy(shape: tuple[int, ...]) -> tuple[float, float]:
    """The tolerance and the oversampling. Less of that saves a large box most memory and time."""
    return (1e-9, 1.25) if math.prod(shape) > _LARGE else (1e-13, 2.0)


def to_modes(weights: Array | Complex, angles: Array, shape: tuple[int, ...]) -> Complex:
    """Σ_i weights[i] e^(ik·x_i) for each k of the box. Along an axis of n, k starts at −⌊n/2⌋."""
    eps, factor = _accuracy(shape)
    eps = max(eps, 1e-15 * max(shape))  # The rounding of the angles allows no better.
    plan = finufft.Plan(1, shape, eps=eps, isign=1, nthreads=1, upsampfac=factor)
    plan.setpts(*np.ascontiguousarray(angles.T))
    return np.asarray(plan.execute(weights.astype(np.complex128)))


def real_sum(box: Complex, lowest: Sequence[int]) -> Function:
    """x ↦ Re Σ_i box[i] e^(i (lowest + i)·x), for rows x of angles.

    The method and the window are FINUFFT's, but the FFT is taken once, here. A call to the
    library costs as much as the grid, however few its points.
    """
    oversampling = _accuracy(box.shape)[1]
    least = 8 * _WINDOW // box.ndim  # So that few windows wrap round.
    sides = np.array(
        [fft.next_fast_len(max(math.ceil(oversampling * n), least)) for n in box.shape]
    )
    steepness = 0.97 * np.pi * _WINDOW * (1 - 0.5 / oversampling)

    def window(cells: Array) -> Array:
        return np.asarray(np.exp(steepness * (np.sqrt(1 - (cells * (2 / _WINDOW)) ** 2) - 1)))

    modes = [np.arange(n) - n // 2 for n in box.shape]
    grid = np.zeros(sides, dtype=np.complex128)
    grid[np.ix_(*modes)] = box
    halves = np.arange(0.25, _WINDOW / 2, 0.5)
    for axis, (k, side) in enumerate(zip(modes, sides, strict=True)):
        # Undo the window's damping of each mode, which the midpoint rule gives.
        angles = halves * (2 * np.pi / side)
        damping = np.cos(np.outer(np.arange(1 - k[0]), angles)) @ window(halves)
        factors = np.zeros(side)
        factors[k] = 1 / damping[np.abs(k)]
        grid *= factors.reshape(-1, *[1] * (box.ndim - 1 - axis))
    grid = fft.ifftn(grid, norm="forward", overwrite_x=True)
    grid = grid.reshape((1,) * (3 - box.ndim) + grid.shape)
    middle = np.add(lowest, np.array(box.shape) // 2)
    steps = np.arange(1.0, _WINDOW + 1) - _WINDOW // 2

    def at(x: Array) -> Array:
        sums = np.empty(len(x), dtype=np.complex128)
        for start in range(0, len(x), _CHUNK):
            places = np.ascontiguousarray(x[start : start + _CHUNK]) * (sides / (2 * np.pi))
            cells = np.floor(places)
            corners = (cells.astype(np.int64) + 1 - _WINDOW // 2) % sides
            weights = window((cells - places)[..., None] + steps)
            _interpolate(grid, corners, weights, sums[start:])
        return np.asarray((sums * np.exp(1j * (x @ middle))).real)

    return at


@compiled(fastmath={"reassoc", "contract"})
def _interpolate(grid: Complex, corners: Indices, weights: Array, sums: Complex) -> None:
    """Weight each point's cube of a periodic grid, whose first axes may be unused."""
    dim, (planes, rows, columns) = corners.shape[1], grid.shape
    flat, line = grid.reshape(-1).view(np.float64), np.empty(2 * _WINDOW)
    for p in range(len(corners)):
        line[:] = 0
        start = corners[p, -1]
        for a in range(_WINDOW if dim > 2 else 1):
            plane, share = ((corners[p, 0] + a) % planes, weights[p, 0, a]) if dim > 2 else (0, 1.0)
            row = corners[p, dim - 2] if dim > 1 else 0
            for b in range(_WINDOW if dim > 1 else 1):
                weight = share * weights[p, dim - 2, b] if dim > 1 else 1.0
                origin = 2 * columns * (plane * rows + row)
                if start + _WINDOW <= columns:
                    for c in range(2 * _WINDOW):
                        line[c] += weight * flat[np.uint64(origin + 2 * start + c)]
                else:
                    for c in range(2 * start, 2 * (start + _WINDOW)):
                        wrapped = c if c < 2 * columns else c - 2 * columns
                        line[np.uint64(c - 2 * start)] += weight * flat[np.uint64(origin + wrapped)]
                row = row + 1 if row + 1 < rows else 0
        total = 0j
        for c in range(_WINDOW):
            total += complex(weights[p, -1, c] * line[2 * c], weights[p, -1, c] * line[2 * c + 1])
        sums[p] = total
