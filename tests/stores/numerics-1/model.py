import numpy as np


def bump(x):
    return np.exp(-4 * ((x - 0.5) ** 2).sum(axis=1))


def wave(x):
    return np.cos(3 * x[:, 0])


def solve(M, model, rng):
    return M ** -{"first": 1, "second": 2}[model] * (1 + 0.1 * rng.random())
