"""A cell for the `custom` family."""

import numpy as np


def run(power: float, M: int, rng: np.random.Generator) -> float:
    """The root-mean-square error of stratified sampling for ∫₀¹ x^power dx, with M points.

    It falls like M^-min(power + 1, 3/2). The generator is seeded from the cell's coordinates.
    """
    points = (np.arange(M) + 1 - rng.random((32, M))) / M
    errors = (points**power).mean(axis=1) - 1 / (power + 1)
    return float(np.sqrt(np.mean(errors**2)))
