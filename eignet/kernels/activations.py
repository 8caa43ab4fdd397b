"""The activation functions that a spec can name."""

import numpy as np
from scipy import special

from eignet.arrays import Array


def tanh(t: Array) -> Array:
    """The hyperbolic tangent."""
    return np.tanh(t)


def sigmoid(t: Array) -> Array:
    """The logistic function 1/(1 + e^−t)."""
    return np.asarray(special.expit(t))


def gelu(t: Array) -> Array:
    """t Φ(t), where Φ is the standard normal distribution function."""
    return np.asarray(t * special.ndtr(t))


def softplus(t: Array) -> Array:
    """log(1 + e^t)."""
    return np.logaddexp(0, t)


def gaussian(t: Array) -> Array:
    """exp(−t²)."""
    return np.exp(-(t**2))


# The rest have the period 2π, for translation networks.


def cos(t: Array) -> Array:
    """cos t, whose only harmonic is the first."""
    return np.cos(t)


def relu_cos(t: Array) -> Array:
    """max(cos t, 0)."""
    return np.maximum(np.cos(t), 0)


def exp_cos(t: Array) -> Array:
    """exp(cos t − 1), which is analytic."""
    return np.asarray(np.exp(np.cos(t) - 1))


def triangle(t: Array) -> Array:
    """The triangle wave that is 1 at t = 0 and −1 at t = π."""
    return np.abs(t % (2 * np.pi) - np.pi) * (2 / np.pi) - 1


def abs_cos(t: Array) -> Array:
    """|cos t|. It has the period π, so Ĝ(1) = 0: an activation that (3.14) excludes."""
    return np.abs(np.cos(t))
