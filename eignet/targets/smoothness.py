"""Estimating the smoothness of a user's function."""

import numpy as np

from eignet.spaces.box import Box
from eignet.spaces.torus import Torus
from eignet.spectral.approximation import estimate_smoothness
from eignet.targets.base import Target
from eignet.targets.extension import extend, on_cube
from eignet.targets.own import OwnTarget


def estimated_smoothness(target: Target, p: float) -> float:
    """The target's γ in L^p, or NaN if it cannot be told."""
    space = target.space
    if not isinstance(space, Box):
        return estimate_smoothness(target, p) if target.expandable else np.nan
    if space.dim > 3:
        return np.nan
    # F(cos θ) is periodic and tells whether F is smooth, but it flatters roughness at the
    # faces. The extension does not, but it has a roughness of its own.
    cube, torus = on_cube(target, space), Torus(space.dim)
    inside = OwnTarget(torus, lambda theta: cube(np.cos(theta))).estimate(p)
    if inside == np.inf:
        return inside
    if space.dim > 2:  # The transform on T³ is too coarse for the extension.
        return np.nan
    extended = extend(cube, min(int(inside), 5) + 1)
    whole = OwnTarget(torus, lambda theta: extended(2 * theta / np.pi - 2)).estimate(p)
    if whole < min(inside, 6.5) - 0.2:
        return whole
    return inside if inside < 6.5 else np.nan  # The extension can confirm no more.
