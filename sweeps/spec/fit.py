"""The choices behind a fit. They are stored with the results, so any reader can repeat it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple


class FitChoice(NamedTuple):
    """The power of log M to divide out, and the sizes to fit, or None to let the data decide."""

    kappa: float
    window: tuple[float, float] | None

    @classmethod
    def stored(cls, attrs: Mapping[str, Any]) -> FitChoice:
        """Read it from the attributes of a group of results."""
        kept = json.loads(attrs["fit"])
        return cls(kept["kappa"], kept["window"] and tuple(kept["window"]))

    def attrs(self) -> dict[str, str]:
        """The inverse of `stored`."""
        window = self.window and [float(size) for size in self.window]
        return {"fit": json.dumps({"kappa": float(self.kappa), "window": window})}
