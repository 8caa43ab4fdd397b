"""Smooth extension of a function beyond a cube, from its values inside."""

import itertools

import numpy as np

from eignet.arrays import Array, Function
from eignet.spectral.filter import low_pass

# Hestenes' reflection: F(1 + s) = Σ c_k F(1 − b_k s), exact for polynomials of degree 4.
_DEPTHS = 1 - np.cos(np.linspace(0, np.pi, 5))
_FACTORS = np.linalg.solve(np.vander(-_DEPTHS, increasing=True).T, np.ones(len(_DEPTHS)))


def extend(function: Function) -> Function:
    """From [−1, 1]^q to R^q, fading to zero at the faces of [−2, 2]^q.

    The function is called inside the cube only, so it need not be defined elsewhere. Four
    derivatives are continuous across the faces.
    """

    def extended(x: Array) -> Array:
        values, near = np.zeros(len(x)), np.flatnonzero(np.abs(x).max(axis=1) < 2)
        z = x[near]
        beyond = np.maximum(np.abs(z) - 1, 0)
        for choice in itertools.product(range(len(_DEPTHS)), repeat=x.shape[1]):
            picks = np.array(choice)
            factors = np.where(beyond > 0, _FACTORS[picks], picks == 0).prod(axis=1)
            mirrored = z - np.sign(z) * beyond * (1 + _DEPTHS[picks])
            if (used := factors != 0).any():
                values[near[used]] += factors[used] * function(mirrored[used])
        values[near] *= low_pass(z / 2).prod(axis=1)
        return values

    return extended
