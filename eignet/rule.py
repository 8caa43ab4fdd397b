"""Quadrature rules."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eignet.arrays import Array


class Rule(NamedTuple):
    """Points (n, coordinates) with weights (n,) that sum to 1."""

    points: Array
    weights: Array

    @classmethod
    def even(cls, points: Array) -> Rule:
        """The rule that gives all the points the same weight."""
        return cls(points, np.full(len(points), 1 / len(points)))
