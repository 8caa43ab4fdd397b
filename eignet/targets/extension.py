"""Smooth extension of a function beyond a box, from its values inside."""

import itertools

import numpy as np

from eignet.arrays import Array, Function
from eignet.spaces.box import Box
from eignet.spectral.filter import low_pass


def on_cube(function: Function, box: Box) -> Function:
    """A function on the box, as one on [−1, 1]^q."""
    return lambda z: function(box.settle(box.low + box.width * (z + 1) / 2))


def extend(function: Function, terms: int) -> Function:
    """Extend a function from [−1, 1]^q to R^q, fading to zero at the faces of [−2, 2]^q.

    By Hestenes' reflection F(1 + s) = Σ c_k F(1 − b_k s), so the function need not be defined
    outside the cube. It keeps an L² smoothness of up to `terms` + 1/2; each further term makes
    the extension of an oscillating function some four times larger.
    """
    depths = 1 - np.cos(np.linspace(0, np.pi, terms))
    shares = np.linalg.solve(np.vander(-depths, increasing=True).T, np.ones(terms))

    def extended(x: Array) -> Array:
        values, near = np.zeros(len(x)), np.flatnonzero(np.abs(x).max(axis=1) < 2)
        z = x[near]
        beyond = np.maximum(np.abs(z) - 1, 0)
        for choice in itertools.product(range(terms), repeat=x.shape[1]):
            picks = np.array(choice)
            factors = np.where(beyond > 0, shares[picks], picks == 0).prod(axis=1)
            if (used := factors != 0).any():
                mirrored = z[used] - np.sign(z[used]) * beyond[used] * (1 + depths[picks])
                values[near[used]] += factors[used] * function(mirrored)
        values[near] *= low_pass(z / 2).prod(axis=1)
        return values

    return extended
