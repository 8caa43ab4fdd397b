"""Two rules of integration, as a cell for the `custom` family."""

import numpy as np


def error(rule: str, power: float, points: int, rng: np.random.Generator) -> dict[str, float]:
    """The root-mean-square error of a rule, over 32 repetitions if it is random."""
    midpoints = (np.arange(points)[None] + 0.5) / points
    nodes = midpoints if rule == "midpoint" else rng.random((32, points))
    errors = (nodes**power).mean(axis=1) - 1 / (power + 1)
    return {"error": np.sqrt(np.mean(errors**2)), "bias": errors.mean()}
