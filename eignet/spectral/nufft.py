"""Trigonometric sums between scattered angles and a centred box of modes, in 1 to 3 dimensions."""

import math

import finufft
import numpy as np

from eignet.arrays import Array, Complex

_LARGE = 1 << 21


def _plan(kind: int, shape: tuple[int, ...], angles: Array) -> finufft.Plan:
    # Large boxes take the smaller oversampling, which saves most of the memory and time.
    eps, factor = (1e-9, 1.25) if math.prod(shape) > _LARGE else (1e-13, 2.0)
    eps = max(eps, 1e-15 * max(shape))  # The rounding of the angles allows no better.
    plan = finufft.Plan(kind, shape, eps=eps, isign=1, nthreads=1, upsampfac=factor)
    plan.setpts(*np.ascontiguousarray(angles.T))
    return plan


def to_points(box: Complex, angles: Array) -> Complex:
    """Σ_k box[k] e^(ik·x) at each row x of `angles`. Along an axis of n, k starts at −⌊n/2⌋."""
    return np.asarray(_plan(2, box.shape, angles).execute(np.ascontiguousarray(box)))


def to_modes(weights: Array | Complex, angles: Array, shape: tuple[int, ...]) -> Complex:
    """Σ_i weights[i] e^(ik·x_i) for each k of the box."""
    return np.asarray(_plan(1, shape, angles).execute(weights.astype(np.complex128)))
