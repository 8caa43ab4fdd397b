"""What comes back from computed cells, on its way to the store."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

RESERVED = ("error", "status", "reason", "uncertainty", "unresolved_error", "seconds", "theory")
"""Names that a group of results keeps for itself, and that no axis or output can have."""


@dataclass
class Records:
    """What some cells gave.

    A cell's number is its place in the flattened grid of the stored axes. An entry's number is
    its cell's times the count of measures, plus its measure's.
    """

    count: int = 0
    """How many cells these records cover."""
    entries: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 3)))
    """Rows of (entry, error, uncertainty)."""
    seconds: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))
    """Rows of (cell, seconds)."""
    outputs: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    """For each output, rows of (cell, value)."""
    unresolved: dict[int, str] = field(default_factory=dict)
    """The reasons, by entry. So are `failed` and `inadmissible`."""
    failed: dict[int, str] = field(default_factory=dict)
    inadmissible: dict[int, str] = field(default_factory=dict)
    traceback: str = ""
    """Of the first cell that failed."""
    used_kept_draws: bool = False
    """Whether these cells may have used what an earlier one drew at random and kept."""
    dropped: dict[str, str] = field(default_factory=dict)
    """Why each output that cannot be stored was left out, by its name."""

    @property
    def has_success(self) -> bool:
        """Whether any cell ran to its end, with a result or by skipping its combination."""
        return bool(len(self.entries) or self.inadmissible)
