"""The smoothness of a function on a cube, estimated from its finite differences."""

import numpy as np

from eignet.arrays import Array, Function
from eignet.spectral.decay import NOISE, noise_floor, settled_rate

# For each dimension: the most cells along an axis, and the cells to a step.
_GRIDS = {1: (1 << 18, 32), 2: (1 << 11, 4)}
_FEWEST_STEPS = 32  # Along an axis.
_ORDER = 6  # Of the differences, which show a smoothness only under this.


def smoothness_from_differences(function: Function, dim: int, p: float) -> float:
    """The γ with ‖Δ_h^k F‖_p ~ h^γ, for differences along the axes and within [−1, 1]^dim.

    Unlike a transform, these need no extension of F, which would add a roughness of its own.
    NaN if it cannot be told, as in more than two dimensions.
    """
    if dim not in _GRIDS:
        return np.nan
    most, step = _GRIDS[dim]
    # Each h has a grid of its own, so that a singular face or corner looks alike on all.
    scales = np.rint(2 ** np.arange(np.log2(_FEWEST_STEPS), np.log2(most / step) + 0.1, 0.5))
    sizes, height = np.zeros(len(scales)), 0.0
    for level, scale in enumerate(scales):
        values = _on_grid(function, dim, step * int(scale))
        sizes[level] = max(_difference_norm(values.swapaxes(0, i), step, p) for i in range(dim))
        height = max(height, np.abs(values).max())
    floor = max(NOISE * height, 2 * noise_floor(scales, sizes, flat=0.05, under=1e-4 * height))
    rate = settled_rate(scales[sizes > floor], sizes[sizes > floor])
    return rate if rate < _ORDER - 1 else np.nan


def _on_grid(function: Function, dim: int, cells: int) -> Array:
    """The values at the middles of cells^dim equal cells."""
    axes = np.meshgrid(*[(2 * np.arange(cells) + 1) / cells - 1] * dim, copy=False)
    return function(np.stack(axes, axis=-1).reshape(-1, dim)).reshape(axes[0].shape)


def _difference_norm(values: Array, step: int, p: float) -> float:
    """The L^p norm of the differences along the first axis, each `step` cells long."""
    for _ in range(_ORDER):
        values = values[step:] - values[:-step]
    sizes = np.abs(values)
    largest = float(sizes.max())
    if p == np.inf or largest == 0:
        return largest
    return float(largest * np.mean((sizes / largest) ** p) ** (1 / p))
