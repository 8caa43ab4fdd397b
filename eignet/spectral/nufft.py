"""Trigonometric sums between scattered angles and a box of modes, in 1 to 3 dimensions."""

import math
from collections.abc import Sequence

import finufft
import numpy as np
from scipy import fft

from eignet.arrays import Array, Complex, Function, Indices
from eignet.summation import compiled
from eignet.summation.threads import map_all, piece_count, slices

_LARGE = 2_000_000
_WINDOW = 16  # Grid cells along each axis.
_CHUNK = 2048
_SECONDS_A_CELL = 3e-9  # For the FFT along one axis.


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
    grid = grid.reshape((1,) * (3 - box.ndim) + grid.shape)
    for axis in range(3 - box.ndim, 3):
        _transform(grid, axis)
    middle = np.add(lowest, np.array(box.shape) // 2, dtype=float)
    steps = np.arange(1.0, _WINDOW + 1) - _WINDOW // 2

    def at(x: Array) -> Array:
        values = np.empty(len(x))

        def fill(part: slice) -> None:
            angles = np.ascontiguousarray(x[part])
            places = angles * (sides / (2 * np.pi))
            cells = np.floor(places)
            corners = (cells.astype(np.int64) + 1 - _WINDOW // 2) % sides
            sums = np.empty(len(angles), dtype=np.complex128)
            _interpolate(grid, corners, window((cells - places)[..., None] + steps), sums)
            values[part] = (sums * np.exp(1j * np.einsum("ij,j->i", angles, middle))).real

        map_all(fill, slices(len(x), -(-len(x) // _CHUNK)))
        return values

    return at


def _transform(grid: Complex, axis: int) -> None:
    """Take the inverse FFT of a grid of three axes along one of them, in place."""
    lines = np.moveaxis(grid, axis, 2)
    lines = lines if len(lines) > 1 else lines.swapaxes(0, 1)

    def transform(part: slice) -> None:
        lines[part] = fft.ifft(lines[part], norm="forward", overwrite_x=True)

    map_all(transform, slices(len(lines), piece_count(grid.size * _SECONDS_A_CELL)))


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
