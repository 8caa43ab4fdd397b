# ruff: noqa: NPY002
import numpy as np

np.random.seed(42)
SCALE = 1 + np.random.rand()


def draws(M, seed):
    return (1 + np.random.rand()) / M


def seeds_itself(M, seed):
    np.random.seed(seed)
    return SCALE * (1 + np.random.rand()) / M
