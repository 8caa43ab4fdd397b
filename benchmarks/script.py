"""A Monte Carlo `relu` cell as a careful researcher would write it in NumPy, without eignet.

It shares what it can between cells, evaluates in cache-sized blocks, and stratifies its test
points, adding more until two standard errors are under 2%.
"""

from functools import cache

import numpy as np
from scipy.fft import dct
from scipy.special import binom, expit, gammaln, gammasgn

from benchmarks.plain import blocked_network

POINTS = 6144  # As many as eignet starts with.
DEGREES = np.arange(256)
ANGLES = np.pi * (np.arange(2**17) + 0.5) / 2**17
COARSE = slice(16, None, 32)


@cache
def area(q):
    density = np.sin(ANGLES) ** (q - 1)
    return density / density.sum()


def gegenbauer(q, angles):
    t = np.cos(angles)
    previous, current = t, np.ones_like(t)
    for j in DEGREES:
        yield current
        following = ((2 * j + q - 1) * t * current - j * previous) / (j + q - 1) if j else t
        previous, current = current, following


@cache
def rough(q, gamma, odd):
    """The target on the grid of angles, and its means against each P_j."""
    m = np.arange(2 - odd, 65536, 2)
    k = np.arange(len(m))
    series = np.zeros(len(ANGLES))
    series[m] = (-1.0) ** np.bitwise_count(k & k >> 1) * m ** (-gamma - 0.5)
    f = dct(series, type=3)
    f /= np.sqrt(area(q) @ f**2)
    weighted = area(q) * f
    return f, np.array([weighted @ p for p in gegenbauer(q, ANGLES)]) * (odd == DEGREES % 2)


@cache
def bandwidths(q, r, gamma):
    """For each bandwidth: the density D on a coarser grid, the squared bias and the variance."""
    j, odd = DEGREES, r % 2 == 0
    logs = gammaln((q + 1) / 2) + gammaln(r + 1) - gammaln((r - j) / 2 + 1)
    kernel = np.exp(logs - gammaln((r + j + q + 1) / 2)) / 2 ** (r + (r % 1 == 0))
    kernel = np.where(j % 2 == odd, kernel * gammasgn((r - j) / 2 + 1), np.inf)
    counts = binom(j + q, q) - np.where(j > 1, binom(j + q - 2, q), 0)
    u = 2 * np.sqrt(j * (j + q - 1)) / 2 ** (np.arange(128)[:, None] / 16) - 1
    u = u.clip(1e-9, 1 - 1e-9)
    means = rough(q, gamma, odd)[1]
    kept = expit(1 / u - 1 / (1 - u)) * means
    density = (kept * counts / kernel) @ np.array(list(gegenbauer(q, ANGLES[COARSE])))
    variation = np.abs(density) @ area(q)[COARSE] / area(q)[COARSE].sum()
    kernel_square = area(q) @ np.abs(np.cos(ANGLES)) ** (2 * r) / (1 + (r % 1 == 0))
    bias = 1 - (kept * (2 * means - kept)) @ counts
    return density, variation, bias, variation**2 * kernel_square - kept**2 @ counts


def on_sphere(rng, q, angles):
    around = rng.normal(size=(len(angles), q))
    around *= (np.sin(angles) / np.linalg.norm(around, axis=1))[:, None]
    return np.c_[np.cos(angles), around]


def cell(q, r, gamma, M, seed):
    """Return the L² error of one sampled network, and two standard errors relative to it."""
    rng = np.random.default_rng([q, int(8 * r), int(8 * gamma), M, seed])
    densities, variations, bias, variance = bandwidths(q, r, gamma)
    best = np.argmin(bias + variance / M)
    mass = np.abs(densities[best]) * area(q)[COARSE]
    bins = np.repeat(np.arange(len(mass)), rng.multinomial(M, mass / mass.sum()))
    centers = on_sphere(rng, q, ANGLES[COARSE][bins] + (rng.random(M) - 0.5) * np.pi / len(mass))
    weights = np.sign(densities[best][bins]) * variations[best] / M

    f, shares = rough(q, gamma, r % 2 == 0)[0], np.cumsum(area(q))
    squares, strata = np.empty((0, 2)), POINTS // 2
    while True:
        # Two points in each stratum give a mean and its variance.
        places = np.searchsorted(shares, (np.arange(POINTS) // 2 + rng.random(POINTS)) / strata)
        x = on_sphere(rng, q, ANGLES[places])
        residuals = f[places] - blocked_network(r, centers, weights, x, (256, 256))
        squares = np.r_[squares, residuals.reshape(-1, 2) ** 2]
        uncertainty = np.linalg.norm(np.diff(squares)) / squares.sum()
        if uncertainty < 0.02:
            return np.sqrt(squares.mean()), uncertainty
