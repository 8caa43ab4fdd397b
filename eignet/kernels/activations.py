"""The activation functions that a spec can name."""

import numpy as np
from scipy import special

from eignet.arrays import Array


def tanh(t: Array) -> Array:
    return np.tanh(t)


def sigmoid(t: Array) -> Array:
    return np.asarray(special.expit(t))


def gelu(t: Array) -> Array:
    return np.asarray(t * special.ndtr(t))


def softplus(t: Array) -> Array:
    return np.logaddexp(0, t)


def gaussian(t: Array) -> Array:
    return np.exp(-(t**2))


# The rest have the period 2π, for translation networks.


def cos(t: Array) -> Array:
    return np.cos(t)


def relu_cos(t: Array) -> Array:
    return np.maximum(np.cos(t), 0)


def exp_cos(t: Array) -> Array:
    return np.asarray(np.exp(np.cos(t) - 1))


def triangle(t: Array) -> Array:
    return np.abs(t % (2 * np.pi) - np.pi) * (2 / np.pi) - 1


def abs_cos(t: Array) -> Array:
    """Has the period π, so Ĝ(1) = 0: an activation that (3.14) excludes."""
    return np.abs(np.cos(t))
