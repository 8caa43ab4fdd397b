"""Targets, an activation and a kernel for the specs in this folder."""

from dataclasses import dataclass

import numpy as np

import eignet


def bump(x, width=0.3):
    """On a box. x has the shape (n, q), and `width` can be a grid axis."""
    return np.exp(-((x - 0.5) ** 2).sum(axis=1) / width**2)


def ridge(x, power):
    """On a sphere, x of shape (n, q + 1). It is even, as ReLU needs, of smoothness power + 1/2."""
    return np.abs(x[:, 1]) ** power


def waves(x):
    """On a torus, x of shape (n, Q) in [0, 2π)."""
    return np.abs(np.sin(x)).prod(axis=1)


def leaky(t):
    """An activation, as a function of t = x·y."""
    return np.where(t > 0, t, 0.1 * t)


def scene(x):
    """A signal along the receiver's aperture, for the radar kernel."""
    return np.abs(x[:, 0] - 0.2) ** 0.5


@dataclass(frozen=True)
class Sobolev(eignet.ZonalKernel):
    """The kernel with Ĝ(j) = (1 + j)^−order. Its fields are grid axes."""

    order: float

    def coefficients(self, q, degrees):
        return (1.0 + np.asarray(degrees)) ** -self.order

    def type(self, q):
        return self.order
