"""The sizes that a night may add to a curve."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

DEFAULT_REACH = 256
"""Without a `max_size`, nights go up to so many times the spec's largest size."""

LEAST_GAP = 1.3
"""Neighbours that are closer than this factor get no size between them."""


@dataclass(frozen=True)
class SizeRange:
    """One experiment's axis of sizes. A mesh width h counts as the size 1/h."""

    max_size: float
    """0 if no size may be added."""
    is_whole: bool = True
    is_width: bool = False

    def size_of(self, label: float) -> float:
        """The size that a label stands for."""
        return 1 / label if self.is_width else label

    def doublings(self, label: float, barred: Collection[float], limit: float) -> list[float]:
        """The labels of twice, four times, … this one's size, up to the size `limit`.

        One `barred` label is passed over, and two in a row are the end.
        """
        found: list[float] = []
        while True:
            last, label = label, label / 2 if self.is_width else label * 2
            if self.size_of(label) > min(limit, self.max_size) or {last, label} <= set(barred):
                return found
            if label not in barred:
                found.append(label)

    def between(self, labels: Sequence[float], barred: Collection[float]) -> list[float]:
        """A label in the middle of each gap between these, on a logarithmic scale."""
        middles = {
            round(math.sqrt(low * high)) if self.is_whole else float(f"{(low * high) ** 0.5:.4g}")
            for low, high in itertools.pairwise(sorted(labels))
            if high >= LEAST_GAP * low
        }
        new = middles.difference(labels, barred)
        return sorted(label for label in new if self.size_of(label) <= self.max_size)
